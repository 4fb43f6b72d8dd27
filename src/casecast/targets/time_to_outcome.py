"""The time until the outcome comes true, if it does. It gives `probability_within`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from casecast.learners.survival.curves import Curves, survival_of
from casecast.learners.survival.hazard_trees import HazardTrees
from casecast.log.walk import Arrays
from casecast.rules.rule import NEVER, SATISFIED
from casecast.storage.parts import stored
from casecast.targets.deadline import EXCEPTIONS, DeadlineTie, fit_tie, late_sign
from casecast.targets.outcome import known_outcomes
from casecast.targets.sample import Sample
from casecast.targets.target import FitContext, Labels, Metrics, Prefixes, Target
from casecast.targets.waits import hazard_job, waits_until
from casecast.workers.jobs import Done, Job

SHARE_OF_ROWS = 0.3


@stored("target/time_to_outcome", "hazard_trees tie at_the_end")
@dataclass(frozen=True)
class TimeToOutcome(Target):
    name = "time_to_outcome"
    title = "Time to the outcome"
    needs_validation = False
    learns_from_lists = True

    hazard_trees: HazardTrees
    tie: DeadlineTie
    at_the_end: bool  # whether the outcome only ever comes true as its case ends

    @classmethod
    def labels(cls, prefixes: Prefixes) -> Labels | None:
        """The weights of the outcome allow for censoring. A plain deadline tells its own time."""
        outcome, weight = known_outcomes(prefixes)
        weight = weight * (outcome == SATISFIED)
        if fit_tie(prefixes).is_exact:
            untold = weight[late_sign(prefixes.facts) == 0]
            if untold.sum() <= EXCEPTIONS * weight.sum():
                return None
        decided_at = prefixes.cohort.decided_at[prefixes.case]
        waits = waits_until(decided_at, prefixes.moments.time, NEVER)
        return Labels(waits, weight)

    def test_labels(self, prefixes: Prefixes) -> None:
        return None

    @classmethod
    def jobs(cls, sample: Sample, context: FitContext) -> dict[str, Job]:
        labels = cls.labels(context.prefixes)
        assert labels
        return {f"{cls.name}/trees": hazard_job(sample, labels, context, SHARE_OF_ROWS)}

    @classmethod
    def assemble(
        cls, sample: Sample, done: Mapping[str, Done], lstm: np.ndarray | None, context: FitContext
    ) -> Self:
        cohort = context.prefixes.cohort
        at_the_end = (cohort.decided_at == cohort.closed_at)[cohort.outcome == SATISFIED].all()
        return cls(done[f"{cls.name}/trees"].result, fit_tie(context.prefixes), bool(at_the_end))

    def predict(self, readings: Arrays) -> Arrays:
        if "within" not in readings:
            return {}
        hazards = self.hazard_trees.hazards(readings["table"], readings["last"])
        curves = Curves(self.hazard_trees.bins, survival_of(hazards))
        return {"final": 1 - curves.beyond(readings["within"])}

    def columns(self, answers: Arrays, facts: Arrays) -> Arrays:
        if not answers:
            return {}
        chance = facts["outcome/final"] * answers["final"]
        if self.at_the_end and "ends_within" in facts:
            chance = np.minimum(chance, facts["ends_within"])
        return {"probability_within": self.tie.chance_within(facts, chance)}

    def metrics(self, truth: np.ndarray, answers: Arrays, facts: Arrays) -> dict[str, Metrics]:
        return {}
