"""Survival curves: for each row, the chance that a wait lasts beyond any number of days."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from casecast.storage.parts import stored

TINY = 1e-9


@stored("time_bins", "edges tail shape")
@dataclass(frozen=True)
class Bins:
    """Bin `k` holds the waits that end by `edges[k]` days. The first edge is 0: over already.

    At the last edge, survival falls as the days to the power of minus `tail`. It goes on as a
    Weibull curve of that `shape`: near 0 it keeps to that power, and at 1 it is exponential.
    """

    edges: tuple[float, ...]
    tail: float = 1.0
    shape: float = 1.0

    def __len__(self) -> int:
        return len(self.edges)

    @cached_property
    def ends(self) -> np.ndarray:
        return np.array(self.edges)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.append(0, self.ends[:-1])

    @cached_property
    def widths(self) -> np.ndarray:
        return self.ends - self.starts

    def fall(self, days: np.ndarray) -> np.ndarray:
        """The share of the survival at the last edge that is left after so many days."""
        times = np.maximum(days / self.edges[-1], 1)
        return np.exp(-self.tail * (times**self.shape - 1) / self.shape)

    def days_to_fall(self, share: np.ndarray) -> np.ndarray:
        """The inverse of `fall`."""
        powered = 1 - self.shape * np.log(np.minimum(share, 1)) / self.tail
        return self.edges[-1] * powered ** (1 / self.shape)

    def passed(self, days: np.ndarray) -> np.ndarray:
        """How much of each bin has gone by after so many days, from 0 to 1: [rows, bins]."""
        shares = ((days[:, None] - self.starts) / np.maximum(self.widths, TINY)).clip(0, 1)
        shares[:, 0] = days >= 0
        return shares


@dataclass(frozen=True, eq=False)
class Curves:
    """Straight between the edges, and then calibrated to `shift + slope * log odds`."""

    bins: Bins
    survival: np.ndarray  # [rows, bins]: the chance of outlasting each edge
    shift: np.ndarray | float = 0.0
    slope: np.ndarray | float = 1.0
    # For each row, a chance on the curve and what it is to be. Each side keeps its shape.
    moved: tuple[np.ndarray, np.ndarray] | None = None

    def beyond(self, days: np.ndarray) -> np.ndarray:
        """Each row's chance of lasting longer than its number of days."""
        ends, rows = self.bins.ends, np.arange(len(days))
        at = ends[1:-1].searchsorted(days) + 1
        before, after = self.survival[rows, at - 1], self.survival[rows, at]
        share = np.minimum(np.maximum(days - ends[at - 1], 0) / self.bins.widths[at], 1)
        plain = _unsure((before + share * (after - before)) * self.bins.fall(days))
        chance = _unsure(expit(self.shift + self.slope * logit(plain)))
        return _stretched(chance, *self.moved) if self.moved else chance

    def days(self, chances: np.ndarray) -> np.ndarray:
        """The days that each row outlasts with each of the chances: [rows, chances].

        `chances` is one list for all rows, or one for each.
        """
        if self.moved:
            chances = _stretched(chances, self.moved[1][:, None], self.moved[0][:, None])
        shift, slope = np.reshape(self.shift, (-1, 1)), np.reshape(self.slope, (-1, 1))
        level = _unsure(expit((logit(chances) - shift) / slope))
        ends, rows = self.bins.ends, np.arange(len(self.survival))[:, None]
        outlasted = (self.survival[:, None, :] > level[:, :, None]).sum(axis=2)
        at = np.minimum(np.maximum(outlasted, 1), len(ends) - 1)
        before, after = self.survival[rows, at - 1], self.survival[rows, at]
        share = np.maximum(before - level, 0) / np.maximum(before - after, TINY**2)
        inside = ends[at - 1] + share * self.bins.widths[at]
        tail = self.bins.days_to_fall(level / np.maximum(after, TINY))
        return np.where(outlasted == len(ends), tail, inside)


def _unsure(chance: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(chance, TINY), 1 - TINY)


def _stretched(chance: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.where(chance < old, chance * new / old, 1 - (1 - chance) * (1 - new) / (1 - old))


def survival_of(hazards: np.ndarray) -> np.ndarray:
    """From the log odds of ending in each bin, given that it is reached."""
    return np.cumprod(expit(-hazards), axis=1)
