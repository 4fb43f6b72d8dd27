"""The fitted learners: from a log's moments to forecasts."""

from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import pairwise
from typing import Self, cast

import numpy as np

from casecast.cohort.moments import event_moments
from casecast.errors import InputError
from casecast.evaluation.alarms import Alarms
from casecast.log.event_log import DAY, EventLog
from casecast.log.walk import Arrays, Moments, cuts_between_cases, take, walk
from casecast.log.wording import span
from casecast.model.tracker import Tracker
from casecast.rules.spans import parse_span
from casecast.storage.parts import stored
from casecast.targets.outcome import Outcome
from casecast.targets.target import Target
from casecast.targets.time_left import TimeLeft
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
    def time_left(self) -> TimeLeft | None:
        target = self.targets.get(TimeLeft.name)
        return target if isinstance(target, TimeLeft) else None

    @property
    def outcome_alone(self) -> Self:
        """With only the targets that have a say in the outcome's chance."""
        names = [Outcome.name]
        if self.time_left and self.time_left.tie.is_exact:
            names.append(TimeLeft.name)
        return replace(self, targets={name: self.targets[name] for name in names})

    def forecast(self, readings: Arrays, within: float | None = None) -> Arrays:
        """The tracker's facts, and every learner's answers under `target/learner`.

        `within` is a number of days, for the chances of ending and of the outcome in that time.
        """
        if within is not None:
            readings = readings | {"within": np.full(len(readings["last"]), within)}
        forecast = {
            name: array
            for name, array in readings.items()
            if name != "table" and not name.startswith("lstm/")
        }
        for name, target in self.targets.items():
            forecast |= {
                f"{name}/{learner}": it for learner, it in target.predict(readings).items()
            }
        return self.settle(forecast)

    def days_within(self, within: str | timedelta | None) -> float | None:
        """The days of a user's `within`, such as "7d"."""
        if within is None:
            return None
        if not self.time_left:
            raise InputError(
                "--within needs the distribution of the time left, which this model lacks. "
                "Train it again."
            )
        return parse_span(within, "--within") / DAY

    def titles(self, within: str | timedelta | None = None) -> dict[str, str]:
        """What people call the targets, and the columns of `within`."""
        titles = {name: target.title for name, target in self.targets.items()}
        if days := self.days_within(within):
            titles["ends_within"] = f"Ends within {span(days)}"
            titles["probability_within"] = f"Outcome within {span(days)}"
        return titles

    def settle(self, forecast: Arrays) -> Arrays:
        """The forecast with its final answers made anew from the learners'."""
        for target in self.targets.values():
            forecast = forecast | target.settle(forecast)
        if (before := forecast.get("smoothed before")) is not None:
            forecast["outcome/final"] = self.smooth(before, forecast["outcome/final"])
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

    def forecast_log(self, log: EventLog, moments: Moments, within: float | None = None) -> Arrays:
        """The forecasts, smoothed, at moments that stand in the order of their rows."""
        forecast = self._in_chunks(log, moments, within)
        if self.alarms.smoothing and self.outcome:
            scores = self.outcome_alone._in_chunks(log, event_moments(log))["outcome/final"]
            self.smooth_events(log, scores, np.full((log.case_count, 2), np.nan))
            before = np.roll(scores, 1)
            before[log.first_rows] = np.nan
            forecast = self.settle(forecast | {"smoothed before": before[moments.row]})
        return forecast

    def _in_chunks(self, log: EventLog, moments: Moments, within: float | None = None) -> Arrays:
        events = self.tracker.encode(log)
        first_moments = np.searchsorted(moments.row, log.offsets)
        cuts = cuts_between_cases(np.diff(log.offsets + first_moments), CHUNK)

        def score(cases: tuple[int, int]) -> Arrays:
            offsets = log.offsets[cases[0] : cases[1] + 1]
            asked = slice(*first_moments[list(cases)])
            own = Moments(moments.row[asked] - offsets[0], moments.time[asked])
            chunk = take(events, slice(offsets[0], offsets[-1]))
            readings, _ = walk(self.tracker, chunk, offsets - offsets[0], own, self.tracker.read)
            return self.forecast(readings, within)

        with thread_pool() as pool:
            parts = list(pool.map(score, pairwise(cuts)))
        return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
