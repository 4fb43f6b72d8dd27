"""Which columns say when an event ended and began."""

import re
from collections.abc import Sequence

import polars as pl

from casecast.log.event_log import HOUR
from casecast.log.names import (
    PLAN_WORDS,
    SYSTEM_WORDS,
    best_named,
    is_known,
    key_of,
    paired,
    rank_of,
)
from casecast.log.roles import clocks
from casecast.log.roles.content import changes, first_events, only, sample
from casecast.log.table import Table
from casecast.log.values.time_guess import AS_NUMBERS, DATES, is_time
from casecast.log.values.times import MISSING_TIME

Columns = tuple[str, ...]

_ROLES = ("time", "end", "start")


def find_times(
    table: Table, free: Sequence[str], cases: pl.Series, time: Columns, start: Columns
) -> tuple[Columns, Columns]:
    """The time and the start time, where they are not given. Either may stay empty."""
    if time and start:
        return time, start
    named = [name for name in free if is_known(name, _ROLES)]
    standard = [name for name in (*time, *named) if rank_of(name, "time") == 0]
    if standard and time in ((), (standard[0],)):  # XES has many other dates, with any names
        starts = [name for name in named if rank_of(name, "start") == 0]
        return (standard[0],), start or tuple(starts[:1])

    moments = _of_events(table, _moments(table, named, free), cases)
    if not moments and not time:
        everything = _moments(table, free, free)
        unreadable: dict[str, Columns] = {name: (name,) for name in named}
        moments = _of_events(table, everything, cases) or everything or unreadable

    days = [name for name, it in moments.items() if len(it) == 1 and _is_day(table, name)]
    if len(days) == 1 and not time:
        day = days[0]
        lone = all(clocks.are_clocks(sample(table, name)) for name in moments if name != day)
        if lone and not start and (pair := clocks.start_and_end_on(table, day, free)):
            return (day, pair[1]), (day, pair[0])
        if day in best_named(moments, "time") and (whole := clocks.whole_time_of(table, day, free)):
            moments = {it: moments[it] for it in moments if it != day}
            moments |= {} if whole in moments else {day: (whole,)}

    def choose(choices: Sequence[str], what: str, option: str) -> Columns:
        chosen = only(table, choices, what, option)
        return moments[chosen] if chosen else ()

    ends, neutral, starts = (best_named(moments, role) for role in ("end", "time", "start"))
    if not (ends or neutral or starts):
        likely = _likeliest(table, moments)
        ends, starts = paired(likely)
        if not ends and len(likely) == 2 and not time and not start:
            ends, starts = _end_and_start(table, likely, cases)
        neutral = [] if ends else likely
    elif ends and neutral and not starts and not start and not time:
        # Beside an end, the plain time is the start; unless the end is a date that seldom changes.
        plain, end = (_changes(table, moments[it[0]], cases) or 0 for it in (neutral, ends))
        ends, starts = (ends, neutral) if 2 * end >= plain else ([], [])
    time = time or choose(ends or neutral, "the time", "--time")
    start = start or choose(starts, "the start time", "--start-time")
    return (time, start) if time else (start, ())


def _likeliest(table: Table, moments: dict[str, Columns]) -> list[str]:
    """Less the times of a plan or of the database, as long as others are left."""
    likely = list(moments)
    for words in PLAN_WORDS, SYSTEM_WORDS:
        likely = [name for name in likely if not words.search(key_of(name))] or likely
    # Beside a time of day, a bare date is more likely one that somebody entered.
    return [it for it in likely if len(moments[it]) > 1 or not _is_day(table, it)] or likely


def _end_and_start(table: Table, two: list[str], cases: pl.Series) -> tuple[list[str], list[str]]:
    """Two times, if they bound spans of work: the end lies between this start and the next."""
    for start, end in two, two[::-1]:
        spans = first_events(table, cases, [start, end]).select(
            length=pl.col("1") - pl.col("0"), pause=pl.col("0").shift(-1).over("case") - pl.col("1")
        )
        lengths, pauses = (it.drop_nulls().to_numpy() for it in spans)
        is_other_zone = not (lengths % HOUR).any() and len(set(lengths)) <= 2
        if not is_other_zone and (lengths >= 0).all() and (pauses >= 0).sum() > 0.9 * len(pauses):
            return [end], [start]
    return [], []


def _is_day(table: Table, name: str) -> bool:
    return clocks.are_bare_dates(sample(table, name))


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
        is_named = is_known(name, _ROLES)
        speaks = is_named or re.search("time|date|epoch", key_of(name))
        fitting = sum(is_time(text, DATES + AS_NUMBERS if speaks else DATES) for text in texts)
        if 2 * fitting > len(texts) and not clocks.are_clocks(texts):
            readable.append(name)
            bare_dates += [name] if clocks.are_bare_dates(texts) else []
        elif is_named and texts and re.search("time.|.time", key_of(name)):
            sure.append(name)  # it must be read or refused, never passed over
    clock = clocks.clocks_of(table, bare_dates, free) if bare_dates else {}
    return {
        name: (name, clock[name]) if name in clock else (name,)
        for name in (*readable, *sure)
        if name not in clock.values()
    }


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
