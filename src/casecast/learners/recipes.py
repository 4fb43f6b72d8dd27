"""The stack's learners and folds, for each preset."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from casecast.learners.appendix import learners_of
from casecast.learners.balance import Balanced
from casecast.learners.bucketing import Bucketed
from casecast.learners.deadline import Deadline
from casecast.learners.lightgbm_trees import LightGbm
from casecast.learners.rows import Rows
from casecast.learners.stack import CrossFit, Learner, cross_fit
from casecast.learners.tuning import Search, tune
from casecast.learners.xgboost_trees import Xgboost


@dataclass(frozen=True)
class Recipe:
    learners: Mapping[str, Learner]
    folds: int
    folds_by_case: bool = True
    search: Search | None = None
    balance: str = "none"
    bucketing: str = "none"

    def fit_member(
        self,
        name: str,
        rows: Rows,
        folds: np.ndarray,
        bucket_columns: tuple[int, ...],
        seed: int,
        deadline: Deadline,
    ) -> CrossFit:
        """Tune a learner on the pooled rows, then fit it in each fold and on all rows."""
        learner = self.learners[name]
        if self.search:
            learner = tune(name, learner, rows, self.search, seed, deadline.share(0.5))
        if self.balance != "none":
            learner = Balanced(learner, self.balance)
        if self.bucketing != "none":
            learner = Bucketed(learner, bucket_columns, clustered=self.bucketing == "cluster")
        return cross_fit(learner, rows, folds, seed, deadline)


def _by_cases(trees: int, learning_rate: float, folds: int) -> Recipe:
    """Learners that are regularised by the number of cases, since prefixes are near copies."""
    rounds, patience = round(25 / learning_rate), round(1.5 / learning_rate)
    forest = {
        "num_leaves": 96,
        "bagging_fraction": 0.5,
        "bagging_freq": 1,
        "feature_fraction": 0.6,
        "feature_fraction_bynode": 0.5,
    }
    gbm = {
        "learning_rate": learning_rate,
        "num_leaves": 24,
        "extra_trees": True,
        "feature_fraction": 0.5,
    }
    xgboost = {"eta": learning_rate, "max_depth": 4, "colsample_bytree": 0.4}
    return Recipe(
        {
            "forest": LightGbm(trees, forest, cases_a_leaf=2, is_forest=True),
            "gbm": LightGbm(rounds, gbm, 3, 2, patience),
            "xgboost": Xgboost(rounds, xgboost, 5, 2, patience),
        },
        folds,
    )


RECIPES = {
    "fast": _by_cases(trees=25, learning_rate=0.15, folds=3),
    "balanced": _by_cases(trees=60, learning_rate=0.07, folds=3),
    "best": replace(_by_cases(trees=200, learning_rate=0.03, folds=5), search=Search("tpe")),
    "paper": Recipe(learners_of("bpic2012"), folds=10, folds_by_case=False),
}
