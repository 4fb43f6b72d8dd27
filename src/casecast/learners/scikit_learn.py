"""Any scikit-learn classifier as a learner of the stack."""

from dataclasses import dataclass, field
from itertools import batched
from typing import Any

import numpy as np
from scipy.special import logit
lazy from sklearn.base import clone
lazy from sklearn.compose import make_column_transformer
lazy from sklearn.impute import SimpleImputer
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
lazy from sklearn.utils.validation import has_fit_parameter

from casecast.errors import InputError
from casecast.learners.rows import Rows
from casecast.workers.deadline import Deadline

MOST_LEVELS = 50  # of a category, that get a column of their own
SUREST = 0.999  # a leaf or a neighbourhood of one class is not certainty
CELLS_AT_A_TIME = 2_000_000


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """It has no stored form, since only a pickle could hold any classifier."""

    name: str
    prepare: Any
    classifier: Any
    usual: np.ndarray  # a row of the table, which credits are measured from
    rounds: int = 1

    def __repr__(self) -> str:
        return f'the learner "{self.name}"'

    def score(self, table: np.ndarray) -> np.ndarray:
        if not len(table):
            return np.zeros(0)
        prepared = self.prepare.transform(table)
        if hasattr(self.classifier, "predict_proba"):
            chance = self.classifier.predict_proba(prepared)[:, 1]
        elif hasattr(self.classifier, "decision_function"):
            return self.classifier.decision_function(prepared)  # The metalearner scales it.
        else:
            chance = self.classifier.predict(prepared)
        return logit(np.clip(chance, 1 - SUREST, SUREST, dtype=float))

    def credit(self, table: np.ndarray) -> np.ndarray:
        """Turn the usual row into each row a column at a time. A column gets the score's move."""
        row, column = np.nonzero(~np.isclose(table, self.usual, 0, 0, equal_nan=True))
        scores, columns = np.empty(len(row)), np.arange(table.shape[1])
        for steps in batched(range(len(row)), CELLS_AT_A_TIME // len(columns) + 1, strict=False):
            at = list(steps)
            scores[at] = self.score(
                np.where(columns <= column[at, None], table[row[at]], self.usual)
            )
        is_first = np.diff(row, prepend=-1) > 0
        before = np.where(is_first, self.score(self.usual[None]), np.roll(scores, 1))
        credits = np.zeros(table.shape)
        credits[row, column] = scores - before
        return credits


@dataclass(frozen=True)
class ScikitLearn:
    """The classifier gets a dense table of values from 0 to 1, with none missing."""

    name: str
    classifier: Any
    rounds: int = field(default=1, init=False)

    def fit(
        self, rows: Rows, held_out: Rows | None, rounds: int, seed: int, deadline: Deadline
    ) -> FittedClassifier:
        one_hot = OneHotEncoder(
            handle_unknown="infrequent_if_exist", max_categories=MOST_LEVELS, dtype=np.float32
        )
        filled = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        prepare = make_column_transformer(
            (one_hot, list(rows.categorical)),
            remainder=make_pipeline(filled, MinMaxScaler(clip=True)),
            sparse_threshold=0,
        ).fit(rows.table)
        usual = np.sort(rows.table, axis=0)[len(rows) // 2]  # the median, or mostly missing
        weights = {"sample_weight": rows.weight}
        if not has_fit_parameter(self.classifier, "sample_weight"):
            rows, weights = _resampled(rows, seed), {}
        try:
            table = prepare.transform(rows.table)
            classifier = fit_clone(self.classifier, table, rows.target, rows.group, seed, **weights)
            fitted = FittedClassifier(self.name, prepare, classifier, usual)
            np.asarray_chkfinite(fitted.score(usual[None]))
        except ValueError as error:
            raise InputError(f'The learner "{self.name}" cannot be fitted: {error}') from error
        return fitted


def fit_clone(
    classifier: Any, table: np.ndarray, target: np.ndarray, case: np.ndarray, seed: int, **more: Any
) -> Any:
    """A seeded and fitted copy. A `fit` that takes `groups` gets each row's case."""
    copy = clone(classifier)
    copy.set_params(**{name: seed for name in copy.get_params() if name.endswith("random_state")})
    groups = {"groups": case} if has_fit_parameter(copy, "groups") else {}
    copy.fit(table, target.astype(int), **groups, **more)
    return copy


def name_of(classifier: Any) -> str:
    """The name of its class, or of its last step's."""
    steps = getattr(classifier, "steps", None)
    return name_of(steps[-1][1]) if steps else type(classifier).__name__


def _resampled(rows: Rows, seed: int) -> Rows:
    """Each row as often as its weight says, rounded at random. Equal weights change nothing."""
    copies = rows.weight / rows.weight.mean() + np.random.default_rng(seed).random(len(rows))
    return rows[np.repeat(np.arange(len(rows)), copies.astype(int))]
