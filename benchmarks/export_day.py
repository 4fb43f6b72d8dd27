"""The export-day test: train on one day's export, and see whether its list comes true.

    CASECAST_DATA=DIR python -m benchmarks.export_day [--window] [--preset NAME] [LOG...]

Each figure is the mean over three cuts. A window export lacks the cases that closed more than
three deadlines before the cut. The table that is `told` allows for a window, as casecast does.
"""

import argparse
import time

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import casecast
from benchmarks.exports import DAYS, PROCESSES, SHARES, window_of
from benchmarks.tasks import print_table, resumable

SHOWN = ("table", "told", "mae", "claimed", "holds", "auc", "brier", "expected", "actual")


def list_figures(process, share, preset, window):
    events, cut, truth = process.export(share, window)
    log = casecast.read_log(events, case="case", activity="activity", time="time")
    began = time.perf_counter()
    model = casecast.train(log, process.outcome, closed=process.closed, preset=preset)
    seconds = time.perf_counter() - began
    rows = model.predict(log, as_of=cut).join(truth, "case", validate="1:1")
    told = process.table(events, cut, window_of(events, process.closing)).rename({"table": "told"})
    rows = rows.join(process.table(events, cut), "case").join(told, "case")
    assert rows.height == truth.height
    left, running = pl.col("left"), rows.filter(status="running")
    board = model.assessment.leaderboards.get("remaining_days", ()) if model.assessment else ()
    figures = rows.select(
        table=(left - pl.col("table")).abs().mean(),
        told=(left - pl.col("told")).abs().mean(),
        mae=(left - pl.col("remaining_days")).abs().mean(),
        holds=left.is_between("remaining_days_low", "remaining_days_high").mean(),
    ).row(0, named=True)
    true, chance = running["true"].to_numpy(), running["probability"].to_numpy()
    disagree = 0
    if "deadline" in running:
        ends_late = pl.col("remaining_days") > (pl.col("deadline") - cut) / DAYS
        disagree = running.select((ends_late != (pl.col("probability") > 0.5)).mean()).item()
    return figures | {
        "claimed": next((it.metrics["mae"] for it in board if it.used), np.nan),
        "used": next((it.name for it in board if it.used), None),
        "auc": roc_auc_score(true, chance) if 0 < true.mean() < 1 else np.nan,
        "brier": float(np.mean((chance - true) ** 2)),
        "expected": float(chance.mean()),
        "actual": float(true.mean()),
        "disagree": float(disagree),
        "seconds": seconds,
    }


@resumable
def export_day(name, share, preset, window):
    return list_figures(PROCESSES[name], share, preset, window)


def summarise(days):
    """`days` has a row for each export: its `log`, and its figures."""
    logs = days.group_by("log", maintain_order=True).agg(pl.col(*SHOWN, "seconds").mean())
    print_table(logs.columns, logs.rows())
    ratio, claim = pl.col("mae") / pl.col("table"), pl.col("claimed") / pl.col("mae")
    gap = (pl.col("expected") - pl.col("actual")).abs().mean()
    of_logs = {
        "Error over the table's, geometric mean of logs": ratio.log().mean().exp(),
        "Over that of the told table": (pl.col("mae") / pl.col("told")).log().mean().exp(),
        "Distance of the range's share from 0.8, of logs": (pl.col("holds") - 0.8).abs().mean(),
        "Gap from expected to actual, of logs": gap,
    }
    of_days = {
        "Error over the table's, geometric mean of days": ratio.log().mean().exp(),
        "Days lost to the table": (ratio > 1).sum(),
        "Distance of the range's share from 0.8, of days": (pl.col("holds") - 0.8).abs().mean(),
        "Gap from expected to actual, of days": gap,
        "Most rows of a list whose chance and date disagree": pl.col("disagree").max(),
        "Days with a claim within a third of the error": ((claim - 1).abs() <= 1 / 3).sum(),
    }
    print()
    for table, figures in (logs, of_logs), (days, of_days):
        for name, value in table.select(**figures).row(0, named=True).items():
            print(f"{name}: {value:.3g}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("logs", nargs="*", default=PROCESSES)
    parser.add_argument("--preset", default="balanced")
    parser.add_argument("--window", action="store_true")
    given = parser.parse_args()
    days = [
        {"log": name} | export_day(name, share, given.preset, given.window)
        for name in given.logs
        for share in SHARES
    ]
    summarise(pl.DataFrame(days).fill_nan(None))


if __name__ == "__main__":
    main()
