"""Fitting a learner to each bucket of prefixes: by length, by state or by cluster."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
lazy from sklearn.cluster import KMeans

from casecast.learners.learner import FittedLearner, Learner
from casecast.learners.rows import Rows
from casecast.storage.parts import stored
from casecast.workers.deadline import Deadline

BUCKETINGS = ("none", "length", "state", "cluster")
CLUSTERS = 5
FEWEST_CASES = 50  # of a bucket that gets trees of its own
FEWEST_A_CLASS = 5
MOST_BUCKETS = 50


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


@dataclass(frozen=True)
class Bucketed:
    """Buckets are the values of one of the table's columns, or clusters over several."""

    learner: Learner
    columns: tuple[int, ...]
    clustered: bool

    @property
    def rounds(self) -> int:
        return self.learner.rounds

    def fit(
        self, rows: Rows, held_out: Rows | None, rounds: int, seed: int, deadline: Deadline
    ) -> BucketedTrees:
        """Each bucket gets the pooled trees' rounds: its own held-out rows are too few to tell."""
        pooled = self.learner.fit(rows, held_out, rounds, seed, deadline.share(0.5))
        router = Router(self.columns, self._centres(rows, seed) if self.clustered else ())
        buckets = router.buckets(rows.table)
        own = {}
        for bucket in np.argsort(-np.bincount(buckets), kind="stable")[:MOST_BUCKETS]:
            part = rows[buckets == bucket]
            cases = [len(np.unique(part.group[part.target == kind])) for kind in (0, 1)]
            if sum(cases) < FEWEST_CASES or min(cases) < FEWEST_A_CLASS:
                continue
            trees = self.learner.fit(part, None, pooled.rounds, seed, deadline)
            if deadline.left < 0:  # cut short, and so worse than the pooled trees
                break
            own[int(bucket)] = trees
        return BucketedTrees(router, pooled, own)

    def _centres(self, rows: Rows, seed: int) -> tuple[tuple[float, ...], ...]:
        points, counts = np.unique(rows.table[:, self.columns], axis=0, return_counts=True)
        means = KMeans(min(CLUSTERS, len(points)), random_state=seed)
        # Rounded, since the order in which threads add up is not fixed.
        centres = means.fit(points.astype(float), sample_weight=counts).cluster_centers_.round(6)
        return tuple(map(tuple, centres.tolist()))
