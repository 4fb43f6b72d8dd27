"""Times far from the rest of a log: a mistyped year, or 1970-01-01 for "no time"."""

from datetime import UTC, datetime

import numpy as np

from casecast.log.table import Table
from casecast.log.values.times import DAY, NO_TIME, Clocks, iso_text
from casecast.log.wording import counted

ANY_DAY = range(NO_TIME // DAY, -NO_TIME // DAY)
_YEAR = 365


def usual_days(days: np.ndarray, counts: np.ndarray) -> range:
    """The days since 1970 that a log covers, given its days in order and their numbers of times.

    Only a gap of years parts times from the rest, so a sparse log or a long tail stays whole.
    """
    if not len(days) or days[-1] - days[0] <= _YEAR:
        return ANY_DAY
    # Zero seconds since 1970, as any zone writes it, may stand in any number of rows.
    zeros = int(days.searchsorted(0, "right")) if days[0] >= -1 else 0
    if zeros and days[zeros] > 10 * _YEAR:
        days, counts = days[zeros:], counts[zeros:]
    before, total = np.cumsum(counts)[:-1], int(counts.sum())  # for each gap between two days
    gaps, after = np.diff(days), total - before
    few = max(total // 100, min(3, total // 30))
    inner = gaps[(before > few) & (after > few)]
    # Longer than any pause within the log by far, and than the log itself unless that is long.
    is_wide = gaps > max(10 * inner.max(initial=0), min(inner.sum(), 5 * _YEAR))
    # A few honest rows are likelier than as many slips, and old cases likelier than late ones.
    early = is_wide & (before <= few) & (gaps > np.minimum(8 * before, 20) * _YEAR)
    late = is_wide & (after <= few) & (gaps > np.minimum(after, 20) * _YEAR)
    today = datetime.now(UTC).timestamp() // 86_400
    late |= (gaps > _YEAR) & (days[:-1] <= today) & (days[1:] > today + 1) & (after <= before)
    first = np.flatnonzero(early).max(initial=-1) + 1
    last = np.flatnonzero(late).min(initial=len(gaps))
    return range(days[first], days[last] + 1)


def count_days(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The days that the times fall on, in order, and how many fall on each."""
    days = np.concatenate([times[times != NO_TIME] // DAY for times in columns])
    first = days.min(initial=0)
    counts = np.bincount(days - first)
    return np.flatnonzero(counts) + first, counts[counts > 0]


def without_strays(
    table: Table, columns: list[Clocks], usual: range | None, notes: list[str]
) -> tuple[list[Clocks], np.ndarray]:
    """The end and the start with stray times made blank, and the rows that then have no time.

    `usual` is given where the table is only a part of the log.
    """
    usual = usual or usual_days(*count_days(*(it.wall for it in columns)))
    # An offset may move a time by a day from where it was counted.
    first, last = (usual.start - 1) * DAY, (usual.stop + 1) * DAY
    stray = np.array(
        [(it.wall != NO_TIME) & ((it.wall < first) | (it.wall > last)) for it in columns]
    )
    rows = np.flatnonzero(stray.any(axis=0))
    if not len(rows):
        return columns, rows
    walls = np.where(stray[0], columns[0].wall, columns[-1].wall)
    named = rows[:5].tolist()
    examples = [f"{iso_text(int(walls[it]), None)[:10]} in {table.place(it)}" for it in named]
    columns = [it.without(mask) for it, mask in zip(columns, stray, strict=True)]
    timeless = rows[np.all([it.wall[rows] == NO_TIME for it in columns], axis=0)]
    notes.append(
        f"Set aside {counted(int(stray.sum()), 'time')} years from the rest of the log: "
        f"{', '.join(examples)}{' and more' * (len(rows) > 5)}."
        + f" Left out {counted(len(timeless), 'event')} with no other time."
        * bool(len(timeless))
    )
    return columns, timeless
