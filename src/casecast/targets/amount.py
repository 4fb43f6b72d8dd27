"""A number that is still to come, such as cost: its median, and an 80% interval."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from casecast.learners.lightgbm_trees import LightGbm, LightGbmTrees
from casecast.learners.lstm import Head
from casecast.learners.rows import Rows
from casecast.log.walk import Arrays
from casecast.storage.parts import stored
from casecast.targets.blend import best_share, mix
from casecast.targets.interval import Interval, fit_interval
from casecast.targets.sample import Sample, validate_then_refit
from casecast.targets.target import FitContext, Metrics, Prefixes, Target
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import Done, Job

STORED_FIELDS = "boosted lstm_share interval can_be_negative baseline"  # for a subclass's `@stored`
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


@dataclass(frozen=True)
class Amount(Target):
    """A subclass gives its `name`, `title` and `labels`. `name` is its column in the list too."""

    boosted: AmountTrees
    lstm_share: float
    interval: Interval
    can_be_negative: bool
    baseline: tuple[float, ...]  # the median by last activity

    @classmethod
    def head(cls, prefixes: Prefixes) -> Head:
        return Head("amount")

    @classmethod
    def jobs(cls, sample: Sample, context: FitContext) -> dict[str, Job]:
        if context.prefixes.cohort.window_start is None:  # In a window the latest are the quickest.
            sample = _favouring_recent(sample)
        settings = context.fields.activity_codes, context.learning_rate, context.seed
        return {f"{cls.name}/trees": Job(partial(_grow_trees, sample, *settings), effort=1)}

    @classmethod
    def assemble(
        cls, sample: Sample, done: Mapping[str, Done], lstm: np.ndarray | None, context: FitContext
    ) -> Self:
        """Blend and calibrate on the validation rows, which neither learner had seen."""
        boosted, trees = done[f"{cls.name}/trees"].result
        rows, can_be_negative = sample.held_out.rows, cls.may_be_negative(sample, context)
        share = best_share(trees, lstm, rows, lambda answer: np.abs(answer - rows.target))
        interval = fit_interval(_floor(mix(trees, lstm, share), can_be_negative), rows)
        baseline = _medians(sample.events, context.fields.activity_codes)
        return cls(boosted, share, interval, can_be_negative, tuple(baseline.tolist()))

    @classmethod
    def may_be_negative(cls, sample: Sample, context: FitContext) -> bool:
        return bool((sample.rows.target < 0).any())

    def predict(self, readings: Arrays) -> Arrays:
        last, lstm = readings["last"], readings.get(f"lstm/{self.name}")
        trees = self.boosted.predict(readings["table"], last)
        answers = {"trees": trees} | ({} if lstm is None else {"lstm": lstm})
        answers["final"] = _floor(mix(trees, lstm, self.lstm_share), self.can_be_negative)
        answers["last activity"] = self._baseline[last]
        answers["low"], answers["high"] = self.interval.around(answers["final"])
        return {name: _floor(value, self.can_be_negative) for name, value in answers.items()}

    def columns(self, answers: Arrays, facts: Arrays) -> Arrays:
        ends = {f"{self.name}_{end}": answers[end] for end in ("low", "high")}
        return {self.name: answers["final"]} | ends

    def metrics(self, truth: np.ndarray, answers: Arrays, facts: Arrays) -> dict[str, Metrics]:
        low, high = answers["low"], answers["high"]
        figures: dict[str, Metrics] = {
            learner: {"mae": float(np.mean(np.abs(answer - truth)))}
            for learner, answer in answers.items()
            if learner not in ("low", "high")
        }
        covered = (low <= truth + 1e-9) & (truth - 1e-9 <= high)
        figures["final"] |= {"coverage": float(covered.mean()), "width": float(np.mean(high - low))}
        return figures

    @cached_property
    def _baseline(self) -> np.ndarray:
        return np.array(self.baseline)


def _grow_trees(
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

    return validate_then_refit(grow, sample, learner.rounds, deadline)


def _favouring_recent(sample: Sample) -> Sample:
    """Prices change, and the next cases will be most like the latest."""
    recency = np.exp(RECENCY * sample.rows.group / max(sample.rows.group.max(), 1))
    recent = replace(sample.rows, weight=sample.rows.weight * recency / recency.mean())
    return replace(sample, rows=recent)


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
