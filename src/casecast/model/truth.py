"""The right answers at each moment, and how much each one counts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from casecast.cohort.cohort import Cohort
from casecast.cohort.maturity import case_weights, window_start
from casecast.log.event_log import ACTIVITY, DAY, EventLog
from casecast.log.walk import Arrays, Moments
from casecast.rules.cost import Cost
from casecast.rules.rule import UNDECIDED

END = "(end)"
UNKNOWN_ACTIVITY = -1
MOST_NEXT_ACTIVITIES = 1000


@dataclass(frozen=True, eq=False)
class Truth:
    """For "outcome", "time", "next" and "cost": a value for each moment. Weight 0 is unknown."""

    targets: Arrays
    weights: Arrays


def next_activities(log: EventLog) -> tuple[str, ...]:
    """The classes of the next activity: the end, then the activities, the commonest first."""
    counts = log.events.group_by(ACTIVITY).len().sort("len", ACTIVITY, descending=[True, False])
    return (END, *counts[ACTIVITY].head(MOST_NEXT_ACTIVITIES))


def find_truth(
    cohort: Cohort, moments: Moments, facts: Arrays, classes: tuple[str, ...], cost: Cost | None
) -> Truth:
    """The outcome counts while it is undecided; the others count at every moment."""
    log = cohort.log
    case = log.case_of_row[moments.row]
    finished = case_weights(cohort, cohort.closed_at)[case]
    if (start := window_start(cohort)) is not None:
        finished *= moments.time >= start

    codes = log.events[ACTIVITY].cast(pl.Enum(classes[1:]), strict=False).to_physical()
    following = np.roll((codes.cast(pl.Int32) + 1).fill_null(UNKNOWN_ACTIVITY).to_numpy(), -1)
    following[log.last_rows] = classes.index(END)
    has_next = (moments.row < log.last_rows[case]) | cohort.closed[case]

    targets = {
        "outcome": cohort.outcome[case],
        "time": np.maximum(log.times[log.last_rows][case] - moments.time, 0) / DAY,
        "next": following[moments.row],
    }
    weights = {
        "outcome": case_weights(cohort, cohort.decided_at)[case] * (facts["verdict"] == UNDECIDED),
        "time": finished,
        "next": has_next.astype(float),
    }
    if cost:
        targets["cost"] = cost.totals(log)[case] - facts["spent"]
        weights["cost"] = finished * ~np.isnan(targets["cost"])
    known = [name for name in targets if weights[name].any()]
    return Truth({name: targets[name] for name in known}, {name: weights[name] for name in known})
