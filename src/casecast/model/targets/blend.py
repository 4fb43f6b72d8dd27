"""Blending the trees with the LSTM, by what did best on validation cases."""

from collections.abc import Callable

import numpy as np

SHARES = np.linspace(0, 1, 11)


def mix(trees: np.ndarray, lstm: np.ndarray | None, share: float) -> np.ndarray:
    return trees if lstm is None else (1 - share) * trees + share * lstm


def best_share(
    trees: np.ndarray, lstm: np.ndarray | None, loss: Callable[[np.ndarray], float]
) -> float:
    """The LSTM's share that has the least loss."""
    if lstm is None or not len(lstm):
        return 0.0
    return float(min(SHARES, key=lambda share: loss(mix(trees, lstm, share))))
