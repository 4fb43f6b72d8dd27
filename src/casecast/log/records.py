"""Events as JSON objects, for the live service.

A table's overhead would be most of the time that one event may take, so the values are read one at
a time, by the same parsers.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.columns.attributes import TYPES
from casecast.log.event_log import ACTIVITY, CASE, START, TIME, UTC_OFFSET, EventLog
from casecast.log.matching import match
from casecast.log.names import names_people
from casecast.log.reading import Reading
from casecast.log.values.numbers import parse_number
from casecast.log.values.texts import (
    MISSING_VALUE,
    as_text,
    category_of,
    join_names,
    person_of,
    split_name,
)
from casecast.log.values.times import MISSING_TIME, is_real, iso_text, join_time, past_midnight
from casecast.log.wording import listed, quoted

Record = dict[str, Any]


def read_records(records: Sequence[Record], reading: Reading) -> tuple[EventLog, np.ndarray]:
    """The records as a log, and for each of its rows the position of the record.

    Keys are the training log's column names. Other keys are ignored, and an attribute that is not
    given is missing.
    """
    fields = _Fields(records, reading)
    cases = fields.read(reading.case, _name, "The case id")
    activities = fields.read(reading.activity, _name, "The activity")
    ends = starts = fields.times(reading.time)
    if reading.start_time:
        starts = fields.times(reading.start_time)
    if reading.shares_date:
        pairs = zip(starts, ends, strict=True)
        ends = [(past_midnight(a[0], b[0]), b[1]) if a and b else b for a, b in pairs]
    placed = [end or start for end, start in zip(ends, starts, strict=True)]
    if None in placed:
        raise fields.fault(placed.index(None), reading.time, "is missing. Give the event's time.")
    times = [time for time, _ in placed]

    order = sorted(range(len(records)), key=times.__getitem__)
    if len(order) > 1:
        rank = {case: at for at, case in enumerate(dict.fromkeys(cases[it] for it in order))}
        if reading.sequence:
            steps = [math.inf if it is None else it for it in fields.numbers(reading.sequence)]
            order.sort(key=lambda it: (times[it], steps[it]))
        order.sort(key=lambda it: rank[cases[it]])

    begun = [min(it[0], time) if it else time for it, time in zip(starts, times, strict=True)]
    columns: list[tuple[str, list[Any], Any]] = [
        (CASE, cases, pl.String),
        (ACTIVITY, activities, pl.String),
        (TIME, times, pl.Int64),
        (START, begun, pl.Int64),
        (UTC_OFFSET, [offset for _, offset in placed], pl.Int32),
    ]
    for name, kind in reading.attributes.items():
        if kind == "time":
            values = [it and it[0] for it in fields.times((name,))]
        elif kind == "number":
            values = fields.numbers(name)
        else:
            values = fields.read((name,), _person if names_people(name) else _category)
        columns.append((name, values, TYPES[kind]))
    series = [pl.Series(name, [it[at] for at in order], dtype) for name, it, dtype in columns]
    return EventLog(pl.DataFrame(series), reading), np.array(order, np.int64)


class _Fields:
    """The values of records, a field at a time."""

    def __init__(self, records: Sequence[Record], reading: Reading) -> None:
        self.reading, self.records = reading, []
        wanted = (*reading.roles(), *reading.attributes)
        for position, record in enumerate(records):
            if not isinstance(record, dict):
                raise InputError(
                    f"Event {position + 1} is not an object with a key for each field."
                )
            if len(record) > limits.COLUMNS:
                raise InputError(
                    f"Event {position + 1} has over {limits.COLUMNS:,} fields, the limit."
                )
            if respelt := _respelt_keys(wanted, tuple(record)):
                record = record | {name: record[key] for name, key in respelt}
            self.records.append(record)

    def fault(self, position: int, names: Sequence[str], problem: str) -> InputError:
        return InputError(f"Event {position + 1}: {listed(names, ' and ')} {problem}")

    def read(self, names: Sequence[str], parse: Callable[..., Any], needed: str = "") -> list[Any]:
        """`parse` gets a text for each name, and raises ValueError with what is wrong."""
        parsed: list[Any] = []
        known: dict[str, Any] = {}
        first, joined = names[0], len(names) > 1
        try:
            for record in self.records:
                value = record.get(first)
                if joined:
                    parsed.append(parse(*(_text(record.get(name)) for name in names)))
                elif value is None:
                    parsed.append(None)
                elif type(value) is not str:
                    parsed.append(parse(_text(value)))
                elif value in known:
                    parsed.append(known[value])
                else:
                    parsed.append(known.setdefault(value, parse(_text(value))))
        except ValueError as problem:
            raise self.fault(len(parsed), names, str(problem)) from None
        if needed and None in parsed:
            raise self.fault(parsed.index(None), names, f"is missing. {needed} cannot be blank.")
        return parsed

    def numbers(self, name: str) -> list[float | None]:
        values = [record.get(name) for record in self.records]
        is_plain = [it is None or (type(it) in (int, float) and abs(it) < 1e300) for it in values]
        if all(is_plain):
            return [None if value is None else float(value) for value in values]
        mark = self.reading.formats.get(name, ".")
        numbers = []
        for position, value in enumerate(values):
            try:
                numbers.append(_number(_text(value), mark if isinstance(value, str) else "."))
            except ValueError as problem:
                raise self.fault(position, (name,), str(problem)) from None
        return numbers

    def times(self, names: Sequence[str]) -> list[Any]:
        """For each record None, or the time in UTC and the local offset."""
        shared = self.reading.shares_date

        def parse(*parts: str | None) -> tuple[int, int] | None:
            text = join_time(parts, needs_clock=shared) if len(parts) > 1 else parts[0]
            if text is None or text in MISSING_TIME:
                return None
            clock = self.reading.clock_of(text, names[0])
            if clock is None:
                raise ValueError(f'is {quoted(text)}, not a time. Write "2024-12-31T17:00:00".')
            return self.reading.zone.place(*clock) if is_real(clock[0]) else None

        return self.read(names, parse)


def _respelt_keys(wanted: tuple[str, ...], keys: tuple[Any, ...]) -> tuple[tuple[str, str], ...]:
    """The fields that a record has under another spelling, such as another letter case."""
    if len(keys) > 200 or sum(len(str(key)) for key in keys) > 5000:
        return _pairs.__wrapped__(wanted, keys)  # too large to remember
    return _pairs(wanted, keys)


@lru_cache(maxsize=256)
def _pairs(wanted: tuple[str, ...], keys: tuple[Any, ...]) -> tuple[tuple[str, str], ...]:
    pairs = match(wanted, (key for key in keys if isinstance(key, str)))
    return tuple((name, key) for name, key in pairs.items() if name != key)


def _text(value: Any) -> str | None:
    if type(value) is not str and isinstance(value, list | dict):
        raise ValueError("is a list or an object. Give one value.")
    text = as_text(value)
    if text and len(text) > limits.FIELD_BYTES:
        raise ValueError(f"is longer than {limits.FIELD_BYTES >> 10} kB, the limit.")
    if text and not text.isascii() and text.encode(errors="replace").decode() != text:
        raise ValueError("holds half of a Unicode character. Send valid text.")
    return text


def _name(*parts: str | None) -> str | None:
    return join_names(parts)


def _person(text: str | None) -> str | None:
    return text and person_of(text)


def _category(text: str | None) -> str | None:
    return text and category_of(text)


def _number(text: str | None, mark: str) -> float | None:
    if text is None or text in MISSING_VALUE:
        return None
    for tried in mark, "," if mark == "." else ".":
        if (number := parse_number(text, tried)) is not None:
            return number
    raise ValueError(f"is {quoted(text)}, not a number. Give a number or null.")


def as_columns(log: EventLog) -> dict[str, pl.Series]:
    """A log under its source's column names, with the times in ISO 8601."""
    reading, events = log.reading, log.events
    offsets = events[UTC_OFFSET].to_list()
    if not reading.has_offsets and not any(offsets):
        offsets = [None] * len(log)

    def iso(times: pl.Series) -> pl.Series:
        pairs = zip(times.to_physical().to_list(), offsets, strict=True)
        return pl.Series(
            [None if it is None else iso_text(it, at) for it, at in pairs], dtype=pl.String
        )

    columns = {}
    for names, joined in (reading.case, events[CASE]), (reading.activity, events[ACTIVITY]):
        columns[names[0]] = joined
        if len(names) > 1:
            parts = [split_name(text, len(names)) for text in joined]
            for position, name in enumerate(names):
                columns[name] = pl.Series([it[position] or None for it in parts], dtype=pl.String)
    for names, times in (reading.time, events[TIME]), (reading.start_time, events[START]):
        # A separate date stays blank: the last column has the whole time.
        columns |= {name: pl.Series(dtype=pl.String).clear(len(log)) for name in names}
        columns |= {name: iso(times) for name in names[-1:]}
    for name, kind in reading.attributes.items():
        columns.setdefault(name, iso(events[name]) if kind == "time" else events[name])
    return columns


def to_records(log: EventLog) -> list[Record]:
    """The inverse of `read_records`: a JSON object for each row, without its missing values."""
    columns = as_columns(log)
    return [
        {name: value for name, value in zip(columns, row, strict=True) if value is not None}
        for row in zip(*(cells.to_list() for cells in columns.values()), strict=True)
    ]
