"""Which cases are over: by the user's rule, or by the endings learned from the log."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from casecast.cohort.audit import audit
from casecast.cohort.backtest import backtest
from casecast.cohort.endings import Endings, fit_dormancy, fit_endings, last_activities
from casecast.cohort.silences import Silences
from casecast.errors import InputError
from casecast.log.event_log import EventLog
from casecast.log.wording import counted
from casecast.rules.cost import Cost
from casecast.rules.formula import tests_in
from casecast.rules.judge import judge
from casecast.rules.rule import SATISFIED, Rule, compile_rule
from casecast.storage.parts import stored

QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
ENDS = re.compile(rf"\s*ends\s*\(\s*{QUOTED}(\s*,\s*{QUOTED})*\s*\)\s*", re.DOTALL)


@stored("closing", "explanation rule endings only_at_export dormancy")
@dataclass(frozen=True)
class Closing:
    """How to tell a closed case: exactly one of `rule` and `endings` is set."""

    explanation: str
    rule: Rule | None = None
    endings: Endings | None = None
    # The rule reads a column that has the export day's value on every row. That tells whether a
    # case is closed now, but not at which event it closed.
    only_at_export: bool = False
    dormancy: Silences = field(default_factory=Silences)  # after which an open case is dormant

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
        silence = self.endings.silences.of(log)
        return np.where(silence > np.ptp(log.times), 0, silence)

    def with_dormancy(self, log: EventLog, columns: Sequence[str]) -> Self:
        """Learn which open cases are dormant. `columns` are those that hold no hindsight."""
        end, log = int(log.times.max()), self.trim(log)
        closed = self.closed(log, end)
        dormancy = fit_dormancy(log, end, closed, columns)
        explanation = self.explanation
        if (dormant := dormancy.passed(log, end) & ~closed).any():
            explanation += (
                " Listed as dormant, since they will probably never move again: "
                f"{counted(int(dormant.sum()), 'case')}{last_activities(log, dormant)}."
            )
        return replace(self, explanation=explanation, dormancy=dormancy)


def fit_closing(
    log: EventLog, closed: str | None, cost: Cost | None = None
) -> tuple[Closing, np.ndarray]:
    """The closing that the `closed` option describes, and which of the log's cases are closed."""
    if closed is None:
        return _inferred(log)
    if closed.strip().casefold() == "all":
        every = np.ones(log.case_count, bool)
        return closed_as_told(log, every, "Every case of this log counts as closed."), every
    if re.search(r"(?<![\w:])ends\s*\(", re.sub(f"{QUOTED}|`[^`]*`", '""', closed)):
        return _ending_at(log, closed)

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


def _inferred(log: EventLog) -> tuple[Closing, np.ndarray]:
    """With no `closed` option: the endings that the log shows, tested on its past."""
    endings = fit_endings(log)
    is_closed = endings.ended(log, int(log.times.max()))
    if endings.doubt is None and backtest(log, endings):
        # A column may set the stopped cases aside as dormant, but only one without hindsight.
        columns = [name for name, finding in audit(log, closed=is_closed).items() if finding.used]
        endings = replace(endings, doubt=backtest(log, endings, columns))
    return Closing(endings.doubt or endings.explanation, endings=endings), is_closed


def _ending_at(log: EventLog, text: str) -> tuple[Closing, np.ndarray]:
    """For `ends("Closed", "Cancelled")`: a case has ended while its last event is one of these."""
    if not ENDS.fullmatch(text):
        raise InputError(
            f"Cannot read --closed {text}. ends takes activities in quotes and stands alone, as in "
            """--closed 'ends("Closed", "Cancelled")'."""
        )
    written = re.findall(QUOTED, text, re.DOTALL)
    names = (str(test.value) for test in tests_in(compile_rule(" | ".join(written), log).formula))
    endings = Endings(Silences(dict.fromkeys(names, 0)))
    is_closed = endings.ended(log, int(log.times.max()))
    if not is_closed.any():
        raise InputError(f"No case meets --closed {text}. Name activities that cases end with.")
    explanation = f"A case has ended while its last event is {' or '.join(written)}."
    return Closing(explanation, endings=endings), is_closed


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
