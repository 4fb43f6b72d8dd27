"""The list of open cases, as people read it."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from casecast.log.event_log import DAY
from casecast.model.model import Model
from casecast.model.reasons.wording import span

REASON = re.compile(r"(.+?) \((up|down)\)(?: \| |$)", re.DOTALL)


class Reason(NamedTuple):
    text: str
    raises: bool


@dataclass(frozen=True)
class OpenCases:
    """A view of what `Model.predict` returned."""

    model: Model
    table: pl.DataFrame

    @property
    def running(self) -> pl.DataFrame:
        return self.table.filter(status="running")

    @property
    def decided(self) -> pl.DataFrame:
        return self.table.filter(status="decided")

    @property
    def decided_true(self) -> int:
        """How many are decided, with the outcome true."""
        return int(self.decided["probability"].sum()) if self.has("probability") else 0

    @property
    def alarms(self) -> int:
        return int(self.table["alarm"].sum()) if self.has("alarm") else 0

    def has(self, column: str) -> bool:
        """Whether some case has a value in the column."""
        return column in self.table.columns and bool(self.table[column].count())

    def first_running(self, most: int) -> list[dict[str, Any]]:
        """With their `reasons` taken apart, and their `time_left` in words."""
        return [
            row | {"reasons": _reasons(row.get("reasons")), "time_left": self._time_left(row)}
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


def _reasons(cell: str | None) -> list[Reason]:
    return [Reason(text, way == "up") for text, way in REASON.findall(cell or "")]
