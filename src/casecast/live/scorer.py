"""The model's step and its answers, going on from the states that cases were left in."""

from typing import NamedTuple

import numpy as np

from casecast.cohort.moments import event_moments
from casecast.cohort.silences import Silences
from casecast.log.event_log import ACTIVITY, EventLog
from casecast.log.walk import Arrays, Moments, walk
from casecast.model.answers import answers, frozen_at_close
from casecast.model.model import Model
from casecast.model.tracker import part
from casecast.rules.rule import SATISFIED, UNDECIDED


class Scores(NamedTuple):
    """At some moments: the answers, and two facts that the monitor acts on."""

    columns: Arrays
    closes: np.ndarray  # The model's `closed` rule holds.
    lapsed: np.ndarray  # A passing deadline, and not an event, has made the rule true.


class Scorer:
    """A `Step`: the model's tracker, and the little that only a live case needs."""

    def __init__(self, model: Model, within: float | None = None) -> None:
        self.model, self.predictor, self.within = model, model.predictor, within
        self.tracker = model.predictor.tracker
        self.smooths = bool(self.predictor.alarms.smoothing and self.predictor.outcome)
        self._step_columns = [ACTIVITY, *filter(None, [model.read_options.lifecycle])]

    def start(self, cases: int) -> Arrays:
        return self.tracker.start(cases) | {
            "lapsed": np.zeros(cases, bool),
            "sequence": np.full(cases, np.nan),
            "value": np.full(cases, None),  # at the last event, of the column that tells dormancy
            # These two have a column for the event before the last, and one for the last.
            "smoothed": np.full((cases, 2), np.nan),
            "steps": np.full((cases, 2, len(self._step_columns)), None),
        }

    def advance(self, state: Arrays, events: Arrays) -> None:
        state["lapsed"] |= self._lapses(state, events["features/time"])
        state["steps"][:, 0] = state["steps"][:, 1]
        state["steps"][:, 1], state["value"][:] = events["step"], events["value"]
        self.tracker.advance(state, events)

    def follow(self, log: EventLog, state: Arrays) -> tuple[Scores, Arrays]:
        """The scores at each event of the log, and each case's state after its last."""
        readings, state = self._walk(log, state, event_moments(log))
        forecast = self.predictor.forecast(readings, self.within)
        if self.smooths:
            self.predictor.smooth_events(log, forecast["outcome/final"], state["smoothed"])
        forecast = frozen_at_close(forecast, log, self.model.closing)
        columns = answers(forecast, self.predictor, forecast["closed"])
        return Scores(columns, forecast["closes"], forecast["lapsed"]), state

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
        forecast = self.predictor.forecast(self.tracker.read(state, times), self.within)
        if self.smooths:
            before = state["smoothed"][:, 0]
            forecast["outcome/final"] = self.predictor.smooth(before, forecast["outcome/final"])
        dormancy = _look_up(self.model.closing.dormancy, state["steps"], state["value"])
        dormant = times - state["features/time"] >= dormancy
        lapsed = (state["lapsed"] | self._lapses(state, times)) & ~dormant
        return Scores(
            answers(forecast, self.predictor, closed, dormant), forecast["closes"], lapsed
        )

    def silence(self, steps: np.ndarray) -> np.ndarray:
        """The silence after which each case counts as ended, from its last two steps."""
        endings = self.model.closing.endings
        return _look_up(
            endings.silences if endings else Silences(), steps, np.full(len(steps), None)
        )

    def _walk(self, log: EventLog, state: Arrays, moments: Moments) -> tuple[Arrays, Arrays]:
        steps = [log.events.get_column(name).to_list() for name in self._step_columns]
        column = self.model.closing.dormancy.column
        values = log.events.get_column(column).to_list() if column else [None] * len(log)
        own = {"step": np.array(steps, object).T, "value": np.array(values, object)}
        events = self.tracker.encode(log) | own
        return walk(self, events, log.offsets, moments, self._read, state)

    def _read(self, state: Arrays, now: np.ndarray) -> Arrays:
        return self.tracker.read(state, now) | {"lapsed": state["lapsed"]}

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


def _look_up(silences: Silences, steps: np.ndarray, values: np.ndarray) -> np.ndarray:
    tails = zip(steps.tolist(), values.tolist(), strict=True)
    return np.array([silences.at(before, last, value) for (before, last), value in tails], np.int64)
