"""The registry of learners, and how each preset fits them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Self

lazy from sklearn.base import is_classifier

from casecast.errors import InputError
from casecast.learners import lightgbm_trees, xgboost_trees
from casecast.learners.balance import Balanced
from casecast.learners.bucketing import Bucketed
from casecast.learners.learner import Effort, Learner
from casecast.learners.paper_settings import PAPER_LEARNERS, learners_of
from casecast.learners.rows import Rows
from casecast.learners.scikit_learn import ScikitLearn, name_of
from casecast.learners.stack import CrossFit, assign_folds, cross_fit_jobs
from casecast.learners.tuning import Search, tune
from casecast.workers.cluster import Cluster
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import Done, Job

LEARNERS: dict[str, Callable[[Effort], Learner]] = {
    "forest": lightgbm_trees.forest,
    "gbm": lightgbm_trees.gbm,
    "xgboost": xgboost_trees.boosted_trees,
}
"""The stack of every preset but `paper`, by the names on the leaderboard."""

# The leaderboard's other rows, and the other answers of a target.
RESERVED = ("stack", "lstm", "blend", "smoothed", "last activity", "base rate", "time left")
RESERVED_ANSWERS = ("final", "low", "high")


@dataclass(frozen=True)
class Recipe:
    """The learners of a stack, and how they are fitted."""

    learners: Mapping[str, Learner]
    folds: int
    folds_by_case: bool = True
    search: Search | None = None
    balance: str = "none"
    bucketing: str = "none"

    def with_learners(self, more: Sequence[Any]) -> Self:
        """Each is a scikit-learn classifier or a `Learner`, alone or as `(name, learner)`."""
        if not isinstance(more, list | tuple):
            raise InputError(f"Give the learners in a list, not as {more!r}.")
        learners = dict(self.learners)
        for given in more:
            taken = (*learners, *RESERVED, *RESERVED_ANSWERS)
            match given:
                case (str(name), learner):
                    if name in taken or not name.strip():
                        raise InputError(f'A learner cannot be called "{name}". Give another name.')
                case learner:
                    names = (f"{name_of(given)} {it}".removesuffix(" 1") for it in count(1))
                    name = next(it for it in names if it not in taken)
            learners[name] = _as_learner(name, learner)
        return replace(self, learners=learners)

    def jobs(
        self,
        rows: Rows,
        seed: int,
        bucket_columns: tuple[int, ...] = (),
        deadline: Deadline = Deadline(),  # noqa: B008 (frozen)
        cluster: Cluster = None,
    ) -> dict[str, Job]:
        """Tune the learners by the deadline. The job `outcome/NAME` gives each one's `CrossFit`."""
        learners = dict(self.learners)
        if self.search:
            tunable = {name: it for name, it in learners.items() if name in PAPER_LEARNERS}
            learners |= tune(tunable, rows, self.search, seed, deadline, cluster)
        folds = assign_folds(rows, self.folds, self.folds_by_case, seed)
        jobs: dict[str, Job] = {}
        for name, learner in reversed(learners.items()):  # XGBoost is the slowest.
            if self.balance != "none":
                learner = Balanced(learner, self.balance)
            if self.bucketing != "none":
                learner = Bucketed(learner, bucket_columns, clustered=self.bucketing == "cluster")
            jobs |= cross_fit_jobs(f"outcome/{name}", learner, rows, folds, seed)
        return jobs

    def fits(self, done: Mapping[str, Done]) -> dict[str, CrossFit]:
        """Each learner's result among the finished `jobs`."""
        return {name: done[f"outcome/{name}"].result for name in self.learners}


def _as_learner(name: str, given: Any) -> Learner:
    if not isinstance(given, type):
        if hasattr(given, "__sklearn_tags__") and is_classifier(given):
            return ScikitLearn(name, given)
        if isinstance(given, Learner):
            return given
    raise InputError(
        f"{given!r} is not a scikit-learn classifier. Give one such as LogisticRegression()."
    )


def _registered(effort: Effort) -> dict[str, Learner]:
    return {name: make(effort) for name, make in LEARNERS.items()}


RECIPES = {
    "fast": Recipe(_registered(Effort(trees=30, learning_rate=0.15)), folds=3),
    "balanced": Recipe(_registered(Effort(trees=80, learning_rate=0.07)), folds=3),
    "best": Recipe(_registered(Effort(trees=200, learning_rate=0.03)), 5, search=Search("tpe")),
    "paper": Recipe(learners_of("bpic2012"), folds=10, folds_by_case=False),
}
