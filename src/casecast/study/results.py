"""The runs of an output folder as tidy tables."""

from collections.abc import Sequence
from dataclasses import asdict

import polars as pl

from casecast.evaluation.metrics import middle_95
from casecast.study.methods import FINAL
from casecast.study.runs import Run

KEYS = {"protocol": str, "task": str, "method": str, "repeat": int, "learner": str}


def figures_of(runs: Sequence[Run]) -> pl.DataFrame:
    """A row for each figure. `low` and `high` bound 95% of the resamples of the test cases."""
    rows = []
    for run in runs:
        for learner, scores in run.learners.items():
            for metric, value in (
                scores.figures | (run.seconds if learner == FINAL else {})
            ).items():
                drawn = [it for it in scores.resampled.get(metric, ()) if it is not None]
                interval = middle_95(drawn) if drawn else (None, None)
                rows.append((*asdict(run.key).values(), learner, metric, value, *interval))
    values = dict.fromkeys(("value", "low", "high"), pl.Float64)
    return pl.DataFrame(rows, {**KEYS, "metric": pl.String, **values}, orient="row")


def lengths_of(runs: Sequence[Run]) -> pl.DataFrame:
    """A row for each prefix length."""
    rows = [
        (*asdict(run.key).values(), learner, *row)
        for run in runs
        for learner, scores in run.learners.items()
        for row in scores.by_length
    ]
    values = {"length": pl.Int64, "prefixes": pl.Int64, "auc": pl.Float64}
    return pl.DataFrame(rows, {**KEYS, **values}, orient="row")


def sizes_of(runs: Sequence[Run]) -> pl.DataFrame:
    """A row for each protocol and task."""
    firsts = {(run.key.protocol, run.key.task): run.sizes for run in reversed(runs)}
    rows = [{"protocol": key[0], "task": key[1], **firsts[key]} for key in sorted(firsts)]
    return pl.DataFrame(rows or {"protocol": [], "task": []})
