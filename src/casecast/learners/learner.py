"""What a learner of the stack is, before and after its fit."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from casecast.learners.rows import Rows
from casecast.workers.deadline import Deadline


class FittedLearner(Protocol):
    """A fitted learner. Each `table` is float32 of shape (rows, columns), NaN where missing."""

    @property
    def rounds(self) -> int:
        """The rounds of training that were kept."""

    def score(self, table: np.ndarray) -> np.ndarray:
        """The log odds of each row: shape (rows,)."""

    def credit(self, table: np.ndarray) -> np.ndarray:
        """Each column's part of the scores: (rows, columns), adding up to them less a constant."""


@runtime_checkable
class Learner(Protocol):
    @property
    def rounds(self) -> int:
        """The most rounds of training, such as trees; 1 for a learner that has none."""

    def fit(
        self, rows: Rows, held_out: Rows | None, rounds: int, seed: int, deadline: Deadline
    ) -> FittedLearner:
        """Learn `rows.target` on one thread. `held_out` may serve to stop early."""


@dataclass(frozen=True)
class Effort:
    """How much work a preset allows each learner."""

    trees: int  # of a forest
    learning_rate: float  # of boosting

    @property
    def rounds(self) -> int:
        return round(25 / self.learning_rate)

    @property
    def patience(self) -> int:
        """The rounds without gain on held-out rows after which boosting stops."""
        return round(1.5 / self.learning_rate)
