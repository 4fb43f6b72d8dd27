"""Blending the trees with the LSTM, by what did best on validation cases."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from casecast.learners.rows import Rows

SUREST = 12.0  # in log odds: only a decided case gets 0 or 1
SHARES = np.arange(11) / 10
SPREAD = 0.15  # of the share around what is expected, before any validation case is seen


def probability(log_odds: np.ndarray) -> np.ndarray:
    return expit(np.minimum(np.maximum(log_odds, -SUREST, dtype=np.float64), SUREST))


def mix(trees: np.ndarray, lstm: np.ndarray | None, share: float) -> np.ndarray:
    return trees if lstm is None else (1 - share) * trees + share * lstm


def best_share(
    trees: np.ndarray,
    lstm: np.ndarray | None,
    rows: Rows,
    losses: Callable[[np.ndarray], np.ndarray],
    expected: float = 0.4,
) -> float:
    """The LSTM's share that has the least loss. Few cases move it little from `expected`."""
    if lstm is None or not len(lstm):
        return 0.0

    def surprise(share: float) -> float:
        loss = rows.weight @ losses(mix(trees, lstm, share))
        return rows.groups * np.log(loss + 1e-12) + ((share - expected) / SPREAD) ** 2 / 2

    return float(min(SHARES, key=surprise))
