"""The fitted learners: from a log's moments to forecasts."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self, cast

import numpy as np

from casecast.cohort.moments import event_moments
from casecast.evaluation.alarms import Alarms
from casecast.log.event_log import EventLog
from casecast.log.walk import Arrays, Moments, cuts_between_cases, take, walk
from casecast.model.tracker import Tracker
from casecast.storage.parts import stored
from casecast.targets.outcome import Outcome
from casecast.targets.target import Target
from casecast.workers.threads import thread_pool

CHUNK = 80_000  # events and moments that are scored at a time


@stored("predictor", "tracker targets seconds alarms threshold")
@dataclass(frozen=True)
class Predictor:
    tracker: Tracker
    targets: dict[str, Target]  # by name
    seconds: dict[str, float]  # that each learner took to fit, by `target/learner`
    alarms: Alarms
    threshold: float | None = None  # of alarms

    @property
    def outcome(self) -> Outcome | None:
        return cast(Outcome | None, self.targets.get(Outcome.name))

    @property
    def outcome_alone(self) -> Self:
        return replace(self, targets={Outcome.name: self.targets[Outcome.name]})

    def forecast(self, readings: Arrays) -> Arrays:
        """The tracker's facts, and every learner's answers under `target/learner`."""
        forecast = {
            name: array
            for name, array in readings.items()
            if name != "table" and not name.startswith("lstm/")
        }
        for name, target in self.targets.items():
            forecast |= {
                f"{name}/{learner}": it for learner, it in target.predict(readings).items()
            }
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
