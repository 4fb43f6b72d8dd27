"""Which cases are old enough to learn from.

Of the recent cases, only the quick ones have ended. Learning from those would teach that cases
are quick, so the youngest are left out whether they have ended or not, and the slow cases that did
end stand in for the slow ones that have not (inverse probability of censoring weights).
"""

import numpy as np

from casecast.cohort.cohort import Cohort

SHARE_RESOLVED = 0.9  # a case is old enough at the age by which this share of cases is resolved
MOST_LEFT_OUT = 0.25
HEAVIEST_WEIGHT = 4.0


def old_enough(cohort: Cohort, resolved_at: np.ndarray) -> np.ndarray:
    """Whether each case began long enough ago. Its own fate plays no part in that."""
    age = cohort.end - cohort.began
    resolved = resolved_at <= cohort.end
    if not resolved.any():
        return resolved
    took = (resolved_at - cohort.began)[resolved]
    usual = np.quantile(took, SHARE_RESOLVED, weights=_weights(age, took), method="inverted_cdf")
    return age >= min(usual, np.quantile(age, MOST_LEFT_OUT, method="lower"))


def case_weights(cohort: Cohort, resolved_at: np.ndarray) -> np.ndarray:
    """Each case's weight in training: 0 if it is unresolved or too young, else 1 or more."""
    kept = old_enough(cohort, resolved_at)
    usable = kept & (resolved_at <= cohort.end)
    weights = np.zeros(len(kept))
    took = (resolved_at - cohort.began)[usable]
    weights[usable] = _weights((cohort.end - cohort.began)[kept], took)
    return weights


def _weights(age: np.ndarray, took: np.ndarray) -> np.ndarray:
    watched_that_long = len(age) - np.searchsorted(np.sort(age), took)
    return np.minimum(len(age) / watched_that_long, HEAVIEST_WEIGHT)
