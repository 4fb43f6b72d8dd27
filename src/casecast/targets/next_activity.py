"""The next activity, or the end of the case."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import polars as pl

from casecast.learners.lightgbm_trees import LightGbm, LightGbmTrees
from casecast.learners.lstm import Head
from casecast.learners.rows import Rows
from casecast.log.event_log import ACTIVITY, EventLog
from casecast.log.walk import Arrays
from casecast.storage.parts import stored
from casecast.targets.blend import best_share, mix
from casecast.targets.sample import Sample, validate_then_refit
from casecast.targets.target import FitContext, Labels, Metrics, Prefixes, Target
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import Done, Job

END = "(end)"
UNKNOWN = -1  # the class of an activity that training did not see
MOST_CLASSES = 1000
CANDIDATES = 5


@stored("successors", "classes log_shares")
@dataclass(frozen=True)
class Successors:
    """For each last activity, the classes that most often follow it, and their log shares.

    A share more than there are classes stands for all the rest.
    """

    classes: tuple[tuple[int, ...], ...]
    log_shares: tuple[tuple[float, ...], ...]

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.classes), np.array(self.log_shares)

    def ranked(self, sample: Sample) -> Rows:
        """The rows with the true class's place among the candidates as their target."""
        classes, log_shares = self.arrays
        match = classes[sample.last] == sample.rows.target[:, None]
        place = np.where(match.any(axis=1), match.argmax(axis=1), classes.shape[1])
        return replace(sample.rows, target=place, start=log_shares[sample.last])


@stored("next_trees", "successors trees class_count")
@dataclass(frozen=True)
class NextTrees:
    """Trees that choose among the usual successors, so that their cost is not by the activity."""

    successors: Successors
    trees: LightGbmTrees
    class_count: int

    def predict(self, table: np.ndarray, last: np.ndarray) -> np.ndarray:
        classes, log_shares = self.successors.arrays
        start = log_shares[last]
        scores = start + self.trees.score(table).reshape(start.shape)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))  # SciPy's is slow on one row.
        chances = odds / odds.sum(axis=1, keepdims=True)
        by_class = np.zeros((len(last), self.class_count), np.float32)
        by_class[np.arange(len(last))[:, None], classes[last]] = chances[:, :-1]
        return by_class


@stored("target/next_activity", "classes boosted lstm_share")
@dataclass(frozen=True)
class NextActivity(Target):
    name = "next_activity"
    title = "Next activity"

    classes: tuple[str, ...]
    boosted: NextTrees
    lstm_share: float

    @classmethod
    def labels(cls, prefixes: Prefixes) -> Labels:
        value, weight = _following(prefixes, _classes(prefixes.cohort.log))
        return Labels(value, weight * (value != UNKNOWN))

    def test_labels(self, prefixes: Prefixes) -> Labels:
        return _following(prefixes, self.classes)

    @classmethod
    def head(cls, prefixes: Prefixes) -> Head:
        return Head("classes", importance=4, classes=len(_classes(prefixes.cohort.log)))

    @classmethod
    def jobs(cls, sample: Sample, context: FitContext) -> dict[str, Job]:
        sizes = context.fields.activity_codes, len(_classes(context.prefixes.cohort.log))
        grow = partial(_grow_trees, sample, *sizes, context.learning_rate, context.seed)
        return {f"{cls.name}/trees": Job(grow, effort=1.5)}

    @classmethod
    def assemble(
        cls, sample: Sample, done: Mapping[str, Done], lstm: np.ndarray | None, context: FitContext
    ) -> Self:
        boosted, trees = done[f"{cls.name}/trees"].result
        rows = sample.held_out.rows

        def brier(chances: np.ndarray) -> np.ndarray:
            of_truth = chances[np.arange(len(rows)), rows.target]
            return np.square(chances).sum(axis=1) - 2 * of_truth + 1

        return cls(
            _classes(context.prefixes.cohort.log), boosted, best_share(trees, lstm, rows, brier)
        )

    def predict(self, readings: Arrays) -> Arrays:
        last, lstm = readings["last"], readings.get(f"lstm/{self.name}")
        trees = self.boosted.predict(readings["table"], last)
        chances = {"trees": trees} | ({} if lstm is None else {"lstm": lstm})
        chances["final"] = mix(trees, lstm, self.lstm_share)
        return {name: chance.argmax(axis=1) for name, chance in chances.items()} | {
            "last activity": self.boosted.successors.arrays[0][last, 0]
        }

    def columns(self, answers: Arrays, facts: Arrays) -> Arrays:
        return {self.name: np.array(self.classes, object)[answers["final"]]}

    def metrics(self, truth: np.ndarray, answers: Arrays, facts: Arrays) -> dict[str, Metrics]:
        return {name: {"accuracy": float(np.mean(it == truth))} for name, it in answers.items()}


def _classes(log: EventLog) -> tuple[str, ...]:
    """The end, then the activities, the commonest first."""
    counts = log.events.group_by(ACTIVITY).len().sort("len", ACTIVITY, descending=[True, False])
    return (END, *counts[ACTIVITY].head(MOST_CLASSES))


def _following(prefixes: Prefixes, classes: tuple[str, ...]) -> Labels:
    log, row, case = prefixes.cohort.log, prefixes.moments.row, prefixes.case
    codes = log.events[ACTIVITY].cast(pl.Enum(classes[1:]), strict=False).to_physical()
    following = np.roll((codes.cast(pl.Int32) + 1).fill_null(UNKNOWN).to_numpy(), -1)
    following[log.last_rows] = classes.index(END)
    has_next = (row < log.last_rows[case]) | prefixes.cohort.closed[case]
    return Labels(following[row], has_next * prefixes.in_window)


def _grow_trees(
    sample: Sample, activities: int, classes: int, rate: float, seed: int, deadline: Deadline
) -> tuple[NextTrees, np.ndarray]:
    candidates = min(CANDIDATES, classes)
    parameters = {
        "objective": "multiclass",
        "num_class": candidates + 1,
        "learning_rate": 1.5 * rate,
        "num_leaves": 24,
        "feature_fraction": 0.4,
        "min_data_in_leaf": 20,
        "lambda_l2": 10,
    }
    learner = LightGbm(round(5 / rate), parameters, 2, 0, round(1 / rate))

    def grow(known: Sample, held_out: Sample | None, rounds: int, until: Deadline) -> NextTrees:
        counts = np.zeros((activities, classes))
        events = known.events
        np.add.at(counts, (events.last, events.rows.target), 1)
        counts += counts.sum(axis=0) / counts.sum()  # a rare activity falls back on the whole log
        usual = np.argsort(-counts, axis=1, kind="stable")[:, :candidates]
        shares = np.take_along_axis(counts, usual, axis=1) / counts.sum(axis=1, keepdims=True)
        log_shares = np.log(np.column_stack([shares, 1 - shares.sum(axis=1)]).clip(1e-6))
        successors = Successors(_tuples(usual), _tuples(log_shares))
        checked = successors.ranked(held_out) if held_out else None
        trees = learner.fit(successors.ranked(known), checked, rounds, seed, until)
        return NextTrees(successors, trees, classes)

    return validate_then_refit(grow, sample, learner.rounds, deadline)


def _tuples(matrix: np.ndarray) -> tuple[tuple, ...]:
    return tuple(map(tuple, matrix.tolist()))
