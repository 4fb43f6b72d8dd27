"""Extreme gradient boosting."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import treelite
import xgboost

from casecast.learners.learner import Effort
from casecast.learners.rows import Rows
from casecast.storage.parts import stored
from casecast.workers.deadline import Deadline

FEW_ROWS = 32


@stored("xgboost", "json")
@dataclass(frozen=True)
class XgboostTrees:
    json: bytes

    @cached_property
    def booster(self) -> xgboost.Booster:
        booster = _Booster(model_file=bytearray(self.json))
        booster.set_param({"nthread": 1})
        return booster

    @property
    def rounds(self) -> int:
        return self.booster.num_boosted_rounds()

    def score(self, table: np.ndarray) -> np.ndarray:
        """Log odds."""
        if len(table) <= FEW_ROWS:
            # XGBoost reads the machine's processor quota in each call, which outweighs a few rows.
            return treelite.gtil.predict(self._light, table, nthread=1, pred_margin=True).ravel()
        return self.booster.inplace_predict(table, predict_type="margin", validate_features=False)

    def credit(self, table: np.ndarray) -> np.ndarray:
        """Each column's part of each row's score, by the method of `paths`."""
        types = self.booster.feature_types
        matrix = xgboost.DMatrix(table, feature_types=types, enable_categorical=True, nthread=1)
        return self.booster.predict(matrix, pred_contribs=True, approx_contribs=True)[:, :-1]

    @cached_property
    def _light(self) -> treelite.Model:
        return treelite.frontend.from_xgboost_json(self.json, allow_unknown_field=True)


@dataclass(frozen=True)
class Xgboost:
    """How to grow trees. `parameters` are XGBoost's own, and win over what is set by cases."""

    rounds: int
    parameters: dict[str, Any] = field(default_factory=dict)
    cases_a_leaf: float = 0
    cases_of_shrinkage: float = 0
    patience: int | None = None

    def fit(
        self, rows: Rows, held_out: Rows | None, rounds: int, seed: int, deadline: Deadline
    ) -> XgboostTrees:
        rate = float(np.average(rows.target, weights=rows.weight))
        parameters: dict[str, Any] = {
            "objective": "binary:logistic",
            "base_score": min(max(rate, 1e-6), 1 - 1e-6),  # A fold may have one class only.
            # XGBoost weighs a leaf by its hessian, which is p(1 - p) for each row.
            "min_child_weight": self.cases_a_leaf * rows.per_group * rate * (1 - rate),
            "lambda": max(1, self.cases_of_shrinkage * rows.per_group),
            "max_cat_to_onehot": 2**15,  # splits on one level overfit less than splits on sets
            "max_bin": 32,
            "nthread": 1,
            "seed": seed,
        } | self.parameters
        training = xgboost.QuantileDMatrix(**_contents(rows), max_bin=parameters["max_bin"])
        watched = []
        stops: list[xgboost.callback.TrainingCallback] = [_StopAt(deadline)]
        if self.patience is not None and held_out is not None:
            # Scoring a plain matrix after each round is far quicker than a quantised one.
            watched = [(xgboost.DMatrix(**_contents(held_out)), "held_out")]
            stops.append(xgboost.callback.EarlyStopping(rounds=self.patience, save_best=True))
        booster = xgboost.train(
            parameters, training, rounds, evals=watched, callbacks=stops[::-1], verbose_eval=False
        )
        return XgboostTrees(bytes(booster.save_raw("json")))


def boosted_trees(effort: Effort) -> Xgboost:
    parameters = {"eta": effort.learning_rate, "max_depth": 4, "colsample_bytree": 0.4}
    return Xgboost(effort.rounds, parameters, 5, 2, effort.patience)


class _Booster(xgboost.Booster):
    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        """As Python exits, XGBoost's library may be gone already, which prints a traceback."""
        if not is_exiting():
            super().__del__()


class _StopAt(xgboost.callback.TrainingCallback):
    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        return self.deadline.left < 0


def _contents(rows: Rows) -> dict[str, Any]:
    types = ["c" if column in rows.categorical else "q" for column in range(rows.table.shape[1])]
    return {
        "data": rows.table,
        "label": rows.target,
        "weight": rows.weight,
        "feature_types": types,
        "enable_categorical": True,
        "nthread": 1,
    }
