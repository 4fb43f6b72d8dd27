"""From a file or a table to an event log."""

import gzip
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from casecast.log.event_log import ACTIVITY, CASE, START, TIME, UTC_OFFSET, EventLog
from casecast.log.reading import Kind, Reading
from casecast.log.xes import read_xes

Source = Any
Names = str | Sequence[str] | None


def _table(source: Source) -> pl.DataFrame:
    if isinstance(source, list | tuple):
        return pl.concat([_table(one) for one in source], how="diagonal")
    if not isinstance(source, str | os.PathLike):
        return pl.DataFrame(source).cast(pl.String)
    path = Path(source)
    if ".parquet" in path.suffixes:
        return pl.read_parquet(path).cast(pl.String)
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
        if ".xes" in path.suffixes:
            return read_xes(stream)
        data = stream.read()
    return pl.read_csv(data, separator=";" if b";" in data[:99] else ",", infer_schema=False)


def _local(name: str) -> pl.Expr:
    text = pl.col(name).str.replace_all("/", "-").str.replace("T", " ")
    return text.str.replace(r"(Z|[+-]\d\d:\d\d)$", "").str.to_datetime(
        "%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False
    )


def _offset(name: str) -> pl.Expr:
    return pl.col(name).str.extract(r"([+-]\d\d):00$").cast(pl.Int32).fill_null(0) * 3600


def _utc(name: str) -> pl.Expr:
    return _local(name).cast(pl.Int64) - _offset(name).cast(pl.Int64) * 1_000_000


def read_log(
    source: Source,
    *,
    case: Names = None,
    activity: Names = None,
    time: Names = None,
    start_time: Names = None,
    time_format: str | None = None,
    time_zone: str | None = None,
    cases: Source | None = None,
) -> EventLog:
    table = _table(source).drop("", ".order", strict=False)

    def find(given: Names, *usual: str) -> tuple[str, ...]:
        if given:
            return (given,) if isinstance(given, str) else tuple(given)
        return tuple(name for name in usual if name in table.columns)[:1]

    case = find(case, "case:concept:name", "Case ID", "case_id", "case")
    activity = find(activity, "concept:name", "Activity", "activity")
    time = find(time, "time:timestamp", "Complete Timestamp", "timestamp", "time", "Timestamp")
    start_time = find(start_time, "Start Timestamp")
    kinds: dict[str, Kind] = {}
    values = []
    resource = find(None, "org:resource", "Resource", "resource")
    for name in table.columns:
        if name in case + activity + time + start_time:
            continue
        missing = table[name].null_count()
        if name not in resource and table[name].cast(float, strict=False).null_count() == missing:
            kinds[name] = "number"
            values.append(pl.col(name).cast(float).fill_nan(None))
        elif table.select(_local(name).null_count()).item() == missing:
            kinds[name] = "time"
            values.append(_utc(name).cast(pl.Datetime("us", "UTC")))
        else:
            kinds[name] = "text"
            values.append(pl.col(name))
    events = (
        table.select(
            pl.col(case[0]).alias(CASE),
            pl.col(activity[0]).alias(ACTIVITY),
            _utc(time[0]).alias(TIME),
            pl.min_horizontal(_utc(name) for name in time + start_time).alias(START),
            _offset(time[0]).alias(UTC_OFFSET),
            *values,
        )
        .sort(TIME, maintain_order=True)
        .with_row_index("@row")
        .sort(pl.col("@row").min().over(CASE), maintain_order=True)
        .drop("@row")
    )
    lifecycle = find(None, "lifecycle:transition", "lifecycle")
    reading = Reading(
        case,
        activity,
        time,
        start_time,
        lifecycle=next(iter(lifecycle), None),
        resource=next(iter(resource), None),
        attributes=kinds,
    )
    return EventLog(events, reading)


def read_like(source: Source, reading: Reading, *, cases: Source | None = None) -> EventLog:
    return source if isinstance(source, EventLog) else read_log(source)
