"""When to raise a case's one alarm: choosing the threshold, and what it achieves."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from casecast.errors import InputError

NO_ALARM = 1.0  # as a threshold: a running case's probability is always below it


@dataclass(frozen=True)
class Alarms:
    """What the threshold is chosen for: the least cost, a daily capacity, or else the best MCC.

    An alarm costs `action_cost`, and `false_alarm_cost` more if the outcome is false. It prevents
    `effectiveness` of `outcome_cost`. `smoothing` is the weight of a case's earlier scores.
    """

    outcome_cost: float | None = None
    action_cost: float | None = None
    false_alarm_cost: float = 0.0
    effectiveness: float = 1.0
    capacity: int | None = None
    smoothing: float = 0.0

    def __post_init__(self) -> None:
        costs = (self.outcome_cost, self.action_cost, self.false_alarm_cost)
        if not all(cost is None or 0 <= cost < math.inf for cost in costs):
            raise InputError("The costs of alarms must be numbers from 0 up.")
        if not 0 < self.effectiveness <= 1:
            raise InputError(f"--effectiveness is above 0 and up to 1, not {self.effectiveness}.")
        if not 0 <= self.smoothing < 1:
            raise InputError(f"--smoothing is from 0 to below 1, not {self.smoothing}.")
        if self.capacity is not None and self.capacity < 1:
            raise InputError(f"--capacity is at least one case a day, not {self.capacity}.")
        if (*costs, self.effectiveness) != (None, None, 0, 1) and (
            not self.outcome_cost or self.action_cost is None
        ):
            raise InputError(
                "To weigh costs, give both --outcome-cost, above 0, and --action-cost."
            )

    @property
    def aim(self) -> str:
        aims = ["the least cost"] if self.outcome_cost else []
        aims += [f"at most {self.capacity:,} new alarms a day"] if self.capacity else []
        return " with ".join(aims) or "the best MCC over cases"

    def savings(self, truth: np.ndarray) -> np.ndarray | None:
        """What an alarm saves, against no alarm, for each outcome."""
        if not self.outcome_cost or self.action_cost is None:
            return None
        prevented = self.effectiveness * self.outcome_cost
        return np.where(truth, prevented, -self.false_alarm_cost) - self.action_cost

    def untested_threshold(self) -> float:
        """Without validation cases: the probability at which an alarm pays."""
        savings = self.savings(np.array([False, True]))
        return 0.5 if savings is None else min(NO_ALARM, float(-savings[0] / np.diff(savings)[0]))


@dataclass(frozen=True, eq=False)
class Peaks:
    """For each case, in the order of their starts: its highest score while it was undecided."""

    score: np.ndarray
    truth: np.ndarray
    a_day: np.ndarray  # how many of each day's new cases it stands for

    def __getitem__(self, chosen: slice) -> Self:
        a_day = self.a_day[chosen] * self.a_day.sum() / self.a_day[chosen].sum()
        return type(self)(self.score[chosen], self.truth[chosen], a_day)


@dataclass(frozen=True)
class AlarmQuality:
    aim: str
    threshold: float  # that the figures are for, chosen without these cases
    cases: int
    alarms: int
    alarms_a_day: float
    precision: float | None
    recall: float | None
    saving_a_case: float | None  # simulated, since the effectiveness is assumed
    best_threshold: float  # on all the cases


def choose_threshold(peaks: Peaks, alarms: Alarms) -> float:
    order = np.argsort(-peaks.score, kind="stable")
    score, truth, a_day = peaks.score[order], peaks.truth[order], peaks.a_day[order]
    # Each candidate raises the first `raised` alarms, and lies midway to the next score.
    raised = np.append(0, np.flatnonzero(np.diff(score, append=-1)) + 1)

    def daily(amount: np.ndarray | int) -> np.ndarray:
        return np.append(0, np.cumsum(amount * a_day))[raised]

    load = daily(1)
    if (savings := alarms.savings(truth)) is not None:
        merit = daily(savings)
    elif alarms.capacity:
        merit = load
    else:
        hits, share = daily(truth), load / load[-1]
        merit = (hits - share * hits[-1]) / np.sqrt(share * (1 - share) + 1e-12)
    if alarms.capacity:
        merit = np.where(load <= alarms.capacity + 1e-9, merit, -np.inf)
    best = raised[np.argmax(merit)]
    return float(np.append(score, 0)[best - 1 : best + 1].mean()) if best else NO_ALARM


def alarm_quality(peaks: Peaks, alarms: Alarms, threshold: float | None) -> AlarmQuality:
    """Without a threshold, one is chosen on the earlier half and measured on the later."""
    measured = peaks
    if threshold is None:
        half = len(peaks.score) // 2
        threshold, measured = choose_threshold(peaks[:half], alarms), peaks[half:]
    raised, truth = measured.score >= threshold, measured.truth
    savings = alarms.savings(truth)
    return AlarmQuality(
        alarms.aim,
        threshold,
        cases=len(truth),
        alarms=int(raised.sum()),
        alarms_a_day=float(raised @ measured.a_day),
        precision=float(truth[raised].mean()) if raised.any() else None,
        recall=float(raised[truth].mean()) if truth.any() else None,
        saving_a_case=None
        if savings is None
        else float(np.average(savings * raised, weights=measured.a_day)),
        best_threshold=choose_threshold(peaks, alarms),
    )
