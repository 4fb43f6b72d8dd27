"""Which cases are over: by the user's rule, or by the endings learned from the log."""

from dataclasses import dataclass

import numpy as np

from casecast.cohort.endings import Endings, fit_endings
from casecast.errors import InputError
from casecast.log.event_log import EventLog
from casecast.rules.cost import Cost
from casecast.rules.judge import judge
from casecast.rules.rule import SATISFIED, Rule, compile_rule
from casecast.storage.parts import stored


@stored("closing", "explanation rule endings only_at_export")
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
        return _closed_cases(log, _holds_after_each_event(self.rule, log), self.only_at_export)

    def trim(self, log: EventLog) -> EventLog:
        """The log without the events that follow a case's closing event."""
        if self.rule is None or self.only_at_export:
            return log
        rows = counted_rows(log, _holds_after_each_event(self.rule, log))
        return log.filter(rows == np.arange(len(log)))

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
    ever_holds = np.logical_or.reduceat(holds, log.first_rows)
    from_the_start = holds[log.first_rows][ever_holds & (log.lengths > 1)]
    only_at_export = len(from_the_start) > 0 and bool(from_the_start.mean() > 0.5)
    is_closed = _closed_cases(log, holds, only_at_export)
    if not is_closed.any():
        raise InputError(f"No case meets --closed {closed}. Give a rule that finished cases meet.")
    explanation = f"A case is closed when {closed}."
    went_on = np.sum(counted_rows(log, holds)[log.last_rows] < log.last_rows)
    if went_on and not only_at_export:
        explanation += f" {went_on:,} cases have later events, which do not count."
    return Closing(explanation, rule, None, only_at_export), is_closed


def closed_as_told(log: EventLog, closed: np.ndarray, explanation: str) -> Closing:
    """For a log whose closed cases are known: other logs are judged by how these ended."""
    return Closing(explanation, endings=fit_endings(log, closed))


def counted_rows(log: EventLog, closes: np.ndarray) -> np.ndarray:
    """For each event its own row, or the row of its case's first closing event if that is earlier.

    `closes` marks the events at which the closing rule holds.
    """
    rows = np.arange(len(log))
    closing_rows = np.minimum.reduceat(np.where(closes, rows, len(log)), log.first_rows)
    return np.minimum(rows, closing_rows[log.case_of_row])


def _closed_cases(log: EventLog, holds: np.ndarray, only_at_export: bool) -> np.ndarray:
    return holds[log.last_rows] if only_at_export else np.logical_or.reduceat(holds, log.first_rows)


def _holds_after_each_event(rule: Rule, log: EventLog) -> np.ndarray:
    return judge(rule, log, log.times[log.last_rows]).final == SATISFIED
