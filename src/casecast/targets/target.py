"""What a target is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.maturity import case_weights, window_weights
from casecast.features.fields import Fields
from casecast.features.running import FeatureColumn
from casecast.learners.lstm import Head
from casecast.learners.recipes import Recipe
from casecast.log.walk import Arrays, Moments, take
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

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return replace(self, moments=self.moments[chosen], facts=take(self.facts, chosen))

    @cached_property
    def case(self) -> np.ndarray:
        """The number of each prefix's case in the cohort."""
        return self.cohort.log.case_of_row[self.moments.row]

    @property
    def evenly(self) -> np.ndarray:
        """In training, the moments that were drawn evenly over open time, as a list's are."""
        return self.facts["evenly"]

    @cached_property
    def in_window(self) -> np.ndarray:
        """1 for the moments to learn from. Before an export's window, only slow cases have any."""
        return 1.0 * (self.moments.time >= (self.cohort.window_start or self.moments.time))

    def weights(self, resolved_at: np.ndarray) -> np.ndarray:
        """For a label that each case has from its time `resolved_at`. They allow for censoring."""
        if self.cohort.window_start is None:
            return case_weights(self.cohort, resolved_at)[self.case]
        weights = window_weights(self.cohort, resolved_at, self.case, self.moments.time)
        return self.in_window * weights


class Labels(NamedTuple):
    """The right answer for each prefix, and how much it counts. Weight 0 means unknown."""

    value: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True, eq=False)
class FitContext:
    """What a target's fit may need beside its sample."""

    prefixes: Prefixes  # of which the sample is a part
    fields: Fields
    columns: tuple[FeatureColumn, ...]  # of the sample's table
    bucket_columns: tuple[int, ...]
    rule: Rule | None
    recipe: Recipe
    learning_rate: float
    most_trials: int  # rows for the trees that learn a hazard
    seed: int
    tuned_by: Deadline
    cluster: Cluster


class Target(ABC):
    """One thing that is predicted. The class says how to fit it, and an instance is the fit."""

    name: ClassVar[str]  # in forecasts and leaderboards
    title: ClassVar[str]  # for people
    trees_name: ClassVar[str] = "trees"  # on the leaderboard
    needs_validation: ClassVar[bool] = True  # whether the fit needs labels in validation cases
    learns_from_lists: ClassVar[bool] = False  # at moments drawn evenly over open time too

    @classmethod
    @abstractmethod
    def labels(cls, prefixes: Prefixes) -> Labels | None:
        """What to learn, or None if the model is not to have this target."""

    def test_labels(self, prefixes: Prefixes) -> Labels | None:
        """What the answers on past lists are measured against. Any weight above 0 counts once."""
        return self.labels(prefixes)

    @classmethod
    def head(cls, prefixes: Prefixes) -> Head | None:
        """How the LSTM learns the labels, if it does."""
        return None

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

    def settle(self, forecast: Arrays) -> Arrays:
        """The answers, as `target/name`, that need the calibration or earlier targets."""
        return {}

    def calibrate(self, lists: Prefixes, until: int) -> dict[str, Any]:
        """New values of its fields, by what had come of past lists at the time `until`."""
        return {}

    @abstractmethod
    def columns(self, answers: Arrays, facts: Arrays) -> Arrays:
        """The columns that users get. `facts` has the whole forecast, and the earlier columns."""

    @abstractmethod
    def metrics(self, truth: np.ndarray, answers: Arrays, facts: Arrays) -> dict[str, Metrics]:
        """The figures of each learner in `answers`."""

    @property
    def used(self) -> str:
        """The name of the final answer on the leaderboard."""
        share = getattr(self, "lstm_share", 0.0)
        return {0.0: self.trees_name, 1.0: "lstm"}.get(share, "blend")
