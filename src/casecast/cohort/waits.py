"""Whether cases that wait at one point of a process have ended there: a Kaplan-Meier cure model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from casecast.log.event_log import EventLog

NEVER = 2**62  # microseconds; a time can still be added to it
MIN_END_SHARE = 0.1  # where fewer cases stop for good, they are stuck rather than ended
MIN_ENDED = 2.5


@dataclass(frozen=True)
class Verdict:
    silence: int
    mistakes: np.ndarray


@dataclass(frozen=True)
class Waits:
    """For each event, the wait until the next of its case, or else the silence so far."""

    length: np.ndarray
    resumed: np.ndarray
    evidence: np.ndarray

    @classmethod
    def of(cls, log: EventLog, closed: np.ndarray | None) -> Self:
        last = log.last_rows
        length = np.diff(log.times, append=0)
        length[last] = log.times.max() - log.times[last]
        resumed = np.ones(len(log), bool)
        resumed[last] = False
        usual = np.sort(length[resumed & (length > 0)])
        evidence = np.zeros(len(log))
        evidence[last] = (np.searchsorted(usual, length[last], "right") / max(len(usual), 1)) ** 8
        if closed is not None:
            length[last[closed]] = NEVER
            evidence[last[~closed]] = 0
        return cls(length, resumed, evidence)

    def judge(self, rows: np.ndarray) -> Verdict:
        length, resumed = self.length[rows], self.resumed[rows]
        if resumed.all():
            return Verdict(NEVER, np.zeros(len(rows)))
        times, counts = np.unique(length[resumed], return_counts=True)
        at_risk = len(rows) - np.searchsorted(np.sort(length), times)
        waiting = np.concatenate([[1], np.cumprod(1 - counts / at_risk)])
        share = waiting[-1]
        chance = share / np.maximum(waiting, 1e-12)
        own = chance[np.searchsorted(times, length, "right")] * ~resumed
        silence = NEVER
        if share >= MIN_END_SHARE and (own * self.evidence[rows]).sum() >= MIN_ENDED:
            silence = int(np.concatenate([[0], times])[np.argmax(chance >= 0.5)])
        return Verdict(silence, np.where(length >= silence, 1 - own, own) * ~resumed)
