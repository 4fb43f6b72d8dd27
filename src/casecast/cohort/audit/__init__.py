"""The audit for leaking columns: which attributes a model may learn from, and why not."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from casecast.cohort.audit.attribute import Attribute, Treatment
from casecast.cohort.audit.hindsight import Hindsight
from casecast.cohort.audit.names import speaks_of_ending
from casecast.cohort.endings import clearly_open
from casecast.errors import InputError, near_matches
from casecast.log.event_log import EventLog
from casecast.storage.parts import stored


@stored("finding", "used reason treat_as per_case")
@dataclass(frozen=True)
class Finding:
    used: bool
    reason: str
    treat_as: Treatment
    per_case: bool


def audit(
    log: EventLog,
    *,
    closed: np.ndarray | None = None,
    outcome: np.ndarray | None = None,
    labels: Collection[str] = (),
    trusted: Collection[str] = (),
    use: Collection[str] = (),
    ignore: Collection[str] = (),
) -> dict[str, Finding]:
    """Judge each attribute of the log.

    `closed` marks the finished cases, and is inferred if not given. `outcome` is 1, 0, or -1 for
    unknown. `labels` state the outcome and are never used. `trusted` are read by the rule as a
    deadline or a cost. `use` and `ignore` are the user's overrides.
    """
    use, ignore = ([names] if isinstance(names, str) else names for names in (use, ignore))
    _check_overrides(log.read_options.attributes, labels, use, ignore)
    if closed is None or closed.all():
        closed = ~clearly_open(log)  # Even a log that is said to be finished may hold a few.
    if outcome is None:
        outcome = np.full(log.case_count, -1, np.int8)
    columns = [Attribute(log, name) for name in log.read_options.attributes]
    hindsight = Hindsight(log, columns, closed, outcome)

    def judge(column: Attribute) -> tuple[bool, str]:
        if column.name in labels:
            return False, "It states the outcome, the closing or the total cost."
        if column.name in ignore:
            return False, "Left out by --ignore."
        if column.name in use:
            return True, "Kept by --use, without a test."
        if blank := column.says_nothing():
            return False, blank
        if column.name in trusted:
            return True, "It is read as a deadline or as each event's cost, so is taken as known."
        fault = column.lies_ahead() or column.names_next_activity() or hindsight.leak(column)
        if fault := fault or column.identifies():
            return False, fault
        if column.case_level and speaks_of_ending(column.name):
            return False, "It has one value for the whole case, and is named like a status or end."
        if column.case_level:
            return True, (
                "One value for each case. No leak was found, but no test proves it safe: "
                "check that it is known when the case starts."
            )
        return True, "Recorded with its event. No leak was found."

    return {
        column.name: Finding(*judge(column), column.treat_as, column.per_case) for column in columns
    }


def _check_overrides(
    known: Collection[str], labels: Collection[str], use: Collection[str], ignore: Collection[str]
) -> None:
    for option, names in ("--use", use), ("--ignore", ignore):
        for name in names:
            if name not in known:
                raise InputError(
                    f'{option} names "{name}", which is not an attribute of the log. '
                    + near_matches(name, known)
                )
    for name in use:
        if name in labels:
            raise InputError(
                f'"{name}" states the outcome, so a model cannot learn from it. Drop it from --use.'
            )
        if name in ignore:
            raise InputError(f'"{name}" is given to both --use and --ignore. Drop one of them.')
