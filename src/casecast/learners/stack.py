"""The stacked ensemble: Algorithm 1 of Tama and Comuzzi (2022)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from casecast.learners.bucketed_trees import BucketedTrees, Trees
from casecast.learners.deadline import Deadline
from casecast.learners.metalearner import Metalearner, fit_metalearner
from casecast.learners.rows import Rows

Member = Trees | BucketedTrees


class Learner(Protocol):
    @property
    def rounds(self) -> int: ...

    def fit(
        self, rows: Rows, held_out: Rows | None, rounds: int, seed: int, deadline: Deadline
    ) -> Member: ...


@dataclass(frozen=True)
class Stack:
    members: dict[str, Member]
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
        return self.members["forest"].booster.feature_importance("gain")  # type: ignore[union-attr]


@dataclass(frozen=True, eq=False)
class CrossFit:
    """A learner fitted on all rows, with the score that each row got while it was held out."""

    member: Member
    out_of_fold: np.ndarray


def assign_folds(rows: Rows, count: int, by_group: bool, seed: int) -> np.ndarray:
    """A fold for each row, stratified by the target. With `by_group` a case stays in one fold."""
    unit = np.unique(rows.group, return_inverse=True)[1] if by_group else np.arange(len(rows))
    size = np.bincount(unit)
    positive = np.bincount(unit, rows.target) > size / 2
    # Dealing the units out like cards, by class and size, evens out both.
    order = np.lexsort((np.random.default_rng(seed).random(len(size)), size, positive))
    return (np.argsort(order) % count)[unit]


def cross_fit(
    learner: Learner, rows: Rows, folds: np.ndarray, seed: int, deadline: Deadline
) -> CrossFit:
    out_of_fold, rounds = fit_folds(
        learner, rows, folds, seed, deadline, share=lambda left: 1 / (left + 1.5)
    )
    member = learner.fit(rows, None, rounds, seed + folds.max() + 1, deadline)
    return CrossFit(member, out_of_fold)


def fit_folds(
    learner: Learner,
    rows: Rows,
    folds: np.ndarray,
    seed: int,
    deadline: Deadline,
    share: Callable[[int], float],
) -> tuple[np.ndarray, int]:
    """The out-of-fold scores and the mean rounds. `share` of the time goes by the folds left."""
    out_of_fold = np.empty(len(rows))
    rounds = []
    count = folds.max() + 1
    for fold in range(count):
        held_out = rows[folds == fold]
        own_time = deadline.share(share(count - fold))
        member = learner.fit(rows[folds != fold], held_out, learner.rounds, seed + fold, own_time)
        out_of_fold[folds == fold] = member.score(held_out.table)
        rounds.append(member.rounds)
    return out_of_fold, round(np.mean(rounds))


def combine(fits: Mapping[str, CrossFit], rows: Rows) -> tuple[Stack, np.ndarray]:
    """The stack of the fitted learners, and its own out-of-fold log odds."""
    scores = np.column_stack([fit.out_of_fold for fit in fits.values()])
    cases = round(len(rows) / rows.per_group)
    metalearner = fit_metalearner(scores, rows.target, rows.weight, cases)
    stack = Stack({name: fit.member for name, fit in fits.items()}, metalearner)
    return stack, metalearner.score(scores)
