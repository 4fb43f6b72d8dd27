"""How well open cases are told from ended ones with no `--closed`, on the export-day test.

    CASECAST_DATA=DIR python -m benchmarks.open_cases [--raw] [LOG...]

Each log keeps the cases that reach a closing activity, up to that event. With `--raw` it is left
as it is, with its reopened and abandoned cases. It is cut at three past dates, and a model that is
trained on the cut lists its open cases. A case was open if it has events after the cut.

A dormant case is on the list, but nobody is asked to look at it. So each share is given twice:
with the dormant cases as listed, and with them as not listed. The three cuts are pooled.
"""

import os
import sys
from pathlib import Path

import numpy as np
import polars as pl

import casecast
from casecast.errors import InputError
from casecast.log.event_log import ACTIVITY

CUTS = (0.35, 0.55, 0.75)  # of the way through the cases, by their start
# For each file: every how-manyth case is taken, and the closing activities.
LOGS = {
    "helpdesk.xes.gz": (1, ["Closed"]),
    "bpic2012.xes.gz": (1, ["A_DECLINED", "A_CANCELLED", "A_ACTIVATED"]),
    "road_traffic_fines.xes.gz": (
        5,
        ["Payment", "Send for Credit Collection", "Send Appeal to Prefecture"],
    ),
    "hospital_billing.parquet": (5, ["BILLED", "DELETE"]),
    "bpic2014_filtered.xes.gz": (1, ["Closed"]),
}


def up_to_closing(log, activities):
    rows, closes = np.arange(len(log)), log.events[ACTIVITY].is_in(activities).to_numpy()
    first = np.minimum.reduceat(np.where(closes, rows, len(log)), log.first_rows)[log.case_of_row]
    return log.filter((rows <= first) & (first < len(log)))


def judge_cut(log, share):
    """A row for each case of the cut, or None if training asks for `--closed`."""
    time = int(np.quantile(log.times[log.first_rows], share, method="lower"))
    cut = log.until(time)
    try:
        # The time limit shortens the predictors' fit, on which the list's cases do not depend.
        table = casecast.train(cut, preset="fast", time_limit=1).predict(cut)
    except InputError:
        return None
    active = table.filter(dormant=False) if "dormant" in table else table
    going_on = log.case_ids.filter(log.times[log.last_rows] > time)
    groups = {"open": going_on, "listed": table["case"], "active": active["case"]}
    return pl.DataFrame({name: cut.case_ids.is_in(it.implode()) for name, it in groups.items()})


def shares(cases, listed):
    return f"{cases.filter('open')[listed].mean():.1%} / {cases.filter(listed)['open'].mean():.1%}"


def main():
    names = [it for it in sys.argv[1:] if it != "--raw"]
    print("Share of the open cases that are listed / share of the listed cases that are open.\n")
    print("| Log | Asks for `--closed` | Dormant as listed | Dormant as not listed |")
    print("| --- " * 4 + "|")
    for file, (stride, closing) in LOGS.items():
        if names and file.split(".")[0] not in names:
            continue
        log = casecast.read_log(Path(os.environ["CASECAST_DATA"], "logs", file))
        log = log.cases(np.arange(log.case_count) % stride == 0)
        log = log if "--raw" in sys.argv else up_to_closing(log, closing)
        judged = [it for share in CUTS if (it := judge_cut(log, share)) is not None]
        cells = [shares(pl.concat(judged), it) if judged else "" for it in ("listed", "active")]
        asks = f"{len(CUTS) - len(judged)} of {len(CUTS)}"
        print("| " + " | ".join([file.split(".")[0], asks, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
