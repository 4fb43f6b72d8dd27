"""Which cases are over: by the user's rule, or by the endings learned from the log."""

from dataclasses import dataclass

import numpy as np

from casecast.cohort.endings import Endings, fit_endings
from casecast.errors import InputError
from casecast.log.event_log import EventLog
from casecast.rules.cost import Cost
from casecast.rules.judge import judge
from casecast.rules.rule import SATISFIED, Rule, compile_rule


@dataclass(frozen=True)
class Closing:
    """How to tell a closed case: exactly one of `rule` and `endings` is set."""

    explanation: str
    rule: Rule | None = None
    endings: Endings | None = None
    # The rule reads a column that has the export day's value on every row. That tells whether a
    # case is closed now, but not at which event it closed.
    only_at_export: bool = False

    def closed(self, log: EventLog, now: int) -> np.ndarray:
        """Whether each case is over at `now`, which no event of the log is later than."""
        if self.endings is not None:
            return self.endings.ended(log, now)
        assert self.rule is not None
        return _holds_after_each_event(self.rule, log)[log.last_rows]

    def grace(self, log: EventLog) -> np.ndarray:
        """For how long after its last event a finished case still looks open."""
        if self.endings is None:
            return np.zeros(log.case_count, np.int64)
        silence = self.endings.silence(log)
        return np.where(silence > np.ptp(log.times), 0, silence)


def fit_closing(
    log: EventLog, closed: str | None, cost: Cost | None = None
) -> tuple[Closing, np.ndarray]:
    """The closing that the `closed` option describes, and which of the log's cases are closed."""
    if closed is None:
        endings = fit_endings(log)
        closing = Closing(endings.doubt or endings.explanation, endings=endings)
        return closing, closing.closed(log, int(log.times.max()))
    if closed.strip().casefold() == "all":
        every = np.ones(log.case_count, bool)
        return closed_as_told(log, every, "Every case of this log counts as closed."), every

    rule = compile_rule(closed, log, cost=cost)
    holds = _holds_after_each_event(rule, log)
    is_closed = holds[log.last_rows]
    if not is_closed.any():
        raise InputError(f"No case meets --closed {closed}. Give a rule that finished cases meet.")
    from_the_start = holds[log.first_rows][is_closed & (log.lengths > 1)]
    only_at_export = len(from_the_start) > 0 and bool(from_the_start.mean() > 0.5)
    explanation = f"A case is closed when {closed}."
    went_on = np.sum(np.bincount(log.case_of_row, holds) > 1)
    if went_on and not only_at_export:
        explanation += f" {went_on:,} cases have later events, which count towards their outcome."
    return Closing(explanation, rule, None, only_at_export), is_closed


def closed_as_told(log: EventLog, closed: np.ndarray, explanation: str) -> Closing:
    """For a log whose closed cases are known: other logs are judged by how these ended."""
    return Closing(explanation, endings=fit_endings(log, closed))


def _holds_after_each_event(rule: Rule, log: EventLog) -> np.ndarray:
    return judge(rule, log, log.times[log.last_rows]).final == SATISFIED
