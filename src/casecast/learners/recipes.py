"""The stack's learners and folds, for each preset."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from casecast.learners.balance import Balanced
from casecast.learners.bucketing import Bucketed
from casecast.learners.lightgbm_trees import LightGbm
from casecast.learners.paper_settings import learners_of
from casecast.learners.rows import Rows
from casecast.learners.stack import CrossFit, Learner, assign_folds, cross_fit_jobs
from casecast.learners.tuning import Search, tune
from casecast.learners.xgboost_trees import Xgboost
from casecast.workers.cluster import Cluster
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import Done, Job


@dataclass(frozen=True)
class Recipe:
    learners: Mapping[str, Learner]
    folds: int
    folds_by_case: bool = True
    search: Search | None = None
    balance: str = "none"
    bucketing: str = "none"

    def jobs(
        self,
        rows: Rows,
        seed: int,
        bucket_columns: tuple[int, ...] = (),
        deadline: Deadline = Deadline(),  # noqa: B008 (frozen)
        cluster: Cluster = None,
    ) -> dict[str, Job]:
        """Tune the learners by the deadline. The job `outcome/NAME` gives each one's `CrossFit`."""
        learners = self.learners
        if self.search:
            learners = tune(learners, rows, self.search, seed, deadline, cluster)
        folds = assign_folds(rows, self.folds, self.folds_by_case, seed)
        jobs: dict[str, Job] = {}
        for name, learner in reversed(list(learners.items())):  # XGBoost is the slowest.
            if self.balance != "none":
                learner = Balanced(learner, self.balance)
            if self.bucketing != "none":
                learner = Bucketed(learner, bucket_columns, clustered=self.bucketing == "cluster")
            jobs |= cross_fit_jobs(f"outcome/{name}", learner, rows, folds, seed)
        return jobs

    def fits(self, done: Mapping[str, Done]) -> dict[str, CrossFit]:
        return {name: done[f"outcome/{name}"].result for name in self.learners}


def _by_cases(trees: int, learning_rate: float, folds: int) -> Recipe:
    """Learners that are regularised by the number of cases, since prefixes are near copies."""
    rounds, patience = round(25 / learning_rate), round(1.5 / learning_rate)
    forest = {
        "num_leaves": 96,
        "extra_trees": True,
        "bagging_fraction": 0.7,
        "bagging_freq": 1,
        "bagging_by_query": True,
        "feature_fraction": 0.6,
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
            "forest": LightGbm(trees, forest, cases_a_leaf=1.5, is_forest=True),
            "gbm": LightGbm(rounds, gbm, 6, 2, patience),
            "xgboost": Xgboost(rounds, xgboost, 5, 2, patience),
        },
        folds,
    )


RECIPES = {
    "fast": _by_cases(trees=30, learning_rate=0.15, folds=3),
    "balanced": _by_cases(trees=80, learning_rate=0.07, folds=3),
    "best": replace(_by_cases(trees=200, learning_rate=0.03, folds=5), search=Search("tpe")),
    "paper": Recipe(learners_of("bpic2012"), folds=10, folds_by_case=False),
}
