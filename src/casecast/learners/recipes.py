"""The stack's learners and folds, for each preset."""

from dataclasses import dataclass

from casecast.learners.lightgbm_trees import LightGbm
from casecast.learners.stack import Learner
from casecast.learners.xgboost_trees import Xgboost


@dataclass(frozen=True)
class Recipe:
    learners: dict[str, Learner]
    folds: int
    folds_by_case: bool = True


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


def _paper() -> Recipe:
    """The second table of Tama and Comuzzi's Appendix A, in these libraries' terms."""
    # Splitting on one level at a time is what one-hot columns allow.
    deep = {"num_leaves": 2048, "max_cat_to_onehot": 2**15, "bagging_freq": 1}
    forest = {
        "max_depth": 26,
        "min_data_in_leaf": 2,
        "max_bin": 255,
        "bagging_fraction": 0.85,
        "feature_fraction_bynode": 0.34,
    }
    gbm = {
        "max_depth": 24,
        "min_data_in_leaf": 4,
        "max_bin": 255,
        "learning_rate": 0.05,
        "bagging_fraction": 0.7,
        "feature_fraction_bynode": 0.29,
    }
    xgboost = {
        "max_depth": 27,
        "min_child_weight": 2,
        "max_bin": 256,
        "eta": 0.05,
        "subsample": 0.78,
        "colsample_bylevel": 0.58,
        "colsample_bytree": 0.52,
    }
    learners: dict[str, Learner] = {
        "forest": LightGbm(100, deep | forest, is_forest=True),
        "gbm": LightGbm(100, deep | gbm),
        "xgboost": Xgboost(100, xgboost),
    }
    return Recipe(learners, folds=10, folds_by_case=False)


RECIPES = {
    "fast": _by_cases(trees=25, learning_rate=0.15, folds=3),
    "balanced": _by_cases(trees=60, learning_rate=0.07, folds=3),
    "best": _by_cases(trees=200, learning_rate=0.03, folds=5),
    "paper": _paper(),
}
