"""Which columns say when an event ended and began."""

import re
from collections.abc import Sequence

import polars as pl

from casecast.log import names
from casecast.log.names import best_named, key_of, rank_of
from casecast.log.roles.content import changes, mostly, only, sample
from casecast.log.table import Table
from casecast.log.values.time_guess import AS_NUMBERS, DATES, is_time
from casecast.log.values.times import MISSING_TIME

Columns = tuple[str, ...]

_CLOCK = re.compile(
    r"((1899|1900|1970)-\S+[ T])?\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm]|Z|[-+].*)?"
)
_PACKED_CLOCK = re.compile(r"\d{1,6}")
_BARE_DATE = re.compile(r"[^:]{6,20}?([ T]00?:00(:00(\.0+)?)?)?")
_ROLES = ("time", "end", "start")


def find_times(
    table: Table, free: Sequence[str], cases: pl.Series, time: Columns, start: Columns
) -> tuple[Columns, Columns]:
    """The time and the start time, where they are not given. Either may stay empty."""
    if time and start:
        return time, start
    named = [name for name in free if any(rank_of(name, role) is not None for role in _ROLES)]
    standard = [name for name in (*time, *named) if rank_of(name, "time") == 0]
    if standard and time in ((), (standard[0],)):  # XES has many other dates, with any names
        starts = [name for name in named if rank_of(name, "start") == 0]
        return (standard[0],), start or tuple(starts[:1])

    moments = _of_events(table, _moments(table, named, free), cases)
    if not moments and not time:
        everything = _moments(table, free, free)
        unreadable: dict[str, Columns] = {name: (name,) for name in named}
        moments = _of_events(table, everything, cases) or everything or unreadable

    def choose(choices: Sequence[str], what: str, option: str) -> Columns:
        chosen = only(table, choices, what, option)
        return moments[chosen] if chosen else ()

    ends, neutral, starts = (best_named(moments, role) for role in ("end", "time", "start"))
    if not (ends or neutral or starts):
        ends, starts = _pair(list(moments))
        neutral = [] if ends else list(moments)
    elif ends and neutral and not starts and not start and not time:
        # Beside an end, the plain time is the start; unless the end is a date that seldom changes.
        plain, end = (_changes(table, moments[it[0]], cases) or 0 for it in (neutral, ends))
        ends, starts = (ends, neutral) if 2 * end >= plain else ([], [])
    time = time or choose(ends or neutral, "the time", "--time")
    start = start or choose(starts, "the start time", "--start-time")
    return (time, start) if time else (start, ())


def with_partner(table: Table, column: str, others: Sequence[str]) -> Columns:
    """A column of times, or the date and the clock if one of the `others` is its other half."""
    choices = [column, *others]
    pairs = [it for it in _moments(table, choices, choices).values() if column in it]
    return pairs[0] if len(pairs) == 1 else (column,)


def _moments(table: Table, choices: Sequence[str], free: Sequence[str]) -> dict[str, Columns]:
    """The choices that hold times, each with the column of its clock if that is separate."""
    readable, bare_dates, sure = [], [], []
    for name in choices:
        texts = [text for text in sample(table, name) if text not in MISSING_TIME]
        is_named = any(rank_of(name, role) is not None for role in _ROLES)
        speaks = is_named or re.search("time|date|epoch", key_of(name))
        fitting = sum(is_time(text, DATES + AS_NUMBERS if speaks else DATES) for text in texts)
        if 2 * fitting > len(texts) and not mostly(texts, _CLOCK):
            readable.append(name)
            bare_dates += [name] if mostly(texts, _BARE_DATE) else []
        elif is_named and texts and re.search("time.|.time", key_of(name)):
            sure.append(name)  # it must be read or refused, never passed over
    clocks = _clocks(table, bare_dates, free) if bare_dates else {}
    return {
        name: (name, clocks[name]) if name in clocks else (name,)
        for name in (*readable, *sure)
        if name not in clocks.values()
    }


def _clocks(table: Table, dates: Sequence[str], free: Sequence[str]) -> dict[str, str]:
    """The clock of each date that has one: named alike, or else the next column or the only one."""
    stems = {names.DATE_WORDS.sub("", key_of(date)): date for date in dates}
    clocks, loose = {}, []
    for name in free:
        texts = sample(table, name)
        is_clock = mostly(texts, _CLOCK)
        stem, has_word = names.CLOCK_WORDS.subn("", key_of(name))
        if (
            has_word
            and stems.get(stem, name) != name
            and (is_clock or mostly(texts, _PACKED_CLOCK))
        ):
            clocks[stems[stem]] = name
        elif is_clock and not re.search("dur|span|spent|elapsed|wait", key_of(name)):
            loose.append(name)
    if len(loose) == 1:
        before = dict(zip(list(table.columns)[1:], table.columns, strict=False)).get(loose[0], "")
        if before in dates or len(dates) == 1:
            clocks.setdefault(before if before in dates else dates[0], loose[0])
    return clocks


def _of_events(table: Table, moments: dict[str, Columns], cases: pl.Series) -> dict[str, Columns]:
    """Less the dates of the case as a whole, such as when it was opened."""
    return {
        name: columns
        for name, columns in moments.items()
        if 0 in (rank_of(name, "start"), rank_of(name, "end"))
        or key_of(name) in ("time", "timestamp", "eventtime")
        or _changes(table, columns[:1], cases) != 0
        or (len(columns) > 1 and _changes(table, columns[1:], cases) != 0)
    }


def _changes(table: Table, columns: Columns, cases: pl.Series) -> int | None:
    return changes(cases, table.columns[columns[-1]])


def _pair(choices: list[str]) -> tuple[list[str], list[str]]:
    """Ends and starts that are named alike, such as "work_end" and "work_start"."""
    starts = {}
    for name in choices:
        stem, has_word = names.START_WORDS.subn("", key_of(name))
        if has_word:
            starts[stem] = name
    ends = {name: names.END_WORDS.subn("", key_of(name)) for name in choices}
    pairs = {name: starts[stem] for name, (stem, found) in ends.items() if found and stem in starts}
    return (list(pairs), list(pairs.values())) if 2 * len(pairs) == len(choices) else ([], [])
