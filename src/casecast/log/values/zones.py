"""From a writer's clock to UTC, and from UTC to the local time of day.

The rules of zones come from `zoneinfo` alone. Polars has a copy of its own, which may be older.
"""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import polars as pl

from casecast.errors import InputError, near_matches
from casecast.log.values.times import DAY, DAY_ZERO, NO_OFFSET, NO_TIME, SECOND, Clocks
from casecast.log.wording import quoted

_SECOND = timedelta(seconds=1)
_SAMPLE = 2000
_WEEK = 6 * DAY  # Clocks have been changed and changed back within seven days.
# One zone for each widespread way of changing the clocks.
_CHANGING_ZONES = (
    *(f"Europe/{city}" for city in ("Berlin", "London", "Helsinki")),
    *(f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles", "Halifax")),
    *("America/Anchorage", "America/Santiago", "America/Sao_Paulo", "America/Mexico_City"),
    *("Asia/Jerusalem", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"),
)


def check_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except KeyError, ValueError, OSError:
        offer = near_matches(name, ["Europe/Berlin", *sorted(available_timezones())])
        raise InputError(f"{quoted(name)} is not a time zone. {offer}") from None


@dataclass(frozen=True)
class Zone:
    """Where a time without an offset is taken to be: in a named zone, or at a fixed offset.

    When clocks go back, a repeated time is its first occurrence. When they go forward, a time that
    was skipped is read as if they had not yet.
    """

    name: str | None
    fixed: int

    def place(self, wall: int, offset: int) -> tuple[int, int]:
        """A time in UTC, and the offset of the local time of day."""
        if self.name is None:
            offset = self.fixed if offset == NO_OFFSET else offset
            return wall - offset * SECOND, offset
        time = wall - (self._offset_of_wall(wall) if offset == NO_OFFSET else offset) * SECOND
        return time, self._offset_at(time)

    def place_all(self, clocks: Clocks) -> tuple[np.ndarray, np.ndarray]:
        """`place` for a column. NO_TIME stays."""
        known = clocks.wall != NO_TIME
        wall, offset = np.where(known, clocks.wall, 0), clocks.offset.copy()
        naive = offset == NO_OFFSET
        offset[naive] = _by_week(self._offset_of_wall, wall[naive]) if self.name else self.fixed
        times = wall - offset * SECOND
        local = self.offsets_at(times) if self.name else offset
        return np.where(known, times, NO_TIME), local

    def offsets_at(self, times: np.ndarray) -> np.ndarray:
        """The named zone's seconds from UTC at each time in UTC."""
        return _by_week(self._offset_at, times)

    def count_unclear(self, clocks: Clocks) -> int:
        """How many times fall in a repeated or a skipped hour."""
        wall = clocks.wall[(clocks.wall != NO_TIME) & (clocks.offset == NO_OFFSET)]
        later = _by_week(lambda time: self._offset_of_wall(time, fold=1), wall)
        return int(np.count_nonzero(_by_week(self._offset_of_wall, wall) != later))

    def _offset_of_wall(self, wall: int, fold: int = 0) -> int:
        time = (DAY_ZERO + timedelta(microseconds=wall)).replace(fold=fold)
        return (ZoneInfo(self.name or "UTC").utcoffset(time) or timedelta()) // _SECOND

    def _offset_at(self, time: int) -> int:
        local = datetime.fromtimestamp(time // SECOND, ZoneInfo(self.name or "UTC"))
        return (local.utcoffset() or timedelta()) // _SECOND


@cache
def zone_to_show(name: str | None, offset: int) -> str:
    """The zone of a Polars column: the named one, or else a fixed offset or UTC.

    Where Polars has other rules for a zone, its times come out wrong by the difference even as
    Python objects. Such a zone is shown at its latest offset.
    """
    if name:
        hours = np.arange("2000", "2040", dtype="datetime64[h]").astype("datetime64[us]")
        ours = Zone(name, 0).offsets_at(hours.view(np.int64))
        local = pl.Series(hours).dt.convert_time_zone(name).dt.replace_time_zone(None)
        if np.array_equal((local.to_numpy() - hours).view(np.int64), ours * SECOND):
            return name
        offset = int(ours[-1])
    whole, rest = divmod(offset, 3600)
    return f"Etc/GMT{-whole:+}" if whole and not rest and -12 <= whole <= 14 else "UTC"


def zone_that_fits(clocks: Clocks) -> str | None:
    """A zone whose clocks change as these times' offsets do."""
    rows = np.flatnonzero(clocks.offset != NO_OFFSET)
    rows = rows[:: len(rows) // _SAMPLE + 1]
    offsets = clocks.offset[rows].astype(np.int64)
    times = clocks.wall[rows] - offsets * SECOND
    names = _CHANGING_ZONES if len(np.unique(offsets)) == 2 else ()
    return next((it for it in names if (Zone(it, 0).offsets_at(times) == offsets).all()), None)


def _by_week(offset_of: Callable[[int], int], times: np.ndarray) -> np.ndarray:
    """Ask twice for each week, and search for the moment in those when the clocks change."""
    if not len(times):
        return np.zeros(0, np.int64)
    first = int(times.min()) // _WEEK
    offset_of, edges, offsets = cache(offset_of), [], []
    for week in (np.flatnonzero(np.bincount(times // _WEEK - first)) + first).tolist():
        seconds = range(week * _WEEK, (week + 1) * _WEEK + 1, SECOND)
        opening, closing = offset_of(seconds[0]), offset_of(seconds[-1])
        has_changed = partial(lambda new, time: offset_of(time) == new, closing)
        change = opening != closing and bisect(seconds, False, key=has_changed)
        edges += [seconds[0], seconds[change]]
        offsets += [opening, closing]
    return np.array(offsets)[np.searchsorted(edges, times, "right") - 1]
