"""Boosted trees for the hazard: the chance that a wait ends in a bin, given that it gets there.

A wait has a row for each bin, in which its clocks stand as they will at the bin's start. So one
split finds a rule such as "closed after 30 idle days", whenever the case is asked about.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casecast.learners.lightgbm_trees import LightGbm, LightGbmTrees
from casecast.learners.rows import Rows
from casecast.learners.survival.curves import Bins
from casecast.learners.survival.life_table import find_trials, fit_life_table
from casecast.storage.parts import stored
from casecast.workers.deadline import Deadline

BLOCK = 400  # waits at a time
FAVOUR = 3  # for the trials that ended, when a sample is drawn
HANDICAP = 0.3  # on the gain of a column other than the main ones: those memorise cases
RECENCY = 0.5  # the log of the latest trial's weight over the earliest's


@stored("hazard_layout", "kept running clock")
@dataclass(frozen=True)
class Layout:
    """Places in the feature table."""

    kept: tuple[int, ...]  # that the trees see
    running: tuple[int, ...]  # of those, the ones that count days up to now
    clock: tuple[int, ...]  # days open, days idle, hour and weekday, if the table has them

    def rows(self, table: np.ndarray, bins: Bins, at: np.ndarray) -> np.ndarray:
        """The trees' columns for each row of the table, at each of its bins in `at`.

        `at` has one row of bins for all, or one for each.
        """
        ahead, width = bins.starts[at].astype(np.float32), bins.widths[at]
        rows = table.take(self.sources, axis=1)[:, None] + ahead[:, :, None] * self._runs
        rows[:, :, len(self.kept)] = at
        if self.clock:
            day = rows[:, :, -1] + rows[:, :, -2] / 24 + ahead
            # In a long bin these would only tell cases apart.
            rows[:, :, -2] = np.where(width < 0.5, day % 1, np.nan)
            rows[:, :, -1] = np.where(width < 5, day % 7, np.nan)
        return rows.reshape(-1, len(self.sources))

    @cached_property
    def sources(self) -> np.ndarray:
        """For each of the trees' columns, the table's that it comes from; -1 for the bin."""
        return np.array([*self.kept, -1, *self.clock])

    @cached_property
    def _runs(self) -> np.ndarray:
        runs = np.zeros(len(self.sources), np.float32)
        runs[: len(self.kept)] = np.isin(self.kept, self.running)
        return runs


@stored("hazard_trees", "bins life_table layout trees")
@dataclass(frozen=True)
class HazardTrees:
    """Trees that correct a life table by the last activity."""

    bins: Bins
    life_table: tuple[tuple[float, ...], ...]
    layout: Layout
    trees: LightGbmTrees

    @cached_property
    def by_last_activity(self) -> np.ndarray:
        return np.array(self.life_table)

    def hazards(self, table: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The log odds of ending in each bin: [rows, bins]."""
        hazards = self.by_last_activity[last]
        for first in range(0, len(table), BLOCK):
            scores = self.trees.score(self._rows(table[first : first + BLOCK]))
            hazards[first : first + BLOCK] += scores.reshape(-1, len(self.bins))
        return hazards

    def credit(self, table: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each column's part in the trees' log odds, summed over bins by weights [rows, bins]."""
        credits = np.zeros((len(table), table.shape[1] + 1))
        for block in (slice(first, first + BLOCK) for first in range(0, len(table), BLOCK)):
            own = self.trees.credit(self._rows(table[block])).reshape(*weights[block].shape, -1)
            summed = np.einsum("rb,rbc->cr", weights[block], own)
            np.add.at(credits[block].T, self.layout.sources, summed)
        return credits[:, :-1]

    def _rows(self, table: np.ndarray) -> np.ndarray:
        return self.layout.rows(table, self.bins, np.arange(len(self.bins))[None])


@dataclass(frozen=True)
class HazardLearner:
    bins: Bins
    layout: Layout
    main: tuple[int, ...]  # the table's columns that have no handicap
    activities: int
    learning_rate: float
    most_rows: int
    seed: int

    def fit(
        self, rows: Rows, last: np.ndarray, is_idle: np.ndarray, deadline: Deadline
    ) -> HazardTrees:
        """The rows' targets are waits. The table is that of the idle rows, as a list has them."""
        bins, layout = self.bins, self.layout
        life_table = fit_life_table(rows, last, self.activities, bins)
        if is_idle.any():
            never_idle = np.setdiff1d(last, last[is_idle])
            of_idle = fit_life_table(rows[is_idle], last[is_idle], self.activities, bins)
            of_idle[never_idle] = life_table[never_idle]
            life_table = of_idle

        trials = find_trials(rows.target, rows.weight, bins)
        favour = np.where(trials.ended, FAVOUR, 1)
        chance = np.minimum(favour * self.most_rows / favour.sum(), 1)
        drawn = np.random.default_rng(self.seed).random(len(chance)) < chance
        trials = replace(trials, weight=trials.weight / chance)[drawn]
        table, ahead = rows.table[trials.row], bins.starts[trials.bin]

        watched = rows.target[:, 1]
        later = np.sort(watched).searchsorted(watched[trials.row] - ahead) / len(watched)
        weight = trials.weight * np.exp(-RECENCY * later)
        if layout.clock:  # The end of an old case is seen from many moments, and is still one end.
            age = table[:, layout.clock[0]] + ahead
            weight /= age + np.median(age) + bins.ends[1]
        stacked = Rows(
            layout.rows(table, bins, trials.bin[:, None]),
            tuple(np.flatnonzero(np.isin(layout.sources, rows.categorical)).tolist()),
            trials.ended,
            weight / weight.mean(),
            rows.group[trials.row],
            life_table[last[trials.row], trials.bin] + np.log(trials.watched),
        )
        is_main = np.isin(layout.sources, [*self.main, *layout.clock, -1])
        parameters = {
            "learning_rate": self.learning_rate,
            "num_leaves": 32,
            "feature_fraction": 0.5,
            "feature_contri": np.where(is_main, 1, HANDICAP).tolist(),
            "max_cat_threshold": 4,
            "max_delta_step": 4,
        }
        learner = LightGbm(round(7.5 / self.learning_rate), parameters, 10, 2)
        trees = learner.fit(stacked, None, learner.rounds, self.seed, deadline)
        return HazardTrees(bins, tuple(map(tuple, life_table.tolist())), layout, trees)
