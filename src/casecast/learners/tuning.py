"""Searching the space of Tama and Comuzzi's Appendix A for a learner's settings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from casecast.learners.appendix import H2o, port
from casecast.learners.deadline import Deadline
from casecast.learners.metalearner import fit_metalearner
from casecast.learners.rows import Rows
from casecast.learners.stack import Learner, assign_folds, fit_folds

if TYPE_CHECKING:
    import optuna

SEARCHES = ("none", "random", "tpe")
FOLDS = 3
MOST_ROWS = 20_000
RANDOM_AT_FIRST = 5  # trials, before TPE has anything to go by


@dataclass(frozen=True)
class Search:
    sampler: str  # "random" or "tpe"
    trials: int = 15


def tune(
    name: str, learner: Learner, rows: Rows, search: Search, seed: int, deadline: Deadline
) -> Learner:
    """The best of `learner` and the trials that end in time."""
    tried = trials(name, learner, rows, search, seed, deadline)
    return min(tried, key=lambda trial: trial[0], default=(0, learner))[1]


def trials(
    name: str, learner: Learner, rows: Rows, search: Search, seed: int, deadline: Deadline
) -> Iterator[tuple[float, Learner]]:
    """Each candidate with its loss in folds by case. The first is `learner` itself."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    rows = _some_cases(rows, seed)
    # The stack deals its folds with `seed`. On the same ones, the winner's luck would carry over.
    folds = assign_folds(rows, FOLDS, by_group=True, seed=seed + 1)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_AT_FIRST)
        if search.sampler == "tpe"
        else optuna.samplers.RandomSampler(seed)
    )
    for trial in (study.ask() if number else None for number in range(search.trials + 1)):
        candidate = port(name, _suggest(trial, name, len(rows))) if trial else learner
        out_of_fold, _ = fit_folds(candidate, rows, folds, seed, deadline, share=lambda left: 1)
        if deadline.left < 0:  # cut short, so its loss says nothing
            return
        # Of very few rows, a tree's sample may be empty and its answer no number.
        loss = _calibrated_loss(out_of_fold, rows) if np.isfinite(out_of_fold).all() else np.inf
        if trial:
            study.tell(trial, loss)
        yield loss, candidate


def _suggest(trial: "optuna.Trial", name: str, rows: int) -> H2o:
    def rate(of: str) -> float:
        return round(trial.suggest_float(of, 0.2, 1, step=0.01), 2)

    histograms = ["uniform adaptive", "quantiles global", "round robin"]
    h2o = H2o(
        min_rows=2 ** trial.suggest_int("min_rows", 0, max(int(math.log2(rows)) - 1, 0)),
        max_depth=trial.suggest_int("max_depth", 1, 29),
        sample_rate=rate("sample_rate"),
        col_sample_rate_tree=rate("col_sample_rate_tree"),
        min_split_improvement=trial.suggest_categorical("min_split_imprv", [0, 1e-8, 1e-6, 1e-4]),
        col_sample_rate=1 if name == "forest" else rate("col_sample_rate"),
    )
    if name == "xgboost":
        return h2o
    return h2o._replace(
        nbins=2 ** trial.suggest_int("nbins", 4, 10),
        adaptive=trial.suggest_categorical("histogram_type", histograms) != "quantiles global",
    )


def _some_cases(rows: Rows, seed: int) -> Rows:
    """Whole cases of each outcome in proportion, with about `MOST_ROWS` rows."""
    parts = min(math.ceil(len(rows) / MOST_ROWS), max(int(len(rows) / rows.per_group) // 100, 1))
    return rows[assign_folds(rows, parts, by_group=True, seed=seed) == 0]


def _calibrated_loss(scores: np.ndarray, rows: Rows) -> float:
    """The log loss after rescaling, which the metalearner will do anyway."""
    cases = round(len(rows) / rows.per_group)
    column = scores[:, None]
    log_odds = fit_metalearner(column, rows.target, rows.weight, cases).score(column)
    losses = np.logaddexp(0, log_odds) - rows.target * log_odds
    return float(np.average(losses, weights=rows.weight))
