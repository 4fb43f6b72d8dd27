"""The fitted learners: from a log's moments to forecasts."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from casecast.cohort.moments import event_moments
from casecast.evaluation.alarms import Alarms
from casecast.log.event_log import EventLog
from casecast.log.walk import Arrays, Moments, cuts_between_cases, take, walk
from casecast.model.reasons.usual import Usual
from casecast.model.targets.amount import Amount
from casecast.model.targets.next_activity import NextActivity
from casecast.model.targets.outcome import Outcome
from casecast.model.targets.silences import Silences
from casecast.model.tracker import Tracker
from casecast.rules.rule import UNDECIDED
from casecast.storage.parts import stored
from casecast.workers.threads import thread_pool

CHUNK = 80_000  # events and moments that are scored at a time


@stored(
    "predictor", "tracker classes outcome time cost next seconds usual silences alarms threshold"
)
@dataclass(frozen=True)
class Predictor:
    tracker: Tracker
    classes: tuple[str, ...]  # of the next activity
    outcome: Outcome | None
    time: Amount | None
    cost: Amount | None
    next: NextActivity | None
    seconds: dict[str, float]  # that each learner took to fit, by `target/learner`
    usual: Usual | None
    silences: Silences | None  # where the rule has a deadline
    alarms: Alarms
    threshold: float | None = None  # of alarms

    @property
    def outcome_alone(self) -> Self:
        return replace(self, time=None, cost=None, next=None)

    def forecast(self, readings: Arrays) -> Arrays:
        """The tracker's facts, and every learner's answers under `target/learner`.

        The outcome is NaN where it is decided.
        """
        table, last = readings["table"], readings["last"]
        forecast = {
            name: array
            for name, array in readings.items()
            if name != "table" and not name.startswith("lstm/")
        }
        for name, target in (("time", self.time), ("cost", self.cost), ("next", self.next)):
            if target:
                answers = target.answers(table, last, readings.get(f"lstm/{name}"))
                forecast |= {f"{name}/{learner}": answer for learner, answer in answers.items()}
        if self.outcome:
            running = readings["verdict"] == UNDECIDED
            lstm = readings["lstm/outcome"][running] if "lstm/outcome" in readings else None
            answers = self.outcome.answers(table[running], last[running], lstm)
            chances = np.full((len(answers), len(last)), np.nan)
            chances[:, running] = list(answers.values())
            forecast |= {f"outcome/{it}": row for it, row in zip(answers, chances, strict=True)}
            if self.silences:
                forecast["outcome/final"] = self.silences.bounded(
                    forecast["outcome/final"], readings
                )
        return forecast

    def smooth(self, before: np.ndarray, probability: np.ndarray) -> np.ndarray:
        """`before` is the smoothed probability at the event before a case's latest, or NaN."""
        return probability + self.alarms.smoothing * np.nan_to_num(before - probability)

    def smooth_events(self, log: EventLog, probability: np.ndarray, smoothed: np.ndarray) -> None:
        """Smooth each event's probability in place.

        `smoothed` carries each case's last two results, NaN at first, from call to call.
        """
        cases, rows = np.arange(log.case_count), log.first_rows
        while len(rows):
            smoothed[cases, 0] = smoothed[cases, 1]
            probability[rows] = self.smooth(smoothed[cases, 0], probability[rows])
            smoothed[cases, 1] = probability[rows]
            goes_on = rows + 1 < log.offsets[cases + 1]
            cases, rows = cases[goes_on], rows[goes_on] + 1

    def forecast_log(self, log: EventLog, moments: Moments) -> Arrays:
        """The forecasts, smoothed, at moments that stand in the order of their rows."""
        forecast = self._in_chunks(log, moments)
        if self.alarms.smoothing and self.outcome:
            scores = self.outcome_alone._in_chunks(log, event_moments(log))["outcome/final"]
            self.smooth_events(log, scores, np.full((log.case_count, 2), np.nan))
            before = np.roll(scores, 1)
            before[log.first_rows] = np.nan
            forecast["outcome/final"] = self.smooth(before[moments.row], forecast["outcome/final"])
        return forecast

    def _in_chunks(self, log: EventLog, moments: Moments) -> Arrays:
        events = self.tracker.encode(log)
        first_moments = np.searchsorted(moments.row, log.offsets)
        cuts = cuts_between_cases(np.diff(log.offsets + first_moments), CHUNK)

        def score(cases: tuple[int, int]) -> Arrays:
            offsets = log.offsets[cases[0] : cases[1] + 1]
            asked = slice(*first_moments[list(cases)])
            own = Moments(moments.row[asked] - offsets[0], moments.time[asked])
            chunk = take(events, slice(offsets[0], offsets[-1]))
            readings, _ = walk(self.tracker, chunk, offsets - offsets[0], own, self.tracker.read)
            return self.forecast(readings)

        with thread_pool() as pool:
            parts = list(pool.map(score, pairwise(cuts)))
        return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
