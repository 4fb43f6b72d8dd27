"""Answers as a dictionary for each moment, without the cost of a frame. NaN becomes None."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from typing import Any

import numpy as np

from casecast.live.store import StoredAlarm
from casecast.log.read_options import ReadOptions
from casecast.log.records import Record
from casecast.log.walk import Arrays

EARLIEST, LATEST = np.array(["0002", "9999"], "datetime64[us]").astype(np.int64).tolist()
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def as_rows(names: Sequence[str], columns: Arrays, options: ReadOptions) -> list[Record]:
    cells = [
        shown(values, options) if name in ("time", "deadline") else values.tolist()
        for name, values in columns.items()
    ]
    keys = ("case", *columns)
    return [
        {key: value if value == value else None for key, value in zip(keys, row, strict=True)}
        for row in zip(names, *cells, strict=True)
    ]


def alarm_rows(alarms: dict[int, StoredAlarm], options: ReadOptions) -> list[Record]:
    times = shown(np.array([alarm.time for alarm in alarms.values()], np.int64), options)
    return [
        {"id": number, **alarm._asdict(), "time": time}
        for (number, alarm), time in zip(alarms.items(), times, strict=True)
    ]


def shown(times: np.ndarray, options: ReadOptions) -> list[Any]:
    """As `ReadOptions.show_times`, and None for `NEVER` or what else is beyond the calendar."""
    zone = _zone_shown(options.time_zone, options.utc_offset)

    def show(time: int) -> datetime:
        utc = EPOCH + timedelta(microseconds=time)
        return utc.astimezone(zone) if zone else utc.replace(tzinfo=None)

    return [show(time) if EARLIEST < time < LATEST else None for time in times.tolist()]


@cache
def _zone_shown(time_zone: str | None, utc_offset: int | None) -> tzinfo | None:
    options = ReadOptions((), (), (), time_zone=time_zone, utc_offset=utc_offset)
    return options.show_times(np.zeros(1, np.int64))[0].tzinfo
