"""Letting time pass: ended cases leave, deadlines fire, and old scores are renewed."""

from contextlib import suppress

import numpy as np

from casecast.live.clock import Clock
from casecast.live.store import StorageError
from casecast.live.watchlist import CASES_AT_A_TIME, Watchlist

CASES_A_TICK = 32  # few enough that an event which has to wait for a tick hardly notices
SHORT_LIST = 2_000  # stale cases, that a reader waits to have scored again


class Upkeep:
    def __init__(self, watchlist: Watchlist, clock: Clock) -> None:
        self._list, self._clock, self._last_renewed = watchlist, clock, 0

    def tick(self) -> bool:
        """A little of the work, deadlines first. Returns whether there was any."""
        now = self._clock.now()
        self._list.drop_ended(now)
        slots = self._overdue(now)[:CASES_A_TICK]
        if not len(slots):
            slots = self._in_turn(self._stale(now))
        if len(slots):
            self._list.rescore(slots, now)
        return bool(len(slots))

    def catch_up(self, most_stale: int = SHORT_LIST) -> int:
        """All the work, but only a tick's share of over `most_stale` old scores. Returns now."""
        now = self._clock.now()
        with suppress(StorageError):  # A full disk stops writers, but not readers.
            self._list.drop_ended(now)
            stale = self._stale(now)
            stale = self._in_turn(stale) if len(stale) > most_stale else stale
            slots = np.union1d(self._overdue(now), stale)
            for first in range(0, len(slots), CASES_AT_A_TIME):
                self._list.rescore(slots[first : first + CASES_AT_A_TIME], now)
        return now

    def _overdue(self, now: int) -> np.ndarray:
        cases = self._list.cases
        return cases.where((cases["deadline"] <= now) & (cases["scored_at"] < now))

    def _stale(self, now: int) -> np.ndarray:
        return self._list.cases.where(self._list.cases["scored_at"] < now - self._clock.score_lasts)

    def _in_turn(self, slots: np.ndarray) -> np.ndarray:
        """A tick's share, from where the last one ended, so that every case gets its turn."""
        later = slots[slots.searchsorted(self._last_renewed, "right") :]
        chosen = np.roll(slots, len(later))[:CASES_A_TICK]
        if len(chosen):
            self._last_renewed = chosen[-1]
        return chosen
