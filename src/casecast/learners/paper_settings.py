"""The settings of Tama and Comuzzi's Appendix A, which are H2O's, in these libraries' terms."""

from typing import NamedTuple

from casecast.learners.lightgbm_trees import LightGbm
from casecast.learners.xgboost_trees import Xgboost

PAPER_LEARNERS = ("forest", "gbm", "xgboost")
TREES = 100
LEARN_RATE = 0.05
# H2O limits only the depth. LightGBM needs a number, and its time grows with the square of it.
MOST_LEAVES = 1024
MOST_BINS = 256  # also for H2O's adaptive histograms, which are binned anew at each node


class H2o(NamedTuple):
    """`nbins_cats` and `col_sample_rate_level` have no counterpart, and are left out."""

    min_rows: int
    max_depth: int
    sample_rate: float
    col_sample_rate_tree: float
    min_split_improvement: float
    col_sample_rate: float = 1
    nbins: int = 256
    adaptive: bool = False  # any `histogram_type` but global quantiles


def port(name: str, h2o: H2o) -> LightGbm | Xgboost:
    """The "forest", "gbm" or "xgboost" with these settings."""
    if name == "xgboost":
        parameters = {
            "eta": LEARN_RATE,
            "min_child_weight": h2o.min_rows,
            "max_depth": h2o.max_depth,
            "subsample": h2o.sample_rate,
            "colsample_bytree": h2o.col_sample_rate_tree,
            "colsample_bylevel": h2o.col_sample_rate,
            "gamma": h2o.min_split_improvement,
            "max_bin": h2o.nbins,
            "max_cached_hist_node": 1024,  # Deep trees are quicker with a cache that is small.
        }
        return Xgboost(TREES, parameters)
    is_forest = name == "forest"
    parameters = {
        "learning_rate": LEARN_RATE,
        "min_data_in_leaf": h2o.min_rows,
        "max_depth": h2o.max_depth,
        "num_leaves": min(MOST_LEAVES, 2**h2o.max_depth),
        # LightGBM refuses a forest whose trees would all be the same.
        "bagging_fraction": min(h2o.sample_rate, 0.99 if is_forest else 1),
        "bagging_freq": 1,
        "feature_fraction": h2o.col_sample_rate_tree,
        "feature_fraction_bynode": h2o.col_sample_rate,
        "min_gain_to_split": h2o.min_split_improvement,
        "max_bin": (MOST_BINS if h2o.adaptive else min(h2o.nbins, MOST_BINS)) - 1,
        "max_cat_to_onehot": 2**15,  # one level a split is what one-hot columns allow
    }
    return LightGbm(TREES, parameters, is_forest=is_forest)


TABLES = {
    "bpic2011": (
        H2o(2, 24, 0.59, 0.31, 1e-6, 1, 256),
        H2o(2, 25, 0.72, 0.58, 1e-4, 0.54, 128, adaptive=True),
        H2o(2, 27, 0.80, 0.52, 1e-8, 0.73),
    ),
    "bpic2012": (
        H2o(2, 26, 0.85, 0.34, 1e-8, 1, 256, adaptive=True),
        H2o(4, 24, 0.70, 0.29, 1e-4, 0.95, 32, adaptive=True),
        H2o(2, 27, 0.78, 0.52, 1e-4, 0.58),
    ),
    "bpic2013_push": (
        H2o(4, 26, 0.36, 0.72, 1e-8, 1, 1024),
        H2o(1, 21, 0.64, 0.65, 1e-8, 0.50, 512, adaptive=True),
        H2o(2, 12, 0.92, 0.71, 1e-8, 0.71),
    ),
    "bpic2013_wait": (
        H2o(4, 26, 0.70, 0.62, 1e-4, 1, 1024),
        H2o(4, 16, 0.50, 0.80, 1e-6, 0.75, 1024, adaptive=True),
        H2o(2, 25, 0.42, 0.39, 1e-6, 0.82),
    ),
    "bpic2013_pingpong": (
        H2o(4, 26, 0.70, 0.62, 1e-4, 1, 1024),
        H2o(8, 28, 0.64, 0.89, 0, 0.60, 16, adaptive=True),
        H2o(8, 12, 0.87, 0.75, 1e-6, 0.83),
    ),
    "bpic2015": (
        H2o(2, 26, 0.85, 0.34, 1e-8, 1, 256, adaptive=True),
        H2o(1, 21, 0.54, 0.32, 0, 0.72, 512, adaptive=True),
        H2o(1, 17, 0.92, 0.55, 1e-4, 0.70),
    ),
    "bpic2017": (
        H2o(8, 27, 0.95, 0.73, 1e-6, 1, 512),
        H2o(2, 24, 0.70, 0.29, 1e-4, 0.95, 32, adaptive=True),
        H2o(2, 26, 0.92, 0.71, 1e-8, 0.71),
    ),
}
"""The best forest, GBM and XGBoost. The seven tables are matched to the logs by their order."""


def learners_of(table: str) -> dict[str, LightGbm | Xgboost]:
    named = zip(PAPER_LEARNERS, TABLES[table], strict=True)
    return {name: port(name, h2o) for name, h2o in named}
