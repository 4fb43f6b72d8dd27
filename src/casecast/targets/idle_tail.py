"""A floor under the chance that a silent case stays silent until its deadline decides it.

Trees cannot extrapolate. A case that is stuck where none ever was would look safe to them until
the minute at which its deadline passes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.features.fields import Fields
from casecast.log.event_log import DAY
from casecast.log.walk import Arrays
from casecast.rules.rule import SATISFIED, UNDECIDED
from casecast.storage.parts import stored
from casecast.targets.blend import probability

POINTS = 48
LEAST = float(probability(np.array(-np.inf)))


@stored("idle_tail", "waits resumed ended")
@dataclass(frozen=True)
class IdleTail:
    """For each last activity: quantiles of the days until the next event, and the counts."""

    waits: tuple[tuple[float, ...], ...]
    resumed: tuple[int, ...]
    ended: tuple[int, ...]

    def bounded(self, chance: np.ndarray, facts: Arrays) -> np.ndarray:
        """The outcome's probability, made no lower, or no higher, than silence alone makes it."""
        waits, resumed, ended = (array[facts["last"]] for array in self._arrays)
        idle, needed = facts["idle"] / DAY, (facts["deadline"] - facts["time"] + 1.0) / DAY

        def waited(days: np.ndarray) -> np.ndarray:
            return resumed * ((waits >= days[:, None]).sum(axis=1) / waits.shape[1])

        # Beyond all waits seen, a silence is as likely as not to last as long again.
        lasts = (waited(needed) + idle / needed) / (waited(idle) + ended + 1)
        # That is over all cases. Squared, it overrules the learners only where it is near certain.
        floor = np.where(facts["at_deadline"] == UNDECIDED, 0, np.minimum(lasts**2, 1 - LEAST))
        comes_true = facts["at_deadline"] == SATISFIED
        return np.where(comes_true, np.maximum(chance, floor), np.minimum(chance, 1 - floor))

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return np.array(self.waits), np.array(self.resumed), np.array(self.ended)


def fit_idle_tail(cohort: Cohort, fields: Fields) -> IdleTail:
    log = cohort.log
    activity, activities = fields.activities(log), fields.activity_codes
    goes_on = np.diff(log.case_of_row) == 0
    days, after = np.diff(log.times)[goes_on] / DAY, activity[:-1][goes_on]
    resumed = np.bincount(after, minlength=activities)
    shares = (np.arange(POINTS) + 0.5) / POINTS
    waits = tuple(
        tuple(np.quantile(days[after == code] if count else [0.0], shares).tolist())
        for code, count in enumerate(resumed)
    )
    ended = np.bincount(activity[log.last_rows[cohort.closed]], minlength=activities)
    return IdleTail(waits, tuple(resumed.tolist()), tuple(ended.tolist()))
