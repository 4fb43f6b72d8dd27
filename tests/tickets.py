"""A simulated export of a year of tickets, some of which reopen, queue up or are abandoned."""

import numpy as np
import polars as pl

from casecast.log.event_log import DAY
from casecast.log.read import read_log
from tests.logs import MONDAY

EXPORT_DAY = 365


def tickets(
    cases, seed, *, abandoned=0, by_channel=False, reply_days=3, backlog=0, reopened=0, window=None
):
    """The log, and which of its cases have been abandoned.

    A share is `abandoned` after "Ask", and with `by_channel` those are the ones that came by mail.
    No review has been finished for `backlog` days. A share is `reopened` up to 300 days after
    "Close". The export lacks the cases that had closed `window` days before it.
    """
    random, rows, gone = np.random.default_rng(seed), [], []
    for number, day in enumerate(np.sort(random.uniform(0, EXPORT_DAY, cases))):
        is_gone, team = random.random() < abandoned, random.choice(["Red", "Green", "Blue"])
        by_mail = is_gone if by_channel else random.random() < 0.3
        steps = [("Open", day), ("Ask", day := day + random.exponential(1))]
        if not is_gone:
            steps.append(("Reply", day := day + random.exponential(reply_days)))
            if random.random() < 0.3:
                steps.append(("Escalate", day := day + random.exponential(1)))
            steps.append(("Review", day := day + random.exponential(1)))
            day += random.exponential(1)
            steps.append(("Close", day := day if day < EXPORT_DAY - backlog else np.inf))
            if random.random() < reopened:
                steps.append(("Reopen", day := day + random.uniform(0, 300)))
                steps.append(("Close", day + random.exponential(1)))
        steps = [step for step in steps if step[1] <= EXPORT_DAY]
        if window and steps[-1][0] == "Close" and steps[-1][1] < EXPORT_DAY - window:
            continue
        gone.append(is_gone and len(steps) == 2)
        channel = "Mail" if by_mail else "Phone"
        rows += [(f"T{number}", it, MONDAY + int(at * DAY), str(team), channel) for it, at in steps]
    table = pl.DataFrame(rows, ["case", "activity", "time", "team", "channel"], orient="row")
    return read_log(table.with_columns(pl.from_epoch("time", "us"))), np.array(gone)
