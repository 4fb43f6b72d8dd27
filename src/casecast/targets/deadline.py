"""How a rule's deadline is tied to the end of the case, so that chance and date can agree.

A case is late for `duration > 10d` just when it outlasts its deadline. Under a pause or a due date
that moves, it may outlast today's deadline and be on time. Under `duration > 10d | F("Escalate")`
it may end sooner and count all the same. The log shows which it is.
"""

from dataclasses import dataclass

import numpy as np

from casecast.log.event_log import DAY
from casecast.log.walk import Arrays
from casecast.rules.rule import NEVER, SATISFIED, UNDECIDED
from casecast.storage.parts import stored
from casecast.targets.target import Prefixes

EXCEPTIONS = 0.02  # the share of moments that may break a tie


@stored("deadline_tie", "late_only_if_outlasted late_if_outlasted")
@dataclass(frozen=True)
class DeadlineTie:
    late_only_if_outlasted: bool = False
    late_if_outlasted: bool = False

    @property
    def is_exact(self) -> bool:
        return self.late_only_if_outlasted and self.late_if_outlasted

    def chance_within(self, facts: Arrays, otherwise: np.ndarray | float) -> np.ndarray:
        """The chance of the outcome within `facts["within"]` days, where the deadline tells it."""
        chance, verdict = facts["outcome/final"], facts["verdict"]
        if "deadline" in facts:
            sign, is_due = late_sign(facts), days_to_deadline(facts) <= facts["within"]
            surely = (sign > 0) & is_due & self.late_if_outlasted
            too_soon = (sign > 0) & ~is_due & self.late_only_if_outlasted
            by_ending = (sign < 0) & self.is_exact
            on_time = np.minimum(chance, facts.get("ends_within", 1))
            otherwise = np.select([surely, too_soon, by_ending], [chance, 0, on_time], otherwise)
        return np.where(verdict == UNDECIDED, otherwise, verdict)


def fit_tie(prefixes: Prefixes) -> DeadlineTie:
    cohort, facts, case = prefixes.cohort, prefixes.facts, prefixes.case
    if "deadline" not in facts:
        return DeadlineTie()
    known = (late_sign(facts) != 0) & (cohort.outcome[case] != UNDECIDED)
    known &= cohort.closed[case] | (facts["deadline"] < cohort.end)
    if not known.any():
        return DeadlineTie()
    late = (cohort.outcome[case] == facts["at_deadline"])[known]
    outlasted = (cohort.closed_at[case] > facts["deadline"])[known]
    return DeadlineTie(
        bool(np.sum(late & ~outlasted) <= EXCEPTIONS * late.sum()),
        bool(np.sum(outlasted & ~late) <= EXCEPTIONS * outlasted.sum()),
    )


def late_sign(facts: Arrays) -> np.ndarray:
    """1 where missing the coming deadline makes the outcome true, -1 where false, and else 0."""
    decides = (facts["verdict"] == UNDECIDED) & (facts["at_deadline"] != UNDECIDED)
    decides &= facts["deadline"] != NEVER
    return decides * np.where(facts["at_deadline"] == SATISFIED, 1, -1)


def days_to_deadline(facts: Arrays) -> np.ndarray:
    """On the wall clock, whatever clock the rule keeps."""
    return (facts["deadline"] - facts["time"] - facts["idle"]) / DAY
