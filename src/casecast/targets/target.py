"""What a target is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.maturity import case_weights, window_start
from casecast.features.fields import Fields
from casecast.features.running import FeatureColumn
from casecast.learners.lstm import Head
from casecast.learners.recipes import Recipe
from casecast.log.walk import Arrays, Moments
from casecast.rules.cost import Cost
from casecast.rules.rule import Rule
from casecast.targets.sample import Sample
from casecast.workers.cluster import Cluster
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import Done, Job

Metrics = dict[str, float | None]


@dataclass(frozen=True, eq=False)
class Prefixes:
    """The cases of a cohort at some moments. Each array here has a row for each moment."""

    cohort: Cohort
    moments: Moments
    facts: Arrays  # what `Tracker.facts` knows at each
    cost: Cost | None

    @cached_property
    def case(self) -> np.ndarray:
        """The number of each prefix's case in the cohort."""
        return self.cohort.log.case_of_row[self.moments.row]

    @cached_property
    def finished(self) -> np.ndarray:
        """The weight of a label that only a closed case has. It allows for censoring."""
        weight = case_weights(self.cohort, self.cohort.closed_at)[self.case]
        start = window_start(self.cohort)
        return weight if start is None else weight * (self.moments.time >= start)


class Labels(NamedTuple):
    """The right answer for each prefix, and how much it counts. Weight 0 means unknown."""

    value: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True, eq=False)
class FitContext:
    """What a target's fit may need beside its sample."""

    cohort: Cohort
    fields: Fields
    columns: tuple[FeatureColumn, ...]  # of the sample's table
    bucket_columns: tuple[int, ...]
    rule: Rule | None
    cost: Cost | None
    recipe: Recipe
    learning_rate: float
    seed: int
    tuned_by: Deadline
    cluster: Cluster


class Target(ABC):
    """One thing that is predicted. The class says how to fit it, and an instance is the fit."""

    name: ClassVar[str]  # in forecasts and leaderboards
    title: ClassVar[str]  # for people
    trees_name: ClassVar[str] = "trees"  # on the leaderboard
    needs_validation: ClassVar[bool] = True  # whether the fit needs labels in validation cases
    lstm_share: float  # of the final answer

    @classmethod
    @abstractmethod
    def labels(cls, prefixes: Prefixes) -> Labels | None:
        """What to learn, or None if the model is not to have this target."""

    def test_labels(self, prefixes: Prefixes) -> Labels | None:
        """What the answers at each event are measured against. Any weight above 0 counts once."""
        return self.labels(prefixes)

    @classmethod
    @abstractmethod
    def head(cls, prefixes: Prefixes) -> Head:
        """How the LSTM learns the labels."""

    @classmethod
    @abstractmethod
    def jobs(cls, sample: Sample, context: FitContext) -> dict[str, Job]:
        """The fits, named `target/learner`. They run side by side, perhaps on other machines."""

    @classmethod
    @abstractmethod
    def assemble(
        cls, sample: Sample, done: Mapping[str, Done], lstm: np.ndarray | None, context: FitContext
    ) -> Self:
        """From the finished jobs, and the LSTM's answers for the sample's validation rows."""

    @abstractmethod
    def predict(self, readings: Arrays) -> Arrays:
        """Each learner's answers for what `Tracker.read` gave, and the model's own as "final"."""

    @abstractmethod
    def columns(self, answers: Arrays, facts: Arrays) -> Arrays:
        """The columns that users get, from what `predict` gave."""

    @abstractmethod
    def metrics(self, truth: np.ndarray, answers: Arrays) -> dict[str, Metrics]:
        """The figures of each learner in `answers`."""

    @property
    def used(self) -> str:
        """The name of the final answer on the leaderboard."""
        return {0.0: self.trees_name, 1.0: "lstm"}.get(self.lstm_share, "blend")
