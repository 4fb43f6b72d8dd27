"""Events as JSON objects, for the live service."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from casecast.log.columns.attributes import TYPES
from casecast.log.event_log import ACTIVITY, CASE, START, TIME, UTC_OFFSET, EventLog
from casecast.log.reading import Reading
from casecast.log.record_fields import RecordFields
from casecast.log.source_columns import as_columns
from casecast.log.values.times import past_midnight

Record = dict[str, Any]


def read_records(records: Sequence[Record], reading: Reading) -> tuple[EventLog, np.ndarray]:
    """The records as a log, and for each of its rows the position of the record.

    Keys are the training log's column names. Other keys are ignored, and an attribute that is not
    given is missing.
    """
    fields = RecordFields(records, reading)
    cases = fields.names(reading.case, "The case id")
    activities = fields.names(reading.activity, "The activity")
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
            values = fields.texts(name)
        columns.append((name, values, TYPES[kind]))
    series = [pl.Series(name, [it[at] for at in order], dtype) for name, it, dtype in columns]
    return EventLog(pl.DataFrame(series), reading), np.array(order, np.int64)


def to_records(log: EventLog) -> list[Record]:
    """The inverse of `read_records`: a JSON object for each row, without its missing values."""
    columns = as_columns(log)
    return [
        {name: value for name, value in zip(columns, row, strict=True) if value is not None}
        for row in zip(*(cells.to_list() for cells in columns.values()), strict=True)
    ]
