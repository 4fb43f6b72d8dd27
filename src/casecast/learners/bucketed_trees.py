"""Trees of their own for each bucket of prefixes, and pooled ones for the rest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from casecast.learners.learner import FittedLearner
from casecast.storage.parts import stored


@stored("router", "columns centres")
@dataclass(frozen=True)
class Router:
    """A row's bucket is its value in the one column, or else its nearest centre."""

    columns: tuple[int, ...]
    centres: tuple[tuple[float, ...], ...] = ()

    def buckets(self, table: np.ndarray) -> np.ndarray:
        values = table[:, self.columns]
        if not self.centres:
            return values[:, 0].astype(np.intp)
        return np.argmin([((values - centre) ** 2).sum(axis=1) for centre in self.centres], axis=0)


@stored("bucketed", "router pooled own")
@dataclass(frozen=True)
class BucketedTrees:
    router: Router
    pooled: FittedLearner
    own: dict[int, FittedLearner]

    @property
    def rounds(self) -> int:
        return self.pooled.rounds

    def score(self, table: np.ndarray) -> np.ndarray:
        scores = np.empty(len(table))
        for rows, trees in self._routed(table):
            scores[rows] = trees.score(table[rows])
        return scores

    def credit(self, table: np.ndarray) -> np.ndarray:
        """How far a bucket's starting score is from the pooled one goes to the router's columns."""
        credits, columns = np.empty(table.shape), list(self.router.columns)
        for rows, trees in self._routed(table):
            own, first = np.array(trees.credit(table[rows]), float), table[rows[:1]]
            own[:, columns] += (_start(trees, first) - _start(self.pooled, first)) / len(columns)
            credits[rows] = own
        return credits

    def _routed(self, table: np.ndarray) -> Iterator[tuple[np.ndarray, FittedLearner]]:
        buckets = self.router.buckets(table)
        buckets[~np.isin(buckets, list(self.own))] = -1
        for bucket in np.unique(buckets):
            yield np.flatnonzero(buckets == bucket), self.own.get(bucket, self.pooled)


def _start(trees: FittedLearner, row: np.ndarray) -> float:
    return float(trees.score(row)[0] - trees.credit(row).sum())
