"""Small logs in one line."""

import polars as pl

from casecast.log.event_log import ACTIVITY, CASE, HOUR, START, TIME, UTC_OFFSET, EventLog
from casecast.log.read_options import ReadOptions

MONDAY = 1_704_067_200_000_000  # 2024-01-01 00:00 UTC


def log_of(*traces, hours=None, **attributes):
    """`log_of("abc", "ac", amount=[1, 2, 3, 4, 5])`: events an hour apart, or at `hours`."""
    cases = [f"c{number}" for number, trace in enumerate(traces) for _ in trace]
    times = [MONDAY + round(hour * HOUR) for hour in hours or range(len(cases))]
    events = pl.DataFrame(
        {CASE: cases, ACTIVITY: [name for trace in traces for name in trace], TIME: times}
        | attributes,
        strict=False,
    ).with_columns(pl.col(TIME).alias(START), pl.lit(0, pl.Int32).alias(UTC_OFFSET))
    kinds = {}
    for name in attributes:
        dtype = events.schema[name]
        kinds[name] = "number" if dtype.is_numeric() else "time" if dtype.is_temporal() else "text"
    types = {"number": pl.Float64, "time": pl.Datetime("us", "UTC"), "text": pl.String}
    events = events.cast({name: types[kind] for name, kind in kinds.items()})
    return EventLog(events, ReadOptions(("case",), ("activity",), ("time",), attributes=kinds))
