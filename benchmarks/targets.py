"""All four targets at each event but the last of later, closed cases, beside a look-up table."""

from dataclasses import asdict

import numpy as np
import polars as pl

from benchmarks.tasks import TASKS, print_table, resumable
from casecast.cohort.maturity import case_weights
from casecast.cohort.moments import event_moments
from casecast.features.fields import activity_pair
from casecast.log.event_log import DAY
from casecast.model.assess import leaderboards
from casecast.model.fit import fit_predictor
from casecast.targets.target import Prefixes

NAMES = (
    "Helpdesk, wait",
    "BPIC 2012, cancelled",
    "Sepsis, intensive care",
    "BPIC 2013, push to front",
    "Fines, collection",
    "Billing, reopened",
)
METRICS = {"outcome": "auc", "next_activity": "accuracy", "remaining_days": "mae", "cost": "mae"}


@resumable
def four_targets(name):
    earlier, later, plan = TASKS[name].split()
    later = later.cases(case_weights(later, later.closed_at) > 0)
    predictor, log = fit_predictor(earlier, plan), later.log
    moments = event_moments(log)[np.diff(log.case_of_row, append=-1) == 0]
    prefixes = Prefixes(later, moments, predictor.forecast_log(log, moments), plan.cost)
    return {name: list(map(asdict, it)) for name, it in leaderboards(predictor, prefixes).items()}


@resumable
def table_days(name):
    """By the medians at events, since the leaderboard's table is made for lists."""

    def events(cohort):
        log = cohort.cases(case_weights(cohort, cohort.closed_at) > 0).log
        left = (log.times[log.last_rows][log.case_of_row] - log.times) / DAY
        step = activity_pair(log.read_options.lifecycle).alias("step")
        return log.events.select(step, left=left).filter(np.diff(log.case_of_row, append=-1) == 0)

    earlier, later = map(events, TASKS[name].split()[:2])
    medians = earlier.group_by("step").agg(guess=pl.col("left").median())
    guess = pl.col("guess").fill_null(earlier["left"].median())
    return later.join(medians, "step", "left").select((pl.col("left") - guess).abs().mean()).item()


def row(name):
    boards, cells, coverage = four_targets(name), [], []
    for target, metric in METRICS.items():
        entries = boards.get(target, [])
        used = [it["metrics"] for it in entries if it["used"]]
        table = [it["metrics"] for it in entries if it["name"] == "last activity"]
        if target == "remaining_days":
            table = [{"mae": min(table[0]["mae"], table_days(name))}]
        cells.append(" / ".join(f"{it[metric]:.3f}" for it in used + table))
        coverage += [f"{it['coverage']:.0%}" for it in used if "coverage" in it]
    return name, *cells, ", ".join(coverage)


if __name__ == "__main__":
    header = ("Task", "Outcome AUC", "Next activity", "Days, MAE", "Cost, MAE", "Intervals cover")
    print_table(header, map(row, NAMES))
