"""Answers as a dictionary for each moment."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import polars as pl

from casecast.live.records import Record
from casecast.live.store import Alarm
from casecast.log.reading import Reading
from casecast.log.walk import Arrays
from casecast.model.answers import as_frame


def as_rows(names: Sequence[str], columns: Arrays, reading: Reading) -> list[Record]:
    return as_frame(pl.Series(names, dtype=pl.String), columns, reading).to_dicts()


def alarm_rows(alarms: dict[int, Alarm], reading: Reading) -> list[Record]:
    times = reading.show_times(np.array([alarm.time for alarm in alarms.values()], np.int64))
    return [
        {"id": number, **alarm._asdict(), "time": time}
        for (number, alarm), time in zip(alarms.items(), times, strict=True)
    ]


def shown(time: int, reading: Reading) -> datetime:
    return reading.show_times(np.array([time])).item()
