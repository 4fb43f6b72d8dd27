"""Whether cases that wait at one point of a process have ended there.

The Kaplan-Meier curve of the wait for a next event levels off at the share of cases that never
have one. That share over the curve's height is the chance that a case so long silent has ended.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from casecast.log.event_log import EventLog

ENDLESS = 2**62  # a silence that no case reaches, yet safe to add to a time; model files hold it
SURE = 0.75  # above a half, since hiding an open case does more harm than listing an ended one
FEW_CASES = 10
# Where a smaller share of the cases stops for good, they are stuck rather than ended.
END_SHARE = 0.25
END_SHARE_IF_FEW = 0.6
END_SHARE_IF_PLAIN = 0.1  # the cases are known to be closed, or others never linger there


@dataclass(frozen=True)
class Verdict:
    """The silence that ends a case, and for each event the chance that this misjudges its case."""

    silence: int
    mistakes: np.ndarray


@dataclass(frozen=True)
class Waits:
    """For each event, the wait until the next one of its case, or else the silence so far."""

    length: np.ndarray
    resumed: np.ndarray
    stillness: np.ndarray  # how far a silence speaks for an ending, from 0 to 1
    long_wait: int
    cases: int
    told: bool

    @classmethod
    def of(cls, log: EventLog, steps: np.ndarray, closed: np.ndarray | None) -> Self:
        last = log.last_rows
        length = np.diff(log.times, append=0)
        length[last] = log.times.max() - log.times[last]
        resumed = np.ones(len(log), bool)
        resumed[last] = False
        usual = np.sort(length[resumed & (length > 0)])
        if not len(usual):
            usual = np.ones(1, np.int64)

        # A silence counts once it outlasts nearly all waits in the log.
        stillness = np.zeros(len(log))
        stillness[last] = (np.searchsorted(usual, length[last], "right") / len(usual)) ** 8
        # Where nearly all cases stop at steps that nothing ever follows, it need not be long.
        dead_end = np.bincount(steps, resumed)[steps[last]] == 0
        if dead_end.mean() >= 0.8 or closed is not None:
            stillness[last[dead_end]] = 1
        if closed is not None:
            length[last[closed]] = ENDLESS
            stillness[last[~closed]] = 0
        long_wait = int(usual[len(usual) * 95 // 100])
        return cls(length, resumed, stillness, long_wait, log.case_count, closed is not None)

    def judge(self, rows: np.ndarray) -> Verdict:
        """Judge the point of the process at which the events in `rows` left their cases."""
        length, resumed = self.length[rows], self.resumed[rows]
        if resumed.all():
            return Verdict(ENDLESS, np.zeros(len(rows)))
        times, counts = np.unique(length[resumed], return_counts=True)
        at_risk = len(rows) - np.searchsorted(np.sort(length), times)
        waiting = np.concatenate([[1], np.cumprod(1 - counts / at_risk)])
        end_share = waiting[-1]
        chance = end_share / np.maximum(waiting, 1e-12)
        has_ended = chance[np.searchsorted(times, length, "right")] * ~resumed
        vouching = has_ended * self.stillness[rows]
        witnesses = vouching.sum()

        lingering = np.quantile(length[resumed], 0.9) if len(times) else 0
        plain = self.told or np.median(length[~resumed]) > 100 * lingering
        share_needed = END_SHARE_IF_PLAIN if plain else END_SHARE
        if witnesses < FEW_CASES:
            share_needed = END_SHARE_IF_FEW
        if end_share < share_needed or witnesses < (2.5 if self.cases > 20 else 1.5):
            return Verdict(ENDLESS, vouching)
        silence = int(np.concatenate([[0], times])[np.argmax(chance >= SURE)])
        if witnesses < min(FEW_CASES, 0.02 * self.cases):
            # A rare last activity may be one that the next step has yet to follow.
            silence = max(silence, self.long_wait)
        return Verdict(silence, np.where(length >= silence, 1 - has_ended, vouching) * ~resumed)
