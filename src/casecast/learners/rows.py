"""What a learner learns from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Rows:
    """A feature table with its targets. Rows of one group are near copies: prefixes of a case."""

    table: np.ndarray
    categorical: tuple[int, ...]  # columns that hold codes from 0 up, or NaN
    target: np.ndarray
    weight: np.ndarray
    group: np.ndarray
    start: np.ndarray | None = None  # raw scores that boosting goes on from

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return replace(
            self,
            table=self.table[chosen],
            target=self.target[chosen],
            weight=self.weight[chosen],
            group=self.group[chosen],
            start=None if self.start is None else self.start[chosen],
        )

    @cached_property
    def groups(self) -> int:
        return len(np.unique(self.group))

    @property
    def per_group(self) -> float:
        """How many rows make one case's worth of evidence."""
        return len(self) / self.groups
