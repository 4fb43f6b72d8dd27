"""How a log was read. It is saved in the model, so that later files are read the same way."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

import numpy as np
import polars as pl

Kind = Literal["text", "number", "time"]


@dataclass(frozen=True)
class Reading:
    """The source columns behind each role, and the type of every other column."""

    case: tuple[str, ...]
    activity: tuple[str, ...]
    time: tuple[str, ...]
    start_time: tuple[str, ...] = ()
    lifecycle: str | None = None
    resource: str | None = None
    time_zone: str | None = None
    attributes: dict[str, Kind] = field(default_factory=dict)

    def roles(self) -> dict[str, str]:
        """The role of each source column that has one."""
        joined = ("case", "activity", "time", "start_time")
        roles = {name: role for role in joined for name in getattr(self, role)}
        named = {self.lifecycle: "lifecycle", self.resource: "resource"}
        return roles | {name: role for name, role in named.items() if name}

    def parse_time(self, time: str | datetime) -> int:
        time = datetime.fromisoformat(time) if isinstance(time, str) else time
        return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1e6)

    def show_times(self, times: np.ndarray) -> pl.Series:
        return pl.Series(times, dtype=pl.Int64).cast(pl.Datetime("us"))
