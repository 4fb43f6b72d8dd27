"""A rule's verdicts over a whole log, and when each case was decided."""

from dataclasses import dataclass

import numpy as np

from casecast.log.event_log import EventLog
from casecast.log.walk import Arrays, Moments, walk
from casecast.rules.rule import NEVER, UNDECIDED, Rule


@dataclass(frozen=True)
class Judgement:
    verdict: np.ndarray  # For each event, if the case is open at its time
    final: np.ndarray  # For each event, if the case closes after it
    outcome: np.ndarray  # For each case, the verdict at the time up to which it is open
    decided_at: np.ndarray  # For each case, the time of the deciding event or deadline, or NEVER
    state: Arrays  # For each case, after its last event


def judge(rule: Rule, log: EventLog, open_until: np.ndarray | None = None) -> Judgement:
    """Judge cases that are known to be open up to `open_until`, by default their last event."""
    events, rows = rule.encode(log), np.arange(len(log))
    answers, state = walk(
        rule,
        events,
        log.offsets,
        Moments(rows, log.times),
        lambda state, now: {"verdict": rule.verdict(state, now), "final": rule.final(state)},
    )
    last_times = log.times[log.last_rows]
    open_until = last_times if open_until is None else np.maximum(open_until, last_times)
    outcome = rule.verdict(state, open_until)

    # A verdict stands once given, so a case's undecided events are its first ones.
    waits = log.case_of_row[answers["verdict"] == UNDECIDED]
    undecided = np.bincount(waits, minlength=log.case_count)
    deciding_row = np.minimum(log.first_rows + undecided, log.last_rows)
    decided_at = np.where(undecided < log.lengths, log.times[deciding_row], NEVER)

    waited = np.flatnonzero((outcome != UNDECIDED) & (undecided > 0))
    if rule.has_deadline and len(waited):
        before = log.first_rows[waited] + undecided[waited] - 1
        lapses, _ = walk(
            rule,
            events,
            log.offsets,
            Moments(before, log.times[before]),
            lambda state, now: {"time": _lapse(rule, state, now)},
        )
        decided_at[waited] = np.minimum(decided_at[waited], lapses["time"])
    return Judgement(answers["verdict"], answers["final"], outcome, decided_at, state)


def _lapse(rule: Rule, state: Arrays, now: np.ndarray) -> np.ndarray:
    """The first deadline whose passing decides the case if no event comes, or NEVER."""
    lapse = np.full(len(now), NEVER)
    while True:
        deadline = rule.deadline(state, now)
        coming = (deadline != NEVER) & (lapse == NEVER)
        if not coming.any():
            return lapse
        now = np.where(coming, deadline, now) + 1
        decides = coming & (rule.verdict(state, now) != UNDECIDED)
        lapse[decides] = deadline[decides]
