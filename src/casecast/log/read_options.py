"""How a log was read. It is saved in the model, so that later files are read the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log.values.texts import as_text
from casecast.log.values.time_formats import ISO
from casecast.log.values.times import MISSING_TIME, is_real, join_time, parse_time
from casecast.log.values.zones import Zone, zone_to_show
from casecast.log.wording import quoted
from casecast.storage.parts import stored

Kind = Literal["text", "number", "time"]
JOINED_ROLES = ("case", "activity", "time", "start_time")  # each may have several columns


@stored(
    "read_options",
    "case activity time start_time lifecycle "
    "resource time_zone attributes sequence utc_offset formats",
)
@dataclass(frozen=True)
class ReadOptions:
    """The source columns behind each role, and the type of every other column."""

    case: tuple[str, ...]
    activity: tuple[str, ...]
    time: tuple[str, ...]
    start_time: tuple[str, ...] = ()
    lifecycle: str | None = None
    resource: str | None = None
    time_zone: str | None = None
    attributes: dict[str, Kind] = field(default_factory=dict)
    sequence: str | None = None  # orders a case's events that have the same time
    utc_offset: int | None = None  # in seconds, the usual one of a log with offsets but no zone
    # The time format or the decimal mark of each column, where its text showed one.
    formats: dict[str, str] = field(default_factory=dict)

    def roles(self) -> dict[str, str]:
        """The role of each source column that has one."""
        single = {self.lifecycle: "lifecycle", self.resource: "resource", self.sequence: "sequence"}
        roles = {name: role for role in JOINED_ROLES for name in getattr(self, role)}
        return roles | {name: role for name, role in single.items() if name and name not in roles}

    @cached_property
    def zone(self) -> Zone:
        return Zone(self.time_zone, self.utc_offset or 0)

    @property
    def has_offsets(self) -> bool:
        """Whether the times are true UTC, rather than an unknown place's clock."""
        return self.time_zone is not None or self.utc_offset is not None

    @property
    def shares_date(self) -> bool:
        """Whether one column has the date of both the start and the end."""
        return self.time[:1] == self.start_time[:1]

    def parse_time(self, time: str | date | datetime) -> int:
        """Microseconds in UTC, from ISO 8601 or the log's own format, in the log's zone."""
        text = as_text(time) or ""
        clock = self.clock_of(text, self.time[0]) or parse_time(text, "%Y%m%d")
        if clock is None or not is_real(clock[0]):
            raise InputError(f'{quoted(text)} is not a time. Write it as "2024-12-31 17:00".')
        return self.zone.place(*clock)[0]

    def time_of(self, texts: Sequence[str | None], column: str) -> tuple[int, int] | None:
        """One live event's time, read as a file's is, in some microseconds.

        `texts` is the value of `column`, then that of its clock if that is a column of its own.
        Gives microseconds in UTC and the local offset in seconds, or None for a missing time.
        Raises ValueError with the end of a sentence about the column.
        """
        text = join_time(texts, needs_clock=self.shares_date) if len(texts) > 1 else texts[0]
        if text is None or text in MISSING_TIME:
            return None
        clock = self.clock_of(text, column)
        if clock is None:
            raise ValueError(f'is {quoted(text)}, not a time. Write "2024-12-31T17:00:00".')
        return self.zone.place(*clock) if is_real(clock[0]) else None

    def clock_of(self, text: str, column: str) -> tuple[int, int] | None:
        """One time as it was written, in a column's own format or else in ISO 8601."""
        return parse_time(text, self.formats.get(column, ISO)) or parse_time(text, ISO)

    def show_times(self, times: np.ndarray) -> pl.Series:
        """Microseconds as times for users: in the log's zone, at its offset, or naive as it is."""
        zone = zone_to_show(self.time_zone, self.utc_offset or 0) if self.has_offsets else None
        return pl.Series(times, dtype=pl.Int64).cast(pl.Datetime("us", zone))
