"""The random forest and the gradient boosting machine, both grown by LightGBM."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import lightgbm
import numpy as np
from scipy.special import logit

from casecast.learners.learner import Effort
from casecast.learners.paths import Paths, find_paths
from casecast.learners.rows import Rows
from casecast.storage.parts import stored
from casecast.workers.deadline import Deadline

SUREST_VOTE = 0.995  # a forest's unanimous vote is not certainty
FEWEST_TO_BAG = 20  # cases. Of fewer, a tree may draw none.


@stored("lightgbm", "text is_forest")
@dataclass(frozen=True)
class LightGbmTrees:
    text: bytes
    is_forest: bool

    @cached_property
    def booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.text.decode())

    @property
    def rounds(self) -> int:
        return self.booster.current_iteration()

    def score(self, table: np.ndarray) -> np.ndarray:
        """The raw scores: log odds, for an outcome."""
        if self.is_forest:
            return _log_odds(self.booster.predict(table, num_threads=1))
        return np.asarray(self.booster.predict(table, raw_score=True, num_threads=1))

    def credit(self, table: np.ndarray) -> np.ndarray:
        """Each column's part of each row's score."""
        leaves = np.asarray(self.booster.predict(table, pred_leaf=True, num_threads=1))
        credits = self._paths.credit(leaves)
        if not self.is_forest:
            return credits
        # The trees vote in shares. Each row's credits are stretched alike, to add up to log odds.
        mean, moved = self._paths.means.mean(), credits.sum(axis=1)
        stretched = _log_odds(mean + moved / self.rounds) - _log_odds(mean)
        stretch = np.divide(stretched, moved, out=np.zeros_like(moved), where=moved != 0)
        return credits * stretch[:, None]

    @cached_property
    def _paths(self) -> Paths:
        return find_paths(self.booster)


@dataclass(frozen=True)
class LightGbm:
    """How to grow trees. `parameters` are LightGBM's own, and win over what is set by cases."""

    rounds: int
    parameters: dict[str, Any] = field(default_factory=dict)
    cases_a_leaf: float = 0
    cases_of_shrinkage: float = 0  # the L2 penalty, in cases' worth of rows
    patience: int | None = None  # stop after this many rounds that do not help on held-out rows
    is_forest: bool = False

    def fit(
        self, rows: Rows, held_out: Rows | None, rounds: int, seed: int, deadline: Deadline
    ) -> LightGbmTrees:
        parameters = {
            # LightGBM's forest averages its trees' outputs, which are shares only in regression.
            **({"boosting": "rf", "objective": "regression"} if self.is_forest else {}),
            **({} if self.is_forest else {"objective": "binary"}),
            "min_data_in_leaf": max(2, round(self.cases_a_leaf * rows.per_group)),
            "min_data_per_group": max(2, round(2 * self.cases_a_leaf * rows.per_group)),
            "lambda_l2": self.cases_of_shrinkage * rows.per_group,
            "max_bin": 63,
            "bin_construct_sample_cnt": 10_000,
            "feature_pre_filter": False,
            "force_row_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "verbosity": -1,
            "seed": seed,
        } | self.parameters
        if rows.groups < FEWEST_TO_BAG:
            parameters["bagging_by_query"] = False
        training = _dataset(rows, parameters)
        booster = lightgbm.Booster(parameters, training)
        watched = self.patience is not None and held_out is not None and len(held_out) > 0
        if watched and held_out is not None:
            booster.add_valid(_dataset(held_out, parameters, training), "held out")
        best_loss, best_round = np.inf, 0
        for done in range(1, rounds + 1):
            booster.update()
            loss = booster.eval_valid()[0][2] if watched else -done
            if loss < best_loss:
                best_loss, best_round = loss, done
            if done - best_round >= (self.patience or rounds) or deadline.left < 0:
                break
        return LightGbmTrees(booster.model_to_string(best_round).encode(), self.is_forest)


def forest(effort: Effort) -> LightGbm:
    """A random forest that draws whole cases for each tree."""
    parameters = {
        "num_leaves": 96,
        "extra_trees": True,
        "bagging_fraction": 0.7,
        "bagging_freq": 1,
        "bagging_by_query": True,
        "feature_fraction": 0.6,
    }
    return LightGbm(effort.trees, parameters, cases_a_leaf=1.5, is_forest=True)


def gbm(effort: Effort) -> LightGbm:
    parameters = {
        "learning_rate": effort.learning_rate,
        "num_leaves": 24,
        "extra_trees": True,
        "feature_fraction": 0.5,
    }
    return LightGbm(effort.rounds, parameters, 6, 2, effort.patience)


def _log_odds(votes: Any) -> np.ndarray:
    return logit(np.minimum(np.maximum(votes, 1 - SUREST_VOTE), SUREST_VOTE))


def _dataset(
    rows: Rows, parameters: dict[str, Any], reference: lightgbm.Dataset | None = None
) -> lightgbm.Dataset:
    firsts = np.flatnonzero(np.append(True, rows.group[1:] != rows.group[:-1]))
    return lightgbm.Dataset(
        rows.table,
        rows.target,
        weight=rows.weight,
        group=np.diff(firsts, append=len(rows)),  # cases, for `bagging_by_query`
        init_score=rows.start,
        categorical_feature=list(rows.categorical),
        reference=reference,
        params=parameters,
    )
