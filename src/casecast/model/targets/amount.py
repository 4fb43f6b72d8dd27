"""An amount that is still to come, of time or of cost: its median, and an 80% interval."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casecast.learners.lightgbm_trees import LightGbm, LightGbmTrees
from casecast.learners.rows import Rows
from casecast.log.walk import Arrays
from casecast.model.targets.blend import best_share, mix
from casecast.model.targets.interval import Interval, fit_interval
from casecast.model.targets.sample import Sample, validate_then_refit
from casecast.storage.parts import stored
from casecast.workers.deadline import Deadline

RECENCY = 4.0  # the log of the latest case's weight over the earliest's


@stored("amount_trees", "by_last_activity trees")
@dataclass(frozen=True)
class AmountTrees:
    """Boosted trees that correct the median for the last activity."""

    by_last_activity: tuple[float, ...]
    trees: LightGbmTrees

    def predict(self, table: np.ndarray, last: np.ndarray) -> np.ndarray:
        return self._medians[last] + self.trees.score(table)

    @cached_property
    def _medians(self) -> np.ndarray:
        return np.array(self.by_last_activity)


@stored("amount", "boosted lstm_share interval can_be_negative look_up")
@dataclass(frozen=True)
class Amount:
    boosted: AmountTrees
    lstm_share: float
    interval: Interval
    can_be_negative: bool
    look_up: tuple[float, ...]  # the baseline: the median by last activity

    def answers(self, table: np.ndarray, last: np.ndarray, lstm: np.ndarray | None) -> Arrays:
        trees = self.boosted.predict(table, last)
        answers = {"trees": trees} | ({} if lstm is None else {"lstm": lstm})
        answers["final"] = _floor(mix(trees, lstm, self.lstm_share), self.can_be_negative)
        answers["last activity"] = self._look_up[last]
        answers["low"], answers["high"] = self.interval.around(answers["final"])
        return {name: _floor(value, self.can_be_negative) for name, value in answers.items()}

    @cached_property
    def _look_up(self) -> np.ndarray:
        return np.array(self.look_up)


def grow_amount_trees(
    sample: Sample, activities: int, learning_rate: float, seed: int, deadline: Deadline
) -> tuple[AmountTrees, np.ndarray]:
    parameters = {
        "objective": "l1",
        "learning_rate": learning_rate,
        "num_leaves": 24,
        "feature_fraction": 0.5,
        "extra_trees": True,
        "max_cat_threshold": 4,  # Large sets of levels are the quickest way to memorise cases.
    }
    learner = LightGbm(round(15 / learning_rate), parameters, 8, 0, round(2 / learning_rate))

    def grow(known: Sample, held_out: Sample | None, rounds: int, until: Deadline) -> AmountTrees:
        medians = _medians(known.events, activities)

        def started(part: Sample) -> Rows:
            return replace(part.rows, start=medians[part.last])

        checked = started(held_out) if held_out else None
        trees = learner.fit(started(known), checked, rounds, seed, until)
        return AmountTrees(tuple(medians.tolist()), trees)

    # Prices and paces change, and the next cases will be most like the latest.
    recency = np.exp(RECENCY * sample.rows.group / max(sample.rows.group.max(), 1))
    recent = replace(sample.rows, weight=sample.rows.weight * recency / recency.mean())
    return validate_then_refit(grow, replace(sample, rows=recent), learner.rounds, deadline)


def assemble_amount(
    sample: Sample,
    grown: tuple[AmountTrees, np.ndarray],
    lstm: np.ndarray | None,
    can_be_negative: bool,
) -> Amount:
    """Blend and calibrate on the validation rows, which neither learner had seen."""
    boosted, trees = grown
    rows = sample.held_out.rows
    share = best_share(trees, lstm, rows, lambda answer: np.abs(answer - rows.target))
    interval = fit_interval(_floor(mix(trees, lstm, share), can_be_negative), rows)
    look_up = _medians(sample.events, len(boosted.by_last_activity))
    return Amount(boosted, share, interval, can_be_negative, tuple(look_up.tolist()))


def _floor(amount: np.ndarray, can_be_negative: bool) -> np.ndarray:
    return amount if can_be_negative else np.maximum(amount, 0)


def _medians(sample: Sample, activities: int) -> np.ndarray:
    target, weight = sample.rows.target, sample.rows.weight
    medians = np.full(activities, _median(target, weight))
    for code in np.unique(sample.last):
        medians[code] = _median(target[sample.last == code], weight[sample.last == code])
    return medians


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
