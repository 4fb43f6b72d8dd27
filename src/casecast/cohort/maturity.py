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
VALIDATION_SHARE = 0.2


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


def window_weights(cohort: Cohort, resolved_at: np.ndarray, now: np.ndarray) -> np.ndarray:
    """The weights of moments in a window export, whose cases' ages tell nothing of censoring.

    A wait that takes a part of the window is seen to its end only from the rest of it.
    """
    assert cohort.window_start is not None
    seen_from = 1 - (resolved_at - now) / (cohort.end - cohort.window_start + 1)
    return (resolved_at <= cohort.end) / seen_from.clip(1 / HEAVIEST_WEIGHT, 1)


def validation_cases(cohort: Cohort, random: np.random.Generator) -> np.ndarray:
    """The latest cases that are old enough, and earlier slow ones in place of their own slow ones.

    Those have not ended yet, and without any an interval would be calibrated on quick cases.
    """
    kept = np.flatnonzero(old_enough(cohort, cohort.closed_at))
    validation = np.zeros(cohort.log.case_count, bool)
    if not cohort.closed[kept].any():
        return validation
    earlier, latest = np.split(kept, [start_of_latest(cohort.closed[kept], VALIDATION_SHARE)])
    slow = earlier[cohort.closed[earlier]]
    age, took = cohort.end - cohort.began, cohort.closed_at[slow] - cohort.began[slow]
    # The share of the cases of each such duration that is among the latest, and what it lacks.
    present = len(latest) / len(kept) * _watched(age[latest], took) / _watched(age[kept], took)
    chosen = random.random(len(slow)) * (1 - present) < VALIDATION_SHARE - present
    validation[latest] = validation[slow[chosen]] = True
    return validation


def start_of_latest(resolved: np.ndarray, share: float) -> int:
    """Where the latest share of the cases begins; sooner, if too few of those are resolved."""
    known = np.flatnonzero(resolved)
    return min(int(len(resolved) * (1 - share)), int(known[int(len(known) * (1 - share / 2))]))


def _weights(age: np.ndarray, took: np.ndarray) -> np.ndarray:
    return np.minimum(1 / _watched(age, took), HEAVIEST_WEIGHT)


def _watched(age: np.ndarray, took: np.ndarray) -> np.ndarray:
    """The share of the cases that have been watched for at least as long."""
    return 1 - np.searchsorted(np.sort(age), took) / len(age)
