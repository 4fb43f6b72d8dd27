"""Where the time of day is, when a column has only the date."""

import re
from collections.abc import Sequence

import numpy as np

from casecast.errors import InputError
from casecast.log import names
from casecast.log.names import key_of
from casecast.log.roles.content import mostly, sample
from casecast.log.table import Table, texts_of
from casecast.log.values.texts import MISSING_VALUE
from casecast.log.values.time_formats import ISO
from casecast.log.values.time_guess import days_of
from casecast.log.values.times import MIDNIGHT, MISSING_TIME, join_time, parse_time
from casecast.log.wording import listed, quoted

_BARE_DATE = re.compile(
    rf"(?!\d{{9}}|\d{{5}}[.,]|.*\d[ T]\d\d?[.h]\d|\d{{8}}T)[^:]{{5,40}}?(?:{MIDNIGHT})?"
)
_ANY_CLOCK = re.compile(r"\d{1,6}|\d\d?[:.,h ]\d+(?:[:.]\d\d)?(?:[ A-Za-z].*)?|PT\d.*")


def are_bare_dates(texts: Sequence[str]) -> bool:
    return mostly([text for text in texts if text not in MISSING_TIME], _BARE_DATE)


def are_clocks(texts: Sequence[str]) -> bool:
    """A number such as 10.25 is a clock only by its column's name."""
    joined = (join_time(["2000-01-01", text], needs_clock=True) for text in texts if ":" in text)
    return 2 * sum(bool(text and parse_time(text, ISO)) for text in joined) > len(texts)


def clocks_of(table: Table, dates: Sequence[str], free: Sequence[str]) -> dict[str, str]:
    """The clock of each date that has one: named alike, or else the next column or the only one.

    One that is named alike must be read or refused, however it is written.
    """
    stems = {names.DATE_WORDS.sub("", key_of(date)): date for date in dates}
    clocks = {}
    for name in free:
        stem, has_word = names.CLOCK_WORDS.subn("", key_of(name))
        if has_word and stems.get(stem, name) != name:
            texts = _values(table, name)
            if are_clocks(texts) or mostly(texts, _ANY_CLOCK):
                clocks[stems[stem]] = name
    loose = _loose_clocks(table, [name for name in free if name not in clocks.values()])
    if len(loose) == 1:
        before = dict(zip(list(table.columns)[1:], table.columns, strict=False)).get(loose[0], "")
        if before in dates or len(dates) == 1:
            clocks.setdefault(before if before in dates else dates[0], loose[0])
    return clocks


def _loose_clocks(table: Table, free: Sequence[str]) -> list[str]:
    timed = (name for name in free if not names.DURATION_WORDS.search(key_of(name)))
    return [name for name in timed if are_clocks(_values(table, name))]


def _values(table: Table, name: str) -> list[str]:
    return [text for text in sample(table, name) if text not in MISSING_VALUE]


def whole_time_of(table: Table, date: str, free: Sequence[str]) -> str | None:
    """The column that has the same days as a date, with their times."""
    rows = np.linspace(0, len(table) - 1, 12).astype(int)

    def days(name: str) -> list[set[int]]:
        return [days_of(text or "") for text in texts_of(table.columns[name].gather(rows))]

    ours = days(date)
    for name in free:
        if not are_bare_dates(sample(table, name)) and all(
            map(set.intersection, ours, days(name), strict=True)
        ):
            return name
    return None


def start_and_end_on(table: Table, date: str, free: Sequence[str]) -> tuple[str, str] | None:
    """Two clocks that share a date."""
    clocks = _loose_clocks(table, free)
    if len(clocks) < 2:
        return None
    ends, starts = names.paired(clocks)
    if len(ends) != 1:
        raise InputError(
            f"In {table.name}, {listed(clocks, ' or ')} could be the time of day of "
            f"{quoted(date)}. Give the date, and then the clock if there is one, with --time."
        )
    return starts[0], ends[0]
