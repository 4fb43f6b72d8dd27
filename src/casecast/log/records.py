"""Events as JSON objects, read by the parsers and the ordering that read a file's cells.

The values are parsed one by one, since the fixed cost of a table is several times what one live
event may take.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.columns.attributes import TYPES
from casecast.log.event_log import ACTIVITY, CASE, SECOND, START, TIME, UTC_OFFSET, EventLog
from casecast.log.matching import match
from casecast.log.names import names_people
from casecast.log.order import event_order
from casecast.log.read_options import ReadOptions
from casecast.log.source_columns import as_columns
from casecast.log.values.numbers import parse_number
from casecast.log.values.texts import (
    MISSING_VALUE,
    Spelling,
    as_text,
    case_id_of,
    category_of,
    join_names,
    name_of,
    person_of,
)
from casecast.log.values.times import past_midnight
from casecast.log.wording import listed, quoted

Record = dict[str, Any]
Values = dict[str, list[Any]]  # by the log's column names, with a value for each record
OnUnreadable = Callable[[str, str], None]  # is told the column, and what is wrong with a value

_ROLES = {CASE: pl.String, ACTIVITY: pl.String, TIME: pl.Int64, START: pl.Int64}


def read_records(records: Sequence[Record], options: ReadOptions) -> tuple[EventLog, np.ndarray]:
    """The records as a log, and for each of its rows the position of the record."""
    return as_log(read_values(records, options), options)


def to_records(log: EventLog) -> list[Record]:
    """The inverse of `read_records`: a JSON object for each row, without its missing values."""
    columns = as_columns(log)
    return [
        {name: value for name, value in zip(columns, row, strict=True) if value is not None}
        for row in zip(*(cells.to_list() for cells in columns.values()), strict=True)
    ]


def read_values(
    records: Sequence[Record],
    options: ReadOptions,
    *,
    as_local: bool = False,
    on_unreadable: OnUnreadable | None = None,
) -> Values:
    """Parse records whose keys are the training log's column names. Other keys are ignored.

    With `as_local`, times are those of the zone's own clock, as in a log that has no zone. With
    `on_unreadable`, an attribute's value that cannot be read is missing, and no error.
    """
    wanted = (*options.roles(), *options.attributes)
    records = [_respelt(record, wanted) for record in records]
    column = partial(_column, records)

    def time_of(name: str, *cells: Any) -> tuple[int, int] | None:
        time = options.time_of([*map(_text, cells)], name)
        return (time[0] + time[1] * SECOND, 0) if time and as_local else time

    def joined(names: Sequence[str], spelling: Spelling) -> list[str]:
        return _required(column(names, lambda *it: join_names([*map(_text, it)], spelling)), names)

    values: Values = {CASE: joined(options.case, case_id_of)}
    values[ACTIVITY] = joined(options.activity, name_of)
    ends = starts = column(options.time, partial(time_of, options.time[0]))
    if options.start_time:
        starts = column(options.start_time, partial(time_of, options.start_time[0]))
    if options.shares_date:
        pairs = zip(starts, ends, strict=True)
        ends = [(past_midnight(a[0], b[0]), b[1]) if a and b else b for a, b in pairs]
    ends = _required([end or start for end, start in zip(ends, starts, strict=True)], options.time)
    values[TIME], values[UTC_OFFSET] = [it[0] for it in ends], [it[1] for it in ends]
    values[START] = [min(start or end, end)[0] for start, end in zip(starts, ends, strict=True)]

    kinds = options.attributes | ({options.sequence: "number"} if options.sequence else {})
    column = partial(_column, records, on_unreadable=on_unreadable)
    for name, kind in kinds.items():
        if kind == "time":
            values[name] = [it and it[0] for it in column([name], partial(time_of, name))]
        elif kind == "number":
            values[name] = column([name], partial(_number, options.formats.get(name, ".")))
        else:
            spelling = person_of if names_people(name) else category_of
            values[name] = column([name], partial(_category, spelling))
    return values


def as_log(values: Values, options: ReadOptions) -> tuple[EventLog, np.ndarray]:
    """The log, and for each of its rows the position in `values`."""
    order = np.arange(len(values[CASE]))
    if len(order) > 1:
        first_of_case: dict[str, int] = {}
        cases = np.array([first_of_case.setdefault(it, at) for at, it in enumerate(values[CASE])])
        sequence = np.array(values[options.sequence], float) if options.sequence else None
        order = event_order(cases, np.array(values[TIME]), sequence).astype(np.int64)
    types: dict[str, Any] = _ROLES | {UTC_OFFSET: pl.Int32}
    types |= {name: TYPES[kind] for name, kind in options.attributes.items()}
    events = pl.DataFrame([pl.Series(name, values[name], dtype) for name, dtype in types.items()])
    return EventLog(events[order] if len(order) > 1 else events, options), order


def _column(
    records: list[Record],
    names: Sequence[str],
    parse: Callable[..., Any],
    on_unreadable: OnUnreadable | None = None,
) -> list[Any]:
    """`parse` gets a value for each name, and raises ValueError with what is wrong."""
    parsed: list[Any] = []
    known: dict[str, Any] = {}
    for number, record in enumerate(records, 1):
        value = record.get(names[0])
        try:
            if len(names) > 1:
                parsed.append(parse(*map(record.get, names)))
            elif type(value) is not str:
                parsed.append(None if value is None else parse(value))
            else:
                if value not in known:
                    known[value] = parse(value)
                parsed.append(known[value])
        except ValueError as problem:
            if on_unreadable is None:
                raise InputError(f"Event {number}: {listed(names, ' and ')} {problem}") from None
            on_unreadable(names[0], str(problem).rpartition(". ")[0] or str(problem).rstrip("."))
            parsed.append(None)
    return parsed


def _required(values: list[Any], names: Sequence[str]) -> list[Any]:
    if None in values:
        number = values.index(None) + 1
        raise InputError(f"Event {number}: {listed(names, ' and ')} is missing. Give it a value.")
    return values


def _respelt(record: Record, wanted: tuple[str, ...]) -> Record:
    """With the keys that differ from a column's name only in spelling under that name."""
    # Huge keys are not remembered, or senders could fill the memory.
    find = _renames if len("".join(record)) < 5000 else _renames.__wrapped__
    renames = find(wanted, tuple(record))
    return {renames.get(key, key): value for key, value in record.items()} if renames else record


@lru_cache(maxsize=256)
def _renames(wanted: tuple[str, ...], keys: tuple[str, ...]) -> dict[str, str]:
    return {key: name for name, key in match(wanted, keys).items() if key != name}


def _text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        raise ValueError("is a list or an object. Give one value.")
    text = as_text(value)
    if text and len(text) > limits.FIELD_BYTES:
        raise ValueError(f"is longer than {limits.FIELD_BYTES >> 10} kB, the limit.")
    if text and not text.isascii() and text.encode(errors="replace").decode() != text:
        raise ValueError("holds half of a Unicode character. Send valid text.")
    return text


def _category(spelling: Spelling, value: Any) -> str | None:
    text = _text(value)
    return text and spelling(text)


def _number(mark: str, value: Any) -> float | None:
    if type(value) in (int, float) and abs(value) < 1e300:
        return float(value)
    text = _text(value)
    if text is None or text in MISSING_VALUE:
        return None
    for tried in ",." if mark == "," and isinstance(value, str) else ".,":
        if (number := parse_number(text, tried)) is not None:
            return number
    raise ValueError(f"is {quoted(text)}, not a number. Give a number or null.")
