"""The chance that a silent case never moves again: a mixture cure model of the waits.

Of the cases that reach a point of the process, a share `cure` stops there for good. The others
move on, after a wait with the survival function S. So after a silence of t,

    P(never moves again) = cure / (cure + (1 - cure) S(t)).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from casecast.log.event_log import SECOND

# Where each bin of time begins: four bins for each doubling, from a second to over a century.
BINS = np.append(0, SECOND * 2 ** (np.arange(128) / 4)).astype(np.int64)
# The cure shares that are weighed, and their prior: two points in three of a process stop no case.
CURES = np.append(0, 1 / (1 + np.exp(-np.arange(-10, 10.1, 0.2))))
_JEFFREYS = np.sqrt(CURES * (1 - CURES))
PRIOR = np.where(CURES == 0, 2 / 3, _JEFFREYS / _JEFFREYS.sum() / 3)
LIKE_PARENT = 0.6  # the prior chance that a point has the cure share of its parent
PARENT_WAITS = 2  # the waits that a parent's S counts for
HEAVIEST_WEIGHT = 10  # so that a few late reopenings cannot speak for all the younger cases


@dataclass(frozen=True)
class Waits:
    """What followed some events, one a row. Times are places in `BINS`."""

    length: np.ndarray  # the wait for the case's next event, or else its silence so far
    moved: np.ndarray  # whether there was a next event
    watched: np.ndarray  # the time from the event to the export

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.length[rows], self.moved[rows], self.watched[rows])


@dataclass(frozen=True)
class CureModel:
    """A row for each point of a process."""

    belief: np.ndarray  # the distribution of its cure share over `CURES`
    survival: np.ndarray  # S at each of `BINS`

    @classmethod
    def prior(cls, waits: Waits) -> Self:
        """For a step of which nothing is known: its wait is the longest of four from the log."""
        moved = np.bincount(waits.length[waits.moved & (waits.length > 0)], minlength=len(BINS))
        watched = _from_here_on(np.bincount(waits.watched, minlength=len(BINS))[None])
        return cls(PRIOR[None], 1 - (1 - _survival(moved[None], watched)) ** 4)

    @property
    def cure(self) -> np.ndarray:
        """The median, which is 0 until some silences speak against that."""
        return CURES[np.argmax(self.belief.cumsum(axis=1) >= 0.5, axis=1)]

    @property
    def chance(self) -> np.ndarray:
        """That a case never moves again, for each point and each bin of silence."""
        cure = self.cure[:, None]
        return cure / np.maximum(cure + (1 - cure) * self.survival, 1e-12)

    def refine(self, waits: Waits, point: np.ndarray, parent: np.ndarray) -> Self:
        """The model of finer points, from each wait's `point` and each point's `parent` here."""

        def count(bins: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
            cells = (point * len(BINS) + bins)[rows]
            return np.bincount(cells, minlength=len(parent) * len(BINS)).reshape(-1, len(BINS))

        moved, silent = count(waits.length, waits.moved), count(waits.length, ~waits.moved)
        movers = moved.sum(axis=1, keepdims=True)
        own = _survival(moved, _from_here_on(count(waits.watched, slice(None))))
        survival = (movers * own + PARENT_WAITS * self.survival[parent]) / (movers + PARENT_WAITS)

        fit = movers * np.log1p(-CURES)
        points, bins = silent.nonzero()
        still = CURES + (1 - CURES) * np.maximum(survival[points, bins], 1e-12)[:, None]
        np.add.at(fit, points, silent[points, bins][:, None] * np.log(still))
        prior = LIKE_PARENT * self.belief[parent] + (1 - LIKE_PARENT) * PRIOR
        belief = prior * np.exp(fit - fit.max(axis=1, keepdims=True))
        return type(self)(belief / belief.sum(axis=1, keepdims=True), survival)


def bin_of(time: np.ndarray) -> np.ndarray:
    return np.searchsorted(BINS, time, "right") - 1


def _survival(moved: np.ndarray, watched: np.ndarray) -> np.ndarray:
    """S from the waits that ended in each bin, and the events that were watched at least so long.

    A long wait stands for those that the export cut short (inverse probability of censoring
    weights). Beyond the time that the log can show, S falls as 1 / t. Under such a tail, the mass
    beyond that horizon equals the sum of (wait / horizon)² over the waits before it.
    """
    weight = watched[:, :1] / np.maximum(watched, 1e-12)
    seen = moved * np.minimum(weight, HEAVIEST_WEIGHT)
    horizon = BINS[(weight <= HEAVIEST_WEIGHT).sum(axis=1, keepdims=True) - 1] + 1
    unseen = (seen * np.minimum(BINS / horizon, 1) ** 2).sum(axis=1, keepdims=True)
    waiting = _from_here_on(seen) + unseen * horizon / np.maximum(BINS, horizon)
    return waiting / np.maximum(waiting[:, :1], 1e-12)


def _from_here_on(counts: np.ndarray) -> np.ndarray:
    return counts[:, ::-1].cumsum(axis=1)[:, ::-1]
