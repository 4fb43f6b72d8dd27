"""The rows that one target's trees learn from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from casecast.learners.lightgbm_trees import LightGbmTrees
from casecast.learners.rows import Rows
from casecast.workers.deadline import Deadline


@dataclass(frozen=True, eq=False)
class Sample:
    """The moments at which a target has a label. `rows.target` holds the labels' values."""

    rows: Rows
    moment: np.ndarray  # each row's place among all moments
    last: np.ndarray  # the code of its last activity
    validation: np.ndarray  # whether it is of a validation case
    at_event: np.ndarray  # and not in a silence after it

    def __getitem__(self, chosen: np.ndarray) -> Self:
        per_row = (self.moment, self.last, self.validation, self.at_event)
        return type(self)(self.rows[chosen], *(array[chosen] for array in per_row))

    @property
    def held_out(self) -> Self:
        return self[self.validation]

    @property
    def events(self) -> Self:
        """What a look-up table is made from. Silences would skew it to the slow cases."""
        return self[self.at_event] if self.at_event.any() else self


class Boosted(Protocol):
    @property
    def trees(self) -> LightGbmTrees: ...

    def predict(self, table: np.ndarray, last: np.ndarray) -> np.ndarray: ...


def validate_then_refit[Grown: Boosted](
    grow: Callable[[Sample, Sample | None, int, Deadline], Grown],
    sample: Sample,
    rounds: int,
    deadline: Deadline,
) -> tuple[Grown, np.ndarray]:
    """Trees fitted on all rows, and answers for the validation rows from trees that lacked them."""
    held_out = sample.held_out
    first = grow(sample[~sample.validation], held_out, rounds, deadline.share(0.45))
    answers = first.predict(held_out.rows.table, held_out.last)
    return grow(sample, None, first.trees.rounds, deadline), answers
