"""Bringing raw numbers and amounts to a range that a network can learn from."""

from types import ModuleType

import numpy as np

SAMPLE = 50_000  # rows, which are enough to place the bins


def fit_bins(numbers: np.ndarray, bins: int) -> np.ndarray:
    """The low edge, high edge, mean and slope of each column's bins: [4, columns, bins]."""
    fitted = np.zeros((4, numbers.shape[1], bins), np.float32)
    for at, column in enumerate(numbers[:: len(numbers) // SAMPLE + 1].T):
        known = column[np.isfinite(column)].astype(np.float64).clip(-1e30, 1e30)
        if len(known):
            edges = _edges(known, bins)
            low, high = edges[:-1], edges[1:]
            slope = np.where(high > low, 1 / np.maximum(high - low, 1e-30), 0)
            fitted[:, at] = low, high, known[:, None].clip(low, high).mean(axis=0), slope
    return fitted


def _edges(known: np.ndarray, bins: int) -> np.ndarray:
    values, counts = np.unique(known, return_counts=True)
    if len(values) <= bins + 1:
        return np.pad(values, (0, bins + 1 - len(values)), mode="edge")
    # A very common value counts for no more than one bin, and a long tail gets narrower bins.
    reached = np.cumsum(np.minimum(counts, len(known) / bins / 2))
    shares = 0.998 * np.sin(np.linspace(0, np.pi / 2, bins + 1))
    return values[np.searchsorted(reached, shares * reached[-1])]


def spread(xp: ModuleType, bins: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """How far each number has come through each of its bins, and whether it is missing.

    This is bounded whatever the number, and lets one linear layer draw any curve.
    """
    low, high, mean, slope = bins
    missing = xp.isnan(numbers)
    inside = xp.minimum(xp.maximum(numbers[:, :, None], low), high)
    filled = xp.where(missing[:, :, None], 0, (inside - mean) * slope)
    return xp.concatenate([filled.reshape(len(numbers), low.size), missing], axis=1)


def fit_range(amounts: np.ndarray) -> np.ndarray:
    """The unit, the least and the greatest of a target's amounts."""
    sizes = np.abs(amounts[amounts != 0])
    unit = np.median(sizes) if len(sizes) else 1
    return np.array([unit, amounts.min(), amounts.max()], np.float32)


def compress(amount_range: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Shorten the tails. The order is kept, and so is the median, which the heads predict."""
    return np.arcsinh(amounts / amount_range[0])


def expand(amount_range: np.ndarray, compressed: np.ndarray) -> np.ndarray:
    """Undo `compress`, within the amounts that training saw."""
    unit, least, greatest = amount_range
    return np.minimum(np.maximum(unit * np.sinh(compressed), least), greatest)
