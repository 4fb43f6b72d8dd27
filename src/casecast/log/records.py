"""Events as JSON objects, for the live service."""

from typing import Any

import numpy as np
import polars as pl

from casecast.log.event_log import ACTIVITY, CASE, TIME, EventLog
from casecast.log.read import read_log
from casecast.log.reading import Reading


def read_records(records: list[dict[str, Any]], reading: Reading) -> tuple[EventLog, np.ndarray]:
    """The records as a log, and for each of its rows the position of the record."""
    log = read_log(pl.DataFrame(records, infer_schema_length=None).with_row_index("_position"))
    types = {"text": pl.String, "number": pl.Float64, "time": pl.Datetime("us", "UTC")}
    events = log.events.with_columns(
        (pl.col(name) if name in log.events else pl.lit(None)).cast(types[kind]).alias(name)
        for name, kind in reading.attributes.items()
    )
    return EventLog(events.drop("_position"), reading), events["_position"].to_numpy().astype(int)


def to_records(log: EventLog) -> list[dict[str, Any]]:
    """The inverse of `read_records`: a JSON object for each row."""
    reading = log.reading
    table = log.events.select(
        pl.col(CASE).alias(reading.case[0]),
        pl.col(ACTIVITY).alias(reading.activity[0]),
        pl.col(TIME).cast(pl.Datetime("us")).alias(reading.time[0]),
        *reading.attributes,
    )
    return table.with_columns(pl.selectors.datetime().cast(pl.String)).to_dicts()
