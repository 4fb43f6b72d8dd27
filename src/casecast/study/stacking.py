"""The analysis of Tama and Comuzzi: does the stack beat the learners that it is made of?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import dendrogram, linkage

from casecast.learners.paper_settings import PAPER_LEARNERS
from casecast.study.comparison import Comparison
from casecast.study.methods import FINAL
from casecast.study.ranks import MeanRanks, rank

METRICS = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "aucpr": "AUCPR",
    "f1": "F1",
    "f2": "F2",
    "mcc": "MCC",
}
CLAIMED = ("mcc", "aucpr")
WHISKER = 1.5  # times the interquartile range


@dataclass(frozen=True)
class Box:
    quartiles: list[float]
    whiskers: tuple[float, float]
    outliers: dict[str, float]  # by task


@dataclass(frozen=True)
class Clustering:
    tasks: list[str]  # similar ones together
    # The dendrogram's lines: a height from 0 to 1 and a place among the tasks, for each end.
    lines: list[tuple[float, float, float, float]]


@dataclass(frozen=True)
class Stacking:
    """Of the learners within the comparison's reference method."""

    comparison: Comparison

    @cached_property
    def tasks(self) -> list[str]:
        return [it for it in self.comparison.tasks if self.value(it, "stack", "auc") is not None]

    @cached_property
    def learners(self) -> tuple[str, ...]:
        """The stack, the paper's three, and then any others that every task has."""
        first = self.comparison.repeats(self.tasks[0], self.comparison.reference)[0]
        names = [it for it in first.learners if it not in (FINAL, "last activity")]
        shared = (
            it for it in names if None not in (self.value(on, it, "auc") for on in self.tasks)
        )
        return tuple(dict.fromkeys(("stack", *PAPER_LEARNERS, *shared)))

    def value(self, task: str, learner: str, metric: str) -> Any:
        return self.comparison.value(task, self.comparison.reference, metric, learner)

    def scores(self, metric: str) -> np.ndarray:
        """A row for each task, and a column for each learner."""
        return np.array([[self.value(it, by, metric) for by in self.learners] for it in self.tasks])

    def gain(self, task: str, learner: str, metric: str) -> float | None:
        """Of the stack, in percent of the learner's figure."""
        own, other = self.value(task, "stack", metric), self.value(task, learner, metric)
        return 100 * (own - other) / other if other > 0 else None

    def ranking(self, metric: str, of_all: bool = False) -> MeanRanks:
        names = self.learners if of_all else ("stack", *PAPER_LEARNERS)
        return rank(self.scores(metric)[:, : len(names)], names)

    @property
    def claim_holds(self) -> bool:
        beaten = (self.ranking(metric).beaten_by("stack") for metric in CLAIMED)
        return all(len(learners) == len(PAPER_LEARNERS) for learners in beaten)

    def boxes(self, metric: str) -> dict[str, Box]:
        boxes = {}
        for learner, values in zip(self.learners, self.scores(metric).T, strict=True):
            low, _, high = quartiles = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
            reach = WHISKER * (high - low)
            inside = (low - reach <= values) & (values <= high + reach)
            outliers = {self.tasks[at]: float(values[at]) for at in np.flatnonzero(~inside)}
            whiskers = float(values[inside].min()), float(values[inside].max())
            boxes[learner] = Box(quartiles, whiskers, outliers)
        return boxes

    def clustering(self, metric: str) -> Clustering:
        tree = dendrogram(linkage(self.scores(metric), "complete"), no_plot=True)
        heights = np.array(tree["dcoord"]) / (np.max(tree["dcoord"]) or 1)
        places = np.array(tree["icoord"]) / (10 * len(self.tasks))  # SciPy sets leaves 10 apart
        lines = [
            (height[at], place[at], height[at + 1], place[at + 1])
            for height, place in zip(heights.tolist(), places.tolist(), strict=True)
            for at in range(3)
        ]
        return Clustering([self.tasks[leaf] for leaf in tree["leaves"]], lines)
