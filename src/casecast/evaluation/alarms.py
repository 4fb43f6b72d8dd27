"""When to raise a case's one alarm: choosing the threshold, and what it achieves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from casecast.errors import InputError
from casecast.storage.parts import stored

NO_ALARM = 1.0  # as a threshold: a running case's probability is always below it


@stored("alarms", "outcome_cost action_cost false_alarm_cost effectiveness capacity smoothing")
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
        if not all(cost is None or 0 <= cost <= 1e15 for cost in costs):
            raise InputError("The costs of alarms must be numbers from 0 to 1e15.")
        if not 0 < self.effectiveness <= 1:
            raise InputError(f"--effectiveness is above 0 and up to 1, not {self.effectiveness}.")
        if not 0 <= self.smoothing < 1:
            raise InputError(f"--smoothing is from 0 to below 1, not {self.smoothing}.")
        if self.capacity is not None and not 1 <= self.capacity <= 10**9:
            raise InputError(f"--capacity is from 1 to 1e9 cases a day, not {self.capacity}.")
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
    in_time: np.ndarray  # the highest while a deadline still left time to act
    truth: np.ndarray
    a_day: np.ndarray  # how many of each day's new cases it stands for

    def __getitem__(self, chosen: slice) -> Self:
        a_day = self.a_day[chosen] * self.a_day.sum() / self.a_day[chosen].sum()
        return type(self)(self.score[chosen], self.in_time[chosen], self.truth[chosen], a_day)


@stored(
    "alarm_quality",
    "aim threshold cases alarms alarms_a_day precision recall saving_a_case best_threshold",
)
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
    savings = alarms.savings(peaks.truth)
    # Every late case nears certainty at its deadline, which would reward alarms at the last minute.
    counted = np.where(peaks.truth & (savings is None), peaks.in_time, peaks.score)
    scores = np.unique(np.concatenate([[0], peaks.score, counted.clip(0)]))
    candidates = np.append((scores[:-1] + scores[1:]) / 2, NO_ALARM)[::-1]

    def daily(score: np.ndarray, amount: np.ndarray | int = 1) -> np.ndarray:
        """For each candidate, the sum a day over the cases that reach it."""
        order = np.argsort(-score)
        sums = np.append(0, np.cumsum((amount * peaks.a_day)[order]))
        return sums[np.searchsorted(-score[order], -candidates, "right")]

    if savings is not None:
        merit = daily(counted, savings)
    else:  # The hits beyond chance. A capacity is filled only as far as they grow.
        share = daily(counted) / peaks.a_day.sum()
        merit = daily(counted, peaks.truth) - share * (peaks.truth @ peaks.a_day)
        if not alarms.capacity:
            merit /= np.sqrt(share * (1 - share) + 1e-9)  # which makes it the MCC
    if alarms.capacity:
        merit = np.where(daily(peaks.score) <= alarms.capacity + 1e-9, merit, -np.inf)
    return float(candidates[np.argmax(merit)])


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
