"""A length of silence for each point of a process, and the look-up of a case's point.

A step is an activity with its lifecycle transition. From coarse to fine, a point is an activity,
a step, a step after another, and that pair with the value of one column.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from casecast.log.event_log import ACTIVITY, EventLog
from casecast.storage.parts import stored

ENDLESS = 2**62  # a silence that no case reaches, yet safe to add to a time; model files hold it
JOIN, WITH = "\x1f", "\x1e"

Step = Sequence[str | None]
"""An activity, then its transition if the log has any. Before a first event, it is None."""


@stored("silences", "after column otherwise")
@dataclass(frozen=True)
class Silences:
    """Microseconds, by the name of a point. The finest point that a case is at counts."""

    after: dict[str, int] = field(default_factory=dict)
    column: str | None = None
    otherwise: int = ENDLESS

    def at(self, before: Step, last: Step, value: str | None = None) -> int:
        """For a case with these last two steps, whose last event has this value in `column`."""
        finest_first = reversed(point_names(before, last, value))
        return next((self.after[it] for it in finest_first if it in self.after), self.otherwise)

    def of(self, log: EventLog) -> np.ndarray:
        """For each case of the log."""
        return self.of_rows(log, log.last_rows)

    def of_rows(self, log: EventLog, rows: np.ndarray) -> np.ndarray:
        """For each of these events, while it was its case's last."""
        places, examples = renumbered(point_numbers(log, rows, self.column)[-1])
        found = [self.at(*tail) for tail in tails(log, rows[examples], self.column)]
        return np.array(found, np.int64)[places]

    def passed(self, log: EventLog, now: int) -> np.ndarray:
        """Whether each case has been silent for that long at `now`."""
        return np.maximum(now - log.times[log.last_rows], 0) >= self.of(log)


def point_names(before: Step, last: Step, value: str | None) -> tuple[str, ...]:
    """From coarse to fine."""
    step = JOIN.join(part or "" for part in last)
    pair = JOIN.join([*([""] if before[0] is None else (part or "" for part in before)), step])
    return last[0] or "", step, pair, pair + WITH + (value or "")


def point_numbers(log: EventLog, rows: np.ndarray, column: str | None = None) -> list[np.ndarray]:
    """For these events, numbers that tell apart their steps, their pairs, and those by `column`."""
    step = np.zeros(len(log), np.int64)
    for part in _steps(log):
        step = joined(step, part)
    before = np.roll(step, 1) + 1
    before[log.first_rows] = 0
    pair = step[rows] * (before.max(initial=0) + 1) + before[rows]
    return [step[rows], pair, *([joined(pair, log.events[column].gather(rows))] if column else [])]


def renumbered(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers' places among their distinct values, and a row that holds each of those."""
    distinct = pl.Series(numbers).unique().sort().to_numpy()
    places, examples = np.searchsorted(distinct, numbers), np.empty(len(distinct), np.intp)
    examples[places] = np.arange(len(numbers))
    return places, examples


def joined(numbers: np.ndarray, texts: pl.Series) -> np.ndarray:
    """A number for each combination of a number and a text."""
    texts = texts.fill_null("")
    levels = texts.unique().sort()
    return numbers * len(levels) + texts.cast(pl.Enum(levels)).to_physical().to_numpy()


def tails(
    log: EventLog, rows: np.ndarray, column: str | None
) -> list[tuple[Step, Step, str | None]]:
    """For each of these events: the step before it, its own, and its value in `column`."""
    steps, is_first = _steps(log), log.first_rows[log.case_of_row[rows]] == rows
    earlier = zip(steps[np.maximum(rows - 1, 0)].rows(), is_first, strict=True)
    before = [(None,) if first else step for step, first in earlier]
    values = log.events[column].gather(rows) if column else [None] * len(rows)
    return list(zip(before, steps[rows].rows(), values, strict=True))


def _steps(log: EventLog) -> pl.DataFrame:
    names = [name for name in (ACTIVITY, log.read_options.lifecycle) if name in log.events.columns]
    return log.events.select(names).cast(pl.String)
