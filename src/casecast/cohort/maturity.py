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
    cases = np.arange(len(kept))
    return kept * _inverse_censoring(cohort, resolved_at, kept, cohort.began, cases, cohort.began)


def window_weights(
    cohort: Cohort, resolved_at: np.ndarray, case: np.ndarray, now: np.ndarray
) -> np.ndarray:
    """The weights of moments in a window export. A case is watched only from the window on."""
    since = np.maximum(cohort.began, cohort.window_start or cohort.began)
    return _inverse_censoring(cohort, resolved_at, resolved_at >= since, since, case, now)


def _inverse_censoring(
    cohort: Cohort,
    resolved_at: np.ndarray,
    counted: np.ndarray,
    since: np.ndarray,
    case: np.ndarray,
    now: np.ndarray,
) -> np.ndarray:
    """For some cases at some times: one over the chance of being watched from then to the label.

    Each unresolved case hands its weight on to the counted ones that lasted longer, as in the
    estimator of Kaplan and Meier. `since` is when each case came to be watched.
    """
    resolved, lasted = resolved_at <= cohort.end, np.minimum(resolved_at, cohort.end) - cohort.began
    ages, cut_short = np.unique(lasted[counted & ~resolved], return_counts=True)
    entered = np.sort((since - cohort.began)[counted]).searchsorted(ages, "right")
    at_risk = entered - np.sort(lasted[counted]).searchsorted(ages)
    logs = np.append(0, np.log(at_risk / np.maximum(at_risk - cut_short, 1)).cumsum())
    gained = (
        logs[ages.searchsorted(lasted[case])] - logs[ages.searchsorted(now - cohort.began[case])]
    )
    return resolved[case] * np.exp(gained.clip(0, np.log(HEAVIEST_WEIGHT)))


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
