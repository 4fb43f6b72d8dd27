"""A case's final cost. What is learned is the part that is not yet spent."""

import numpy as np

from casecast.log.walk import Arrays
from casecast.storage.parts import stored
from casecast.targets.amount import STORED_FIELDS, Amount
from casecast.targets.sample import Sample
from casecast.targets.target import FitContext, Labels, Prefixes


@stored("target/cost", STORED_FIELDS)
class FinalCost(Amount):
    name = "cost"
    title = "Final cost"

    @classmethod
    def labels(cls, prefixes: Prefixes) -> Labels | None:
        if prefixes.cost is None:
            return None
        to_come = prefixes.cost.totals(prefixes.cohort.log)[prefixes.case] - prefixes.facts["spent"]
        return Labels(to_come, prefixes.weights(prefixes.cohort.closed_at) * ~np.isnan(to_come))

    @classmethod
    def may_be_negative(cls, sample: Sample, context: FitContext) -> bool:
        """A total that was corrected downwards is no credit."""
        return context.prefixes.cost is not None and context.prefixes.cost.credits

    def columns(self, answers: Arrays, facts: Arrays) -> Arrays:
        to_come = super().columns(answers, facts)
        return {name: facts["spent"] + amount for name, amount in to_come.items()}
