"""The effects on the chance of a deadline, as far as that is read from the time left."""

import numpy as np
from scipy.special import expit, logit

from casecast.evaluation.assessment import TABLE
from casecast.learners.survival.curves import Curves, survival_of
from casecast.log.walk import Arrays
from casecast.targets.deadline import days_to_deadline, late_sign
from casecast.targets.time_left import TimeLeft


def deadline_effects(time: TimeLeft, readings: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """On the outcome's log odds: each column's effect, and that of the time to the deadline.

    The second is what that time means for any case. What the two leave is the activities' part.
    """
    trees, days, sign = time.hazard_trees, days_to_deadline(readings), late_sign(readings)
    hazards, table = trees.hazards(readings["table"], readings["last"]), time.table
    by_trees = Curves(trees.bins, survival_of(hazards)).beyond(days)
    # How far the log odds of outlasting the deadline fall as those of ending in each bin rise,
    # halfway between the table's and the trees'.
    halfway = (hazards + trees.by_last_activity[readings["last"]]) / 2
    ends = 1 - (by_trees + Curves(trees.bins, table[readings["last"]]).beyond(days)) / 2
    slopes = expit(halfway) * trees.bins.passed(days) / ends[:, None]
    learned = 1 - time.shares.get(TABLE, 0) / sum(time.shares.values())
    by_column = -learned * trees.credit(readings["table"], slopes) * sign[:, None]
    for_any = Curves(trees.bins, table[np.full(len(days), -1)]).beyond(days)
    return time.calibration.slope * by_column, sign * logit(for_any)
