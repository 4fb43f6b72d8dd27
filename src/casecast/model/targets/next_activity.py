"""The next activity, or the end of the case."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casecast.learners.lightgbm_trees import LightGbm, LightGbmTrees
from casecast.learners.rows import Rows
from casecast.log.walk import Arrays
from casecast.model.targets.blend import best_share, mix
from casecast.model.targets.sample import Sample, validate_then_refit
from casecast.storage.parts import stored
from casecast.workers.deadline import Deadline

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


@stored("target/next_activity", "boosted lstm_share")
@dataclass(frozen=True)
class NextActivity:
    boosted: NextTrees
    lstm_share: float

    def answers(self, table: np.ndarray, last: np.ndarray, lstm: np.ndarray | None) -> Arrays:
        trees = self.boosted.predict(table, last)
        chances = {"trees": trees} | ({} if lstm is None else {"lstm": lstm})
        chances["final"] = mix(trees, lstm, self.lstm_share)
        return {name: chance.argmax(axis=1) for name, chance in chances.items()} | {
            "last activity": self.boosted.successors.arrays[0][last, 0]
        }


def grow_next_trees(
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


def assemble_next(
    sample: Sample, grown: tuple[NextTrees, np.ndarray], lstm: np.ndarray | None
) -> NextActivity:
    boosted, trees = grown
    rows = sample.held_out.rows

    def brier(chances: np.ndarray) -> np.ndarray:
        return np.square(chances).sum(axis=1) - 2 * chances[np.arange(len(rows)), rows.target] + 1

    return NextActivity(boosted, best_share(trees, lstm, rows, brier))


def _tuples(matrix: np.ndarray) -> tuple[tuple, ...]:
    return tuple(map(tuple, matrix.tolist()))
