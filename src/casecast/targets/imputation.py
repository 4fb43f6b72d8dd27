"""Outcomes for the open cases of a window export, drawn from the cases that stood where they do.

In a window, too many cases are young to leave them out. Of those only the quick ones are decided,
so weights alone would teach that whatever marks a case as recent, such as a new price, makes it
go the quick way.
"""

import numpy as np

from casecast.rules.rule import SATISFIED, UNDECIDED
from casecast.targets.target import Labels, Prefixes

AGE_BANDS = 10
PRIOR_ROWS = 10  # with which a band's rate counts for each of its activities


def imputed(prefixes: Prefixes, known: Labels) -> Labels:
    """The labels with the open cases' too, by the rate of `known` at their activity and age."""
    cohort, case, facts = prefixes.cohort, prefixes.case, prefixes.facts
    is_open = (cohort.outcome == UNDECIDED) & ~cohort.closed
    if not is_open.any() or not known.weight.any():
        return known
    age = cohort.end - cohort.began
    edges = np.unique(np.quantile(age[is_open], np.arange(1, AGE_BANDS) / AGE_BANDS))
    cells = facts["last"], edges.searchsorted(prefixes.moments.time - cohort.began[case])
    true, seen = np.zeros((2, facts["last"].max() + 1, len(edges) + 1))
    np.add.at(true, cells, known.weight * (known.value == SATISFIED))
    np.add.at(seen, cells, known.weight)
    by_age = (true.sum(axis=0) + true.sum() / seen.sum()) / (seen.sum(axis=0) + 1)
    rates = (true + PRIOR_ROWS * by_age) / (seen + PRIOR_ROWS)

    last = facts["last"][prefixes.moments.row.searchsorted(cohort.log.last_rows)]
    drawn = np.random.default_rng(0).random(len(age)) < rates[last, edges.searchsorted(age)]
    outcome = np.where(is_open, drawn, cohort.outcome).astype(np.int8)[case]
    counts = (outcome != UNDECIDED) & (facts["verdict"] == UNDECIDED)
    return Labels(outcome, counts * prefixes.in_window)
