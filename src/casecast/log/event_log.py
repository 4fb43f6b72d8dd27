"""The one type of log: sorted columns, case offsets, and how they were read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from casecast.log.reading import Reading

CASE = "@case"  # String, never null
ACTIVITY = "@activity"  # String, never null
TIME = "@time"  # Int64, microseconds since 1970 in UTC: the end, or the start while that is blank
START = "@start"  # Int64 as TIME, never null and never after it; equal to it without a start
UTC_OFFSET = "@utc_offset"  # Int32, seconds to add to TIME for the local time of day

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR


@dataclass(frozen=True, eq=False)
class EventLog:
    """Events, one a row, grouped by case.

    Cases stand in the order of their first events, and a case's events in the order of time.
    Beside the columns named above, `events` has one for each of `reading.attributes`: String for
    text, Float64 for a number, Datetime("us", "UTC") for a time, and null for a missing value.
    """

    events: pl.DataFrame
    reading: Reading
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return self.events.height

    @cached_property
    def offsets(self) -> np.ndarray:
        """Case `i` is the rows from `offsets[i]` up to `offsets[i + 1]`."""
        lengths = self.events[CASE].rle().struct.field("len").to_numpy()
        return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])

    @property
    def case_count(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def case_ids(self) -> pl.Series:
        return self.events[CASE].gather(self.first_rows)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def first_rows(self) -> np.ndarray:
        return self.offsets[:-1]

    @property
    def last_rows(self) -> np.ndarray:
        return self.offsets[1:] - 1

    @cached_property
    def case_of_row(self) -> np.ndarray:
        return np.repeat(np.arange(self.case_count), self.lengths)

    @cached_property
    def times(self) -> np.ndarray:
        return self.events[TIME].to_numpy()

    def filter(self, rows: np.ndarray) -> Self:
        """The log of the rows marked true."""
        return replace(self, events=self.events.filter(rows))

    def cases(self, chosen: np.ndarray) -> Self:
        """The log of the cases marked true."""
        return self.filter(chosen[self.case_of_row])

    def until(self, time: int) -> Self:
        """The log as it stood at a time: later events are not seen."""
        return self.filter(self.times <= time)

    def summary(self) -> dict[str, Any]:
        """The counts, the first and last time in ISO 8601, and the notes."""
        ends = np.array([self.times.min(), self.times.max()])
        first, last = (time.isoformat() for time in self.reading.show_times(ends))
        counts = {"cases": self.case_count, "events": len(self)}
        return counts | {"first_time": first, "last_time": last, "notes": list(self.notes)}
