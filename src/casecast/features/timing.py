"""The fields that come from an event's place in time."""

import numpy as np

from casecast.features.fields import Field
from casecast.log.event_log import DAY, HOUR, SECOND
from casecast.log.walk import Arrays

FIELDS = tuple(
    Field(name, "timing")
    for name in (
        "event number",
        "days from the start to the event",
        "days between events",
        "days of work on the event",
        "hour of the event",
        "weekday of the event",
        "day of the month",
        "month",
    )
)
POSITION, ELAPSED, GAP, WORK, HOUR_OF_DAY, WEEKDAY, DAY_OF_MONTH, MONTH = range(len(FIELDS))

CLOCK = tuple(Field(name, "timing") for name in ("days open", "days idle", "hour", "weekday"))
"""What changes between events, and so is computed when a case is read."""
DAYS_OPEN, DAYS_IDLE = 0, 1


def start(cases: int) -> Arrays:
    return {
        "events": np.zeros(cases, np.int64),
        "began": np.full(cases, np.iinfo(np.int64).max),
        "time": np.zeros(cases, np.int64),
        "utc_offset": np.zeros(cases, np.int64),
    }


def advance(state: Arrays, events: Arrays) -> list[np.ndarray]:
    """Consume the events, and return their values of `FIELDS`."""
    time = events["time"]
    gap = np.where(state["events"] > 0, time - state["time"], 0)
    state["events"] += 1
    np.minimum(state["began"], events["start"], out=state["began"])
    state["time"][:] = time
    state["utc_offset"][:] = events["utc_offset"]
    local = _local(state, time)
    date = (local // DAY).astype("datetime64[D]")
    month = date.astype("datetime64[M]")
    return [
        state["events"],
        (time - state["began"]) / DAY,
        gap / DAY,
        (time - events["start"]) / DAY,
        *_hour_and_weekday(local),
        (date - month).astype(np.int64) + 1,
        month.astype(np.int64) % 12 + 1,
    ]


def read(state: Arrays, now: np.ndarray) -> np.ndarray:
    """The values of `CLOCK`."""
    days = ((now - state["began"]) / DAY, (now - state["time"]) / DAY)
    return np.array([*days, *_hour_and_weekday(_local(state, now))], np.float32).T


def _local(state: Arrays, time: np.ndarray) -> np.ndarray:
    return time + state["utc_offset"] * SECOND


def _hour_and_weekday(local: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return local % DAY / HOUR, (local // DAY + 3) % 7  # 1970 began on a Thursday; Monday is 0
