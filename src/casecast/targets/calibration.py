"""Correcting chances by how they came out on past export days."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from casecast.storage.parts import stored

SPREADS = np.array([0.2, 0.15])  # of the shift and of the slope's log, before any day is seen
CASES_AT_MOST = 150  # The next weeks differ from the last by more than so many cases can tell.


@stored("calibration", "shift slope")
@dataclass(frozen=True)
class Calibration:
    """A straight line on the log odds, which keeps their order."""

    shift: float = 0.0
    slope: float = 1.0

    def __call__(self, log_odds: np.ndarray) -> np.ndarray:
        return self.shift + self.slope * log_odds


def evidence(case: np.ndarray) -> float:
    """How many independent cases these rows are worth. Cases of one period share its drift."""
    cases = len(np.unique(case))
    return cases * CASES_AT_MOST / (cases + CASES_AT_MOST)


def fit_calibration(log_odds: np.ndarray, truth: np.ndarray, case: np.ndarray) -> Calibration:
    """Platt scaling, held back where cases are few. `truth` may lie between 0 and 1."""
    if not len(truth):
        return Calibration()
    weight = evidence(case)

    def surprise(line: np.ndarray) -> float:
        score = line[0] + np.exp(line[1]) * log_odds
        log_loss = np.mean(np.logaddexp(0, score) - truth * score)
        return weight * log_loss + np.sum((line / SPREADS) ** 2) / 2

    shift, log_slope = minimize(surprise, np.zeros(2)).x
    return Calibration(float(shift), float(np.exp(log_slope)))
