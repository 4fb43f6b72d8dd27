"""The generalised linear model on top of the stack."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from casecast.storage.parts import stored

PULL_TO_EQUAL = 10.0  # in cases' worth of evidence
PULL_TO_ONE = 1.0


@stored("metalearner", "weights intercept")
@dataclass(frozen=True)
class Metalearner:
    """Logistic regression on the learners' log odds, which also calibrates them."""

    weights: tuple[float, ...]
    intercept: float

    def score(self, scores: np.ndarray) -> np.ndarray:
        return scores @ np.array(self.weights) + self.intercept


def fit_metalearner(
    scores: np.ndarray, target: np.ndarray, weight: np.ndarray, cases: int
) -> Metalearner:
    """Non-negative weights, drawn towards a plain average as far as the cases are few.

    The learners agree closely, so free weights would follow the noise of the folds.
    """
    share = weight / weight.sum()

    def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, log_odds = point[:-1], scores @ point[:-1] + point[-1]
        uneven, excess = weights - weights.mean(), weights.sum() - 1
        loss = share @ (np.logaddexp(0, log_odds) - target * log_odds)
        loss += (PULL_TO_EQUAL * uneven @ uneven + PULL_TO_ONE * excess**2) / (2 * cases)
        error = share * (expit(log_odds) - target)
        slopes = error @ scores + (PULL_TO_EQUAL * uneven + PULL_TO_ONE * excess) / cases
        return loss, np.append(slopes, error.sum())

    count = scores.shape[1]
    average = np.append(np.full(count, 1 / count), 0)
    bounds = [(0, None)] * count + [(None, None)]
    best = minimize(loss_and_gradient, average, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Metalearner(tuple(best[:-1].tolist()), float(best[-1]))
