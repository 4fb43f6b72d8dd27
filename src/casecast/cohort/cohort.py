"""A log with what is known of its cases at one time."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from casecast.cohort.closing import Closing
from casecast.cohort.endings import fit_dormancy
from casecast.cohort.window import find_window
from casecast.log.event_log import EventLog
from casecast.rules.judge import judge
from casecast.rules.rule import NEVER, UNDECIDED, Rule


@dataclass(frozen=True, eq=False)
class Cohort:
    """The cases of `log` as they are known at the time `end`. Each array has a row a case."""

    log: EventLog
    end: int
    closed: np.ndarray
    listed_until: np.ndarray  # when the case would leave the list of open cases, or `end`
    outcome: np.ndarray  # SATISFIED, VIOLATED, or UNDECIDED while it is not known
    decided_at: np.ndarray  # NEVER while the outcome is not known
    began_undecided: np.ndarray  # whether the first event left anything to predict
    dormant: np.ndarray  # open, but by the end of the whole log unlikely ever to move again
    window_start: int | None  # if the export lacks the cases that had closed by some time

    @property
    def began(self) -> np.ndarray:
        return self.log.times[self.log.first_rows]

    @property
    def closed_at(self) -> np.ndarray:
        return np.where(self.closed, self.log.times[self.log.last_rows], NEVER)

    def resolved_at(self, with_outcome: bool) -> np.ndarray:
        """When each case had told what is to be learned from it."""
        return self.decided_at if with_outcome else self.closed_at

    def cases(self, chosen: np.ndarray) -> Self:
        """The cohort of the cases marked true."""
        return replace(self, log=self.log.cases(chosen), **self._per_case(chosen))

    def _per_case(self, chosen: np.ndarray) -> dict[str, Any]:
        return {name: it[chosen] for name, it in vars(self).items() if type(it) is np.ndarray}

    def as_known_at(self, time: int) -> Self:
        """The cohort without the events, closings and outcomes that came after `time`."""
        log = self.log.until(time)
        places = log.case_ids.cast(pl.Enum(self.log.case_ids)).to_physical().to_numpy()
        begun = replace(self, **self._per_case(places))
        decided = begun.decided_at <= time
        return replace(
            begun,
            log=log,
            end=time,
            window_start=self.window_start if time > (self.window_start or time) else None,
            closed=self.closed_at[places] <= time,
            listed_until=np.minimum(begun.listed_until, time),
            outcome=np.where(decided, begun.outcome, UNDECIDED).astype(np.int8),
            decided_at=np.where(decided, begun.decided_at, NEVER),
        )


def label_cases(
    log: EventLog, closing: Closing, closed: np.ndarray, outcome: Rule | np.ndarray | None
) -> Cohort:
    """Label the cases by a rule, or by given verdicts. An open case is never read as finished.

    The cohort's log lacks the events that follow a case's closing event.
    """
    end = int(log.times.max())
    log = closing.trim(log)
    last_time = log.times[log.last_rows]
    verdict = np.full(log.case_count, UNDECIDED, np.int8)
    decided_at = np.full(log.case_count, NEVER)
    first_verdict = verdict
    if isinstance(outcome, Rule):
        judgement = judge(outcome, log, np.where(closed, last_time, end))
        verdict, decided_at = judgement.outcome, judgement.decided_at
        at_close, first_verdict = judgement.final[log.last_rows], judgement.verdict[log.first_rows]
    else:
        at_close = verdict if outcome is None else outcome
    by_closing = closed & (verdict == UNDECIDED) & (at_close != UNDECIDED)
    return Cohort(
        log,
        end,
        closed,
        listed_until=np.where(closed, np.minimum(last_time + closing.grace(log), end), end),
        outcome=np.where(by_closing, at_close, verdict).astype(np.int8),
        decided_at=np.where(by_closing, last_time, decided_at),
        began_undecided=first_verdict == UNDECIDED,
        dormant=~closed & fit_dormancy(log, end, closed, ()).passed(log, end),
        window_start=find_window(
            log.times[log.first_rows], np.where(closed, last_time, NEVER), end
        ),
    )
