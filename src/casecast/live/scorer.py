"""The model's step and its answers, going on from the states that cases were left in."""

from typing import NamedTuple

import numpy as np
import polars as pl

from casecast.cohort.moments import event_moments
from casecast.log.event_log import ACTIVITY, CASE, EventLog
from casecast.log.walk import Arrays, Moments, walk
from casecast.model.answers import answers, frozen_at_close
from casecast.model.model import Model
from casecast.model.tracker import part
from casecast.rules.rule import NEVER, SATISFIED, UNDECIDED


class Scores(NamedTuple):
    """At some moments: the answers, and two facts that the monitor acts on."""

    columns: Arrays
    closes: np.ndarray  # The model's `closed` rule holds.
    lapsed: np.ndarray  # A passing deadline, and not an event, has made the rule true.


class Scorer:
    """A `Step`: the model's tracker, and the little that only a live case needs."""

    def __init__(self, model: Model) -> None:
        self.model, self.predictor = model, model.predictor
        self.tracker = model.predictor.tracker
        self.smooths = bool(self.predictor.alarms.smoothing and self.predictor.outcome)
        self._step_columns = [ACTIVITY, *filter(None, [model.read_options.lifecycle])]

    def start(self, cases: int) -> Arrays:
        return self.tracker.start(cases) | {
            "lapsed": np.zeros(cases, bool),
            "sequence": np.full(cases, np.nan),
            # These two have a column for the event before the last, and one for the last.
            "smoothed": np.full((cases, 2), np.nan),
            "steps": np.full((cases, 2, len(self._step_columns)), None),
        }

    def advance(self, state: Arrays, events: Arrays) -> None:
        state["lapsed"] |= self._lapses(state, events["features/time"])
        state["steps"][:, 0] = state["steps"][:, 1]
        state["steps"][:, 1] = events["step"]
        self.tracker.advance(state, events)

    def follow(self, log: EventLog, state: Arrays) -> tuple[Scores, Arrays]:
        """The scores at each event of the log, and each case's state after its last."""
        readings, state = self._walk(log, state, event_moments(log))
        forecast = self.predictor.forecast(readings)
        if self.smooths:
            self.predictor.smooth_events(log, forecast["outcome/final"], state["smoothed"])
        forecast = frozen_at_close(forecast, log, self.model.closing)
        return self._scores(forecast, forecast["closed"], forecast["lapsed"]), state

    def last_answer(self, log: EventLog, closed: bool) -> Arrays:
        """The answer for one case that is over, as of the event that ended it."""
        counted = self.model.closing.trim(log)
        columns = self.score(self.states(counted), int(counted.times[-1]), closed).columns
        return columns | {"events": log.lengths, "time": log.times[-1:]}

    def states(self, log: EventLog) -> Arrays:
        """The states after whole cases."""
        start = self.start(log.case_count)
        if self.smooths:
            return self.follow(log, start)[1]
        return self._walk(log, start, Moments(log.last_rows[:0], log.times[:0]))[1]

    def score(self, state: Arrays, now: int, closed: bool = False) -> Scores:
        """As of `now`; a case with an event that is dated later, as of that."""
        times = np.maximum(state["features/time"], now)
        forecast = self.predictor.forecast(self.tracker.read(state, times))
        if self.smooths:
            before = state["smoothed"][:, 0]
            forecast["outcome/final"] = self.predictor.smooth(before, forecast["outcome/final"])
        return self._scores(forecast, closed, state["lapsed"] | self._lapses(state, times))

    def silence(self, steps: np.ndarray, events: np.ndarray) -> np.ndarray:
        """The silence after which each case counts as ended, from its last two steps."""
        endings = self.model.closing.endings
        if endings is None:
            return np.full(len(steps), NEVER)
        known = np.column_stack([events > 1, events > 0])
        columns = dict(zip(self._step_columns, steps[known].T.tolist(), strict=True))
        tails = pl.DataFrame({CASE: np.nonzero(known)[0], **columns})
        return endings.silence(EventLog(tails, self.model.read_options))

    def _walk(self, log: EventLog, state: Arrays, moments: Moments) -> tuple[Arrays, Arrays]:
        steps = [log.events.get_column(name).to_list() for name in self._step_columns]
        events = self.tracker.encode(log) | {"step": np.array(steps, object).T}
        return walk(self, events, log.offsets, moments, self._read, state)

    def _read(self, state: Arrays, now: np.ndarray) -> Arrays:
        return self.tracker.read(state, now) | {"lapsed": state["lapsed"]}

    def _scores(self, forecast: Arrays, closed: np.ndarray | bool, lapsed: np.ndarray) -> Scores:
        return Scores(answers(forecast, self.predictor, closed), forecast["closes"], lapsed)

    def _lapses(self, state: Arrays, now: np.ndarray) -> np.ndarray | bool:
        """Whether the rule has become true in the wait from a case's last event until `now`."""
        rule = self.tracker.rule
        if not (rule and rule.has_deadline):
            return False
        ruled = part("rule", state)
        lapses = (rule.verdict(ruled, now) == SATISFIED) & (state["features/events"] > 0)
        if lapses.any():
            lapses &= rule.verdict(ruled, state["features/time"]) == UNDECIDED
        return lapses
