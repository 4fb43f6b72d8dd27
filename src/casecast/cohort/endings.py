"""Telling ended cases from open ones, by how long cases wait after their last two activities."""

import json
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from casecast.cohort.waits import NEVER, Waits
from casecast.log.event_log import ACTIVITY, EventLog

MIN_SEEN = 10  # events; a rarer pair of activities is judged by its last one
MAX_UNSURE = 0.15  # expected mistakes for each open case, above which the user is asked
JOIN = "\x1f"


@dataclass(frozen=True)
class Endings:
    """The microseconds of silence after which a case counts as ended, by how it stopped.

    A step is an activity with its lifecycle transition. `after_pair` holds the exceptions to
    `after_step`, and a case that is in neither never counts as ended.
    """

    after_step: dict[str, int]
    after_pair: dict[str, int]
    explanation: str
    doubt: str | None = None

    def silence(self, log: EventLog) -> np.ndarray:
        """For each case, the silence from which it counts as ended; `NEVER` if none does."""
        last = log.last_rows
        steps = _steps(log, np.concatenate([last, np.maximum(last - 1, log.first_rows)])).to_list()
        count = len(last)
        return np.array(
            [
                self.after_pair.get(_pair(before, step, length), self.after_step.get(step, NEVER))
                for step, before, length in zip(
                    steps[:count], steps[count:], log.lengths.tolist(), strict=True
                )
            ],
            dtype=np.int64,
        )

    def ended(self, log: EventLog, now: int) -> np.ndarray:
        return np.maximum(now - log.times[log.last_rows], 0) >= self.silence(log)


def fit_endings(log: EventLog, closed: np.ndarray | None = None) -> Endings:
    """Learn how cases end: from their silences, or from the cases marked as `closed`."""
    if not len(log):
        return Endings({}, {}, "The log has no events.")
    steps = _steps(log, np.arange(len(log)))
    names = steps.unique(maintain_order=True).to_list()
    step = steps.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
    before = np.roll(step, 1)
    before[log.first_rows] = len(names)
    pair = step * (len(names) + 1) + before
    waits = Waits.of(log, closed)

    after_step, after_pair = {}, {}
    mistakes = np.zeros(len(log))
    for rows in _groups(step, log.last_rows):
        verdict = waits.judge(rows)
        after_step[names[step[rows[0]]]] = verdict.silence
        mistakes[rows] = verdict.mistakes
    for rows in _groups(pair, np.flatnonzero(np.isin(step, step[log.last_rows]))):
        verdict, row = waits.judge(rows), rows[0]
        name = names[step[row]]
        if len(rows) >= MIN_SEEN or verdict.silence < after_step[name]:
            mistakes[rows] = verdict.mistakes
            if verdict.silence != after_step[name]:
                first = before[row] == len(names)
                key = _pair(name if first else names[before[row]], name, 1 if first else 2)
                after_pair[key] = verdict.silence

    endings = Endings({k: v for k, v in after_step.items() if v != NEVER}, after_pair, "")
    ended = endings.ended(log, int(log.times.max()))
    doubt = _doubt(log, ended, mistakes[log.last_rows]) if closed is None else None
    return replace(endings, explanation=_explanation(log, ended, closed is not None), doubt=doubt)


def _steps(log: EventLog, rows: np.ndarray) -> pl.Series:
    activities = log.events[ACTIVITY].gather(rows)
    if log.reading.lifecycle not in log.events.columns:
        return activities
    transitions = log.events[log.reading.lifecycle].gather(rows)
    return activities + JOIN + transitions.cast(pl.String).fill_null("")


def _pair(before: str, step: str, length: int) -> str:
    return f"{before if length > 1 else ''}{JOIN}{step}"


def _groups(keys: np.ndarray, wanted_rows: np.ndarray) -> list[np.ndarray]:
    """The rows of each key that occurs in `wanted_rows`."""
    rows = np.flatnonzero(np.isin(keys, keys[wanted_rows]))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(keys[rows])) + 1)


def _explanation(log: EventLog, ended: np.ndarray, told: bool) -> str:
    return ""


def _doubt(log: EventLog, ended: np.ndarray, mistakes: np.ndarray) -> str | None:
    return None
