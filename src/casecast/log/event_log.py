"""The one type of log: sorted columns, case offsets, and how they were read."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import polars as pl

from casecast.log.order import event_order
from casecast.log.read_options import ReadOptions
from casecast.log.table import Table
from casecast.log.values.times import DAY as DAY
from casecast.log.values.times import SECOND, iso_text
from casecast.log.walk import cuts_between_cases
from casecast.log.wording import counted, listed

CASE = "@case"  # String, never null
ACTIVITY = "@activity"  # String, never null
TIME = "@time"  # Int64, microseconds since 1970 in UTC: the end, or the start while that is blank
START = "@start"  # Int64 as TIME, never null and never after it; equal to it without a start
UTC_OFFSET = "@utc_offset"  # Int32, seconds to add to TIME for the local time of day

HOUR = 3600 * SECOND


@dataclass(frozen=True, eq=False)
class Written:
    """A log's cells as they were written, so that a model can read them again in its own way."""

    table: Table
    rows: np.ndarray  # of the table, for each event
    events: pl.DataFrame  # what was made of them: for any other events, the table says nothing
    time_format: str | None  # if the user gave one
    like: ReadOptions | None  # if it was read as a model's training log was


@dataclass(frozen=True, eq=False, repr=False)
class EventLog:
    """Events, one a row, grouped by case.

    Cases stand in the order of their first events, and a case's events in the order of time.
    Beside the columns named above, `events` has one for each attribute in `read_options`: String
    for text, Float64 for a number, Datetime("us", "UTC") for a time, and null for a missing value.
    """

    events: pl.DataFrame
    read_options: ReadOptions
    notes: tuple[str, ...] = ()  # each guess, and all that was left out or replaced
    written: Written | None = None
    # In a log with starts, each event's rank among any that come to have the same time.
    ties: np.ndarray | None = None

    def __repr__(self) -> str:
        columns: dict[str, list[str]] = {}
        for name, role in self.read_options.roles().items():
            columns.setdefault(role, []).append(name)
        for name, kind in self.read_options.attributes.items():
            if name not in (self.read_options.lifecycle, self.read_options.resource):
                columns.setdefault(f"{kind} attributes", []).append(name)
        lines = (f"\n  {role}: {listed(names)}" for role, names in columns.items())
        size = f"{counted(self.case_count, 'case')} and {counted(len(self), 'event')}"
        period = ", from {first_time} to {last_time}".format(**self.summary()) if len(self) else ""
        return f"EventLog of {size}{period}{''.join(lines)}"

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

    @cached_property
    def starts(self) -> np.ndarray:
        return self.events[START].to_numpy()

    def filter(self, rows: np.ndarray) -> Self:
        """The log of the rows marked true."""
        if rows.all():
            return self
        events, written = self.events.filter(rows), None
        if self.written and self.written.events is self.events:
            written = replace(self.written, rows=self.written.rows[rows], events=events)
        return replace(self, events=events, written=written, ties=self._ties_of(rows))

    def cases(self, chosen: np.ndarray) -> Self:
        """The log of the cases marked true."""
        return self.filter(chosen[self.case_of_row])

    def without_cells(self) -> Self:
        """Less the cells as they were written, which only reading it again needs."""
        return replace(self, written=None)

    def in_chunks(self, events: int) -> list[Self]:
        """Runs of whole cases, of about this many events each."""
        rows = self.offsets[cuts_between_cases(self.lengths, events)].tolist()
        runs = (slice(first, stop) for first, stop in pairwise(rows))
        return [
            type(self)(self.events[it], self.read_options, ties=self._ties_of(it)) for it in runs
        ]

    def until(self, time: int) -> Self:
        """The log as an export at that time would have it.

        Later events are not seen, and one that is under way has its start and no end. That can
        change the order of events and of cases.
        """
        log = self.filter(self.starts <= time)
        under_way = log.times > time
        if not under_way.any():
            return log
        times, offsets = np.where(under_way, log.starts, log.times), log.events[UTC_OFFSET]
        if self.read_options.time_zone:  # The clocks may change before the end.
            offsets = pl.Series(self.read_options.zone.offsets_at(times), dtype=pl.Int32)
        ties = log._ties_of(slice(None))
        rows = np.arange(len(log)) if ties is None else np.argsort(ties)
        rows = rows[event_order(log.case_of_row[rows], times[rows], None)]
        events = log.events.with_columns(pl.Series(TIME, times), offsets.alias(UTC_OFFSET))
        return replace(log, events=events[rows], written=None, ties=log._ties_of(rows))

    def summary(self) -> dict[str, Any]:
        """The counts, the first and last time in ISO 8601, and the notes."""
        return {
            "cases": self.case_count,
            "events": len(self),
            "first_time": self._iso_time(int(self.times.argmin())) if len(self) else None,
            "last_time": self._iso_time(int(self.times.argmax())) if len(self) else None,
            "notes": list(self.notes),
        }

    def _ties_of(self, rows: np.ndarray | slice) -> np.ndarray | None:
        """None also where the events were changed by hand."""
        return None if self.ties is None or len(self.ties) != len(self) else self.ties[rows]

    def _iso_time(self, row: int) -> str:
        offset = self.events[UTC_OFFSET][row] if self.read_options.has_offsets else None
        return iso_text(int(self.times[row]), offset)
