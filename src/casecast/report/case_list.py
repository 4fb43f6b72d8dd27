"""The list of open cases, as people read it."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import polars as pl

from casecast.log.event_log import DAY
from casecast.log.wording import span
from casecast.model.model import Model

REASON = re.compile(r"(.+?) \((up|down)\)(?: \| |$)", re.DOTALL)
# Each of these has a place of its own in the report and the terminal. Any other is a forecast.
PLACED = (
    "case",
    "events",
    "time",
    "status",
    "probability",
    "alarm",
    "dormant",
    "reasons",
    "unseen",
)
PLACED_DEADLINE = ("deadline", "days_left")


@dataclass(frozen=True)
class CaseList:
    """A view of what `Model.predict` returned."""

    model: Model
    table: pl.DataFrame
    within: str | timedelta | None = None  # as it was given to `predict`

    @property
    def dormant(self) -> pl.DataFrame:
        return self.table.filter(dormant=True)

    @property
    def running(self) -> pl.DataFrame:
        return self.table.filter(status="running", dormant=False)

    @property
    def decided(self) -> pl.DataFrame:
        return self.table.filter(status="decided", dormant=False)

    @property
    def decided_true(self) -> int:
        """How many are decided, with the outcome true."""
        return int(self.decided["probability"].sum()) if self.has("probability") else 0

    @property
    def alarms(self) -> int:
        return int(self.table["alarm"].sum()) if self.has("alarm") else 0

    @property
    def forecasts(self) -> dict[str, str]:
        """The title of each forecast's column. `NAME_low` and `NAME_high` go with `NAME`."""
        ends = [f"{name}_{end}" for name in self.table.columns for end in ("low", "high")]
        titles = self.model.predictor.titles(self.within)
        return {
            name: titles.get(name, name.replace("_", " ").capitalize())
            for name in self.table.columns
            if name not in (*PLACED, *PLACED_DEADLINE, *ends)
        }

    def has(self, column: str) -> bool:
        """Whether some case has a value in the column."""
        return column in self.table.columns and bool(self.table[column].count())

    def first_running(self, most: int) -> list[dict[str, Any]]:
        """Rows with `reasons` as pairs of a text and "up" or "down", and `time_left` in words."""
        return [
            row
            | {"reasons": REASON.findall(row.get("reasons") or "")}
            | {"time_left": self._time_left(row)}
            for row in self.running.head(most).iter_rows(named=True)
        ]

    def _time_left(self, row: dict[str, Any]) -> str:
        rule, days = self.model.predictor.tracker.rule, row.get("days_left")
        if rule is None or days is None:
            return ""
        working = any(name.endswith("in working days") for name, _, _ in rule.progress_columns)
        left = span(days)
        if working:
            hours = span(days * rule.calendar.working_day / DAY)
            left = f"{days:,.1f} working days" if days >= 1 else hours.replace(" ", " working ")
        return f"{left} left" if row["deadline"] else f"{left} left, paused"
