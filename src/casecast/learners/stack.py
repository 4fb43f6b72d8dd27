"""The stacked ensemble: Algorithm 1 of Tama and Comuzzi (2022)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from casecast.learners.learner import FittedLearner, Learner
from casecast.learners.metalearner import Metalearner, fit_metalearner
from casecast.learners.rows import Rows
from casecast.storage.parts import stored
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import Job

FIT_EFFORT = 0.5


@stored("stack", "members metalearner")
@dataclass(frozen=True)
class Stack:
    members: dict[str, FittedLearner]
    metalearner: Metalearner

    def scores(self, table: np.ndarray) -> dict[str, np.ndarray]:
        """The log odds of each member and, under "stack", of them all."""
        scores = {name: member.score(table) for name, member in self.members.items()}
        return scores | {"stack": self.metalearner.score(np.array(list(scores.values())).T)}

    def credit(self, table: np.ndarray) -> np.ndarray:
        """Each column's part of the stack's log odds, for each row."""
        members = zip(self.members.values(), self.metalearner.weights, strict=True)
        credits = (weight * member.credit(table) for member, weight in members if weight)
        return sum(credits, np.zeros(table.shape))

    @property
    def gains(self) -> np.ndarray:
        """How much the forest made of each column."""
        forest: Any = self.members["forest"]
        return getattr(forest, "pooled", forest).booster.feature_importance("gain")


@dataclass(frozen=True, eq=False)
class CrossFit:
    """A learner fitted on all rows, with the score that each row got while it was held out."""

    member: FittedLearner
    out_of_fold: np.ndarray


def assign_folds(rows: Rows, count: int, by_group: bool, seed: int) -> np.ndarray:
    """A fold for each row, stratified by the target. With `by_group` a case stays in one fold."""
    unit = np.unique(rows.group, return_inverse=True)[1] if by_group else np.arange(len(rows))
    size = np.bincount(unit)
    positive = np.bincount(unit, rows.target) > size / 2
    # Dealing the units out like cards, by class and size, evens out both.
    order = np.lexsort((np.random.default_rng(seed).random(len(size)), size, positive))
    return (np.argsort(order) % count)[unit]


def cross_fit_jobs(
    name: str, learner: Learner, rows: Rows, folds: np.ndarray, seed: int
) -> dict[str, Job]:
    """A job for each fold, and under `name` the one that gives the `CrossFit`."""
    in_folds = {
        f"{name}/fold {fold}": Job(partial(fit_fold, learner, rows, folds, fold, seed), FIT_EFFORT)
        for fold in range(folds.max() + 1)
    }
    refit = partial(_refit, learner, rows, folds, seed + len(in_folds))
    return in_folds | {name: Job(refit, 0.9 * FIT_EFFORT, needs=tuple(in_folds))}


def fit_fold(
    learner: Learner, rows: Rows, folds: np.ndarray, fold: int, seed: int, deadline: Deadline
) -> tuple[np.ndarray, int]:
    """The scores of a fold's rows from a fit on the others, and the rounds that were best."""
    held_out = rows[folds == fold]
    member = learner.fit(rows[folds != fold], held_out, learner.rounds, seed + fold, deadline)
    return member.score(held_out.table), member.rounds


def out_of_fold(folds: np.ndarray, fitted: Sequence[tuple[np.ndarray, int]]) -> np.ndarray:
    scores = np.empty(len(folds))
    for fold, (own, _) in enumerate(fitted):
        scores[folds == fold] = own
    return scores


def _refit(
    learner: Learner,
    rows: Rows,
    folds: np.ndarray,
    seed: int,
    deadline: Deadline,
    *fitted: tuple[np.ndarray, int],
) -> CrossFit:
    rounds = round(np.mean([best for _, best in fitted]))
    return CrossFit(learner.fit(rows, None, rounds, seed, deadline), out_of_fold(folds, fitted))


def combine(fits: Mapping[str, CrossFit], rows: Rows) -> tuple[Stack, np.ndarray]:
    """The stack of the fitted learners, and its own out-of-fold log odds."""
    scores = np.column_stack([fit.out_of_fold for fit in fits.values()])
    metalearner = fit_metalearner(scores, rows.target, rows.weight, rows.groups)
    stack = Stack({name: fit.member for name, fit in fits.items()}, metalearner)
    return stack, metalearner.score(scores)
