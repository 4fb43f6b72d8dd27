"""The stack as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from casecast.errors import InputError, one_of
from casecast.learners.recipes import RECIPES
from casecast.learners.rows import Rows
from casecast.learners.stack import combine
from casecast.workers.jobs import run_jobs


class StackClassifier(ClassifierMixin, BaseEstimator):
    """Random forest, GBM and XGBoost under a GLM, for two classes.

    `categorical` lists the columns that hold codes from 0 up. NaN is a missing value.
    """

    def __init__(
        self, preset: str = "balanced", categorical: Sequence[int] = (), random_state: int = 0
    ) -> None:
        self.preset = preset
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` gives each row's case, so that no case is split between folds."""
        recipe = RECIPES[one_of(RECIPES, "preset", self.preset)]
        table, y = validate_data(self, X, y, dtype=np.float32, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, target = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            found = len(self.classes_)
            raise InputError(f"Only binary classification is supported. Found {found} class(es).")
        group = np.arange(len(y)) if groups is None else np.asarray(groups)
        if group.shape != y.shape:
            raise InputError(f"`groups` has {len(group)} values for {len(y)} rows.")
        group = np.unique(
            group.astype(str) if group.dtype == object else group, return_inverse=True
        )[1]
        rows = Rows(table, tuple(self.categorical), target, np.ones(len(y)), group)

        if recipe.folds_by_case and rows.groups < recipe.folds:
            raise InputError(f"The {recipe.folds} folds need as many groups, not {rows.groups}.")
        done = run_jobs(recipe.jobs(rows, self.random_state or 0))
        self.stack_, _ = combine(recipe.fits(done), rows)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = validate_data(self, X, dtype=np.float32, ensure_all_finite="allow-nan", reset=False)
        true = expit(self.stack_.scores(table)["stack"])
        return np.column_stack([1 - true, true])

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags
