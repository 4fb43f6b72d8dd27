"""Counting how many of the waits that reach a bin end in it, as an actuary does."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from casecast.learners.rows import Rows
from casecast.learners.survival.curves import Bins

QUANTILES = (*np.arange(1, 19) / 19, 0.98, 0.995)  # of the waits, at which the bins end
LEAST_WATCHED = 0.05  # of a bin, for a wait to count in it
TAIL_BINS = 8  # that the tail is fitted to
SHAPES = (0.05, 1.0)
STEEPEST = 4.0
PRIOR_CASES = 5  # that stand for the whole log in each cell of the table
SUREST = 1e-4


@dataclass(frozen=True, eq=False)
class Trials:
    """One for each bin that a wait reached while the log watched it."""

    row: np.ndarray
    bin: np.ndarray
    ended: np.ndarray
    watched: np.ndarray  # the share of the bin
    weight: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(*(array[chosen] for array in vars(self).values()))

    def counts(self, cell: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, the weight of the trials that ended, and of all."""
        at_risk = self.weight * np.where(self.ended, 1, self.watched)
        return np.bincount(cell, self.weight * self.ended, cells), np.bincount(cell, at_risk, cells)


def find_trials(waits: np.ndarray, weight: np.ndarray, bins: Bins) -> Trials:
    """`waits` has two columns: the days until the end, and for how many days the log watched.

    A wait that has not ended has infinity for the first.
    """
    days, watched = waits[:, :1], bins.passed(waits[:, 1])
    reached = (days > bins.starts) | (np.arange(len(bins)) == 0)
    row, at = np.nonzero(reached & (watched > LEAST_WATCHED))
    return Trials(row, at, days[row, 0] <= bins.ends[at], watched[row, at], weight[row])


def fit_bins(waits: np.ndarray) -> Bins:
    """Bins that hold about as many waits each, and a tail that goes on as the last ones fall."""
    seen = waits.min(axis=1)
    seen = seen[seen > 0] if (seen > 0).any() else np.ones(1)
    edges = np.unique([0, *np.quantile(seen, QUANTILES).astype(np.float32).tolist()])
    bins = Bins(tuple(edges.tolist()))
    if len(bins) <= TAIL_BINS + 1:
        return bins
    trials = find_trials(waits, np.ones(len(waits)), bins)
    ended, at_risk = (it[-TAIL_BINS:] + 0.5 for it in trials.counts(trials.bin, len(bins)))
    logs = np.log(edges[-TAIL_BINS - 1 :] / edges[-1])
    # Under a Weibull curve, the log of the fall for each doubling of time is a straight line.
    falls = -np.log1p(-ended / (at_risk + 0.5)) / np.diff(logs)
    middles = (logs[:-1] + logs[1:]) / 2
    shape = np.clip(np.polyfit(middles, np.log(falls), 1, w=np.sqrt(ended))[0], *SHAPES)
    tail = np.average((falls * np.exp(-shape * middles))[-3:], weights=ended[-3:])
    return Bins(bins.edges, float(np.clip(tail, 1.2 - shape, STEEPEST)), float(shape))


def fit_life_table(rows: Rows, level: np.ndarray, levels: int, bins: Bins) -> np.ndarray:
    """The log odds of ending in each bin for each level, such as a last activity: [levels, bins].

    The rows' targets are waits. A level that few cases have falls back on all.
    """
    trials, case = find_trials(rows.target, rows.weight, bins), rows.weight.sum() / rows.groups
    ended, at_risk = trials.counts(level[trials.row] * len(bins) + trials.bin, levels * len(bins))
    ended, at_risk = ended.reshape(levels, -1), at_risk.reshape(levels, -1)
    vague = 0.3 * (bins.widths > 0)
    pooled = (ended.sum(axis=0) + vague * case) / (at_risk.sum(axis=0) + case)
    cases = np.bincount(np.unique(rows.group * levels + level) % levels, minlength=levels)
    prior = PRIOR_CASES * ((np.bincount(level, rows.weight, levels) + 1) / (cases + 1))[:, None]
    hazards = (ended + prior * pooled) / (at_risk + prior)
    return logit(hazards.clip(SUREST, 1 - SUREST))
