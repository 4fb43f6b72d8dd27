"""Class weights, undersampling and oversampling.

They wrap a learner, so they see only the training part of each fold. The metalearner sees the
rows as they are, and so puts the probabilities right again.
"""

from dataclasses import dataclass, replace

import numpy as np

from casecast.learners.learner import FittedLearner, Learner
from casecast.learners.rows import Rows
from casecast.workers.deadline import Deadline

BALANCES = ("none", "weights", "undersample", "oversample")


@dataclass(frozen=True)
class Balanced:
    learner: Learner
    how: str

    @property
    def rounds(self) -> int:
        return self.learner.rounds

    def fit(
        self, rows: Rows, held_out: Rows | None, rounds: int, seed: int, deadline: Deadline
    ) -> FittedLearner:
        # Early stopping must measure the loss that training lowers.
        watched = None if held_out is None else balance(held_out, "weights", seed)
        return self.learner.fit(balance(rows, self.how, seed), watched, rounds, seed, deadline)


def balance(rows: Rows, how: str, seed: int) -> Rows:
    """The rows with both classes made equal in weight, and if resampled in number too."""
    few, many = sorted((np.flatnonzero(rows.target == kind) for kind in (0, 1)), key=len)
    if not len(few):
        return rows
    random = np.random.default_rng(seed)
    if how == "undersample":
        many = random.choice(many, len(few), replace=False)
    elif how == "oversample":
        few = np.append(few, random.choice(few, len(many) - len(few)))
    rows = rows[np.sort(np.append(few, many))]
    totals = np.bincount(rows.target, rows.weight)
    return replace(rows, weight=rows.weight * (totals.mean() / totals)[rows.target])
