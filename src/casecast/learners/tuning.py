"""Searching the space of Tama and Comuzzi's Appendix A for a learner's settings."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
lazy import optuna

from casecast.learners.learner import Learner
from casecast.learners.metalearner import fit_metalearner
from casecast.learners.paper_settings import H2o, port
from casecast.learners.rows import Rows
from casecast.learners.stack import assign_folds, fit_fold, out_of_fold
from casecast.workers.cluster import Cluster
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import in_order

SEARCHES = ("none", "random", "tpe")
FOLDS = 3
MOST_ROWS = 20_000
RANDOM_AT_FIRST = 5  # trials, before TPE has anything to go by
AT_A_TIME = 4  # trials of each learner. It is fixed, so that any number of workers finds the same.


@dataclass(frozen=True)
class Search:
    sampler: str  # "random" or "tpe"
    trials: int = 15


def tune(
    learners: Mapping[str, Learner],
    rows: Rows,
    search: Search,
    seed: int,
    deadline: Deadline,
    cluster: Cluster = None,
) -> dict[str, Learner]:
    """For each learner, the best of itself and the trials that end in time."""
    best = {name: (math.inf, learner) for name, learner in learners.items()}
    for name, candidate, loss in trials(learners, rows, search, seed, deadline, cluster):
        if loss < best[name][0]:
            best[name] = loss, candidate
    return {name: learner for name, (_, learner) in best.items()}


def trials(
    learners: Mapping[str, Learner],
    rows: Rows,
    search: Search,
    seed: int,
    deadline: Deadline,
    cluster: Cluster = None,
) -> Iterator[tuple[str, Learner, float]]:
    """Each candidate with its loss in folds by case. The first are the learners themselves."""
    rows = _some_cases(rows, seed)
    # The stack deals its folds with `seed`. On the same ones, the winner's luck would carry over.
    folds = assign_folds(rows, FOLDS, by_group=True, seed=seed + 1)
    studies = {name: _study(search, seed) for name in learners}
    numbers = range(search.trials + 1)
    for first in numbers[::AT_A_TIME]:
        asked = [
            (name, study.ask() if number else None)
            for number in numbers[first : first + AT_A_TIME]
            for name, study in studies.items()
        ]
        candidates = [
            port(name, _suggest(trial, name, len(rows))) if trial else learners[name]
            for name, trial in asked
        ]
        calls = (partial(_loss, it, rows, folds, seed, deadline) for it in candidates)
        losses = list(in_order(calls, cluster))
        for (name, trial), candidate, loss in zip(asked, candidates, losses, strict=True):
            if loss is None:
                return
            if trial:
                studies[name].tell(trial, loss)
            yield name, candidate, loss


def _study(search: Search, seed: int) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # or it announces each new study
    try:
        return optuna.create_study(
            sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_AT_FIRST)
            if search.sampler == "tpe"
            else optuna.samplers.RandomSampler(seed)
        )
    finally:
        optuna.logging.set_verbosity(verbosity)


def _loss(
    learner: Learner, rows: Rows, folds: np.ndarray, seed: int, deadline: Deadline
) -> float | None:
    """None for a trial that is cut short, since its loss would say nothing."""
    fitted = [
        fit_fold(learner, rows, folds, fold, seed, deadline)
        for fold in range(folds.max() + 1)
        if deadline.left > 0
    ]
    if deadline.left <= 0:
        return None
    scores = out_of_fold(folds, fitted)
    # Of very few rows, a tree's sample may be empty and its answer no number.
    return _calibrated_loss(scores, rows) if np.isfinite(scores).all() else math.inf


def _suggest(trial: optuna.Trial, name: str, rows: int) -> H2o:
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
    parts = min(math.ceil(len(rows) / MOST_ROWS), max(rows.groups // 100, 1))
    return rows[assign_folds(rows, parts, by_group=True, seed=seed) == 0]


def _calibrated_loss(scores: np.ndarray, rows: Rows) -> float:
    """The log loss after rescaling, which the metalearner will do anyway."""
    column = scores[:, None]
    log_odds = fit_metalearner(column, rows.target, rows.weight, rows.groups).score(column)
    losses = np.logaddexp(0, log_odds) - rows.target * log_odds
    return float(np.average(losses, weights=rows.weight))
