"""The monitor: it scores events as they come, loses none, and keeps the open cases ranked."""

import os
import threading
import time
from collections.abc import Sequence
from datetime import datetime
from typing import Self

import numpy as np

from casecast.errors import InputError
from casecast.live.clock import Clock, Kind
from casecast.live.export import news_in
from casecast.live.gaps import Gaps
from casecast.live.intake import take_in
from casecast.live.recovery import history_of, restore, take_over
from casecast.live.rows import alarm_rows, as_rows, shown
from casecast.live.scorer import Scorer
from casecast.live.store import Store
from casecast.live.timeline import describe_case
from casecast.live.upkeep import SHORT_LIST, Upkeep
from casecast.live.watchlist import Watchlist, alarms_in
from casecast.log.event_log import EventLog
from casecast.log.read import Source
from casecast.log.records import Record
from casecast.log.values.texts import as_text, case_id_of, join_names
from casecast.log.walk import take
from casecast.model.model import Model

LONGEST_UNATTENDED = 10.0  # seconds without a tick, after which `observe` does one


class UnknownCase(InputError):
    """No event of the case has come."""


class Monitor:
    """Scores events as they happen. Threads may share it.

    `state` is the folder that keeps events and alarms across restarts; without one, nothing is
    kept. With `clock="events"`, now is the time of the latest event.
    """

    def __init__(
        self, model: Model, state: str | os.PathLike[str] | None = None, clock: Kind = "wall"
    ) -> None:
        self.model, self.clock = model, clock
        self._clock, self._gaps = Clock(clock, model.reading), Gaps(model.predictor.tracker.sources)
        self._scorer, self._store = Scorer(model), Store(state)
        self._list = Watchlist(self._scorer, self._store)
        self._upkeep = Upkeep(self._list, self._clock)
        self._lock, self._ticked = threading.RLock(), time.monotonic()
        with self._store.opening():
            self._clock.latest = self._store.setting("latest")
            take_over(self._list, self._clock)

    def observe(self, events: Sequence[Record]) -> list[Record]:
        """Store the events, all or none, and answer each as of its own time."""
        if isinstance(events, list | tuple) and not events:
            return []
        with self._lock:
            if time.monotonic() - self._ticked > LONGEST_UNATTENDED:
                self.tick()
            store, cases = self._store, self._list.cases
            intake = take_in(events, self.model.reading, store, cases)
            log, names = intake.log, np.array(intake.names, object)
            scores, state = self._scorer.follow(log, cases.get(intake.slots))
            state["sequence"] = intake.sequence
            owners, last = names[log.case_of_row], log.last_rows
            closes = scores.closes[last]

            # Only an event that comes after all the others reopens a case that was closed by hand.
            moved = intake.changed.copy()
            for case in (moved & ~intake.is_new[last]).nonzero()[0]:
                moved[case] = not store.is_closed(names[case])
            stays, leaving = moved & ~closes, names[moved & closes].tolist()
            alarms = alarms_in(scores, owners, log.times, intake.is_news & moved[log.case_of_row])
            with store.writing():
                store.add_events(intake.new)
                store.mark_open([name for name in names[moved] if name not in cases])
                store.mark_over(leaving)
                store.add_alarms(alarms)
                latest = self._store_latest(log)

            self._clock.latest = latest
            self._gaps.look_at(log)
            cases.drop(leaving)
            state = state if stays.all() else take(state, stays)
            self._list.put(names[stays].tolist(), state, take(scores.columns, last[stays]))
            answered = take(scores.columns, intake.rows)
            return as_rows(owners[intake.rows].tolist(), answered, self.model.reading)

    def load(self, export: EventLog | Source, *, cases: Source | None = None) -> int:
        """Start from an export, and return how many of its events were new.

        Only how its cases stand now can raise an alarm, not how they stood in the past.
        """
        log = self.model.read(export, cases=cases)
        with self._lock:
            before = self._store.event_count
            events, names = news_in(log, self._store, self.model.reading)
            with self._store.writing():
                self._store.add_events(events)
                self._store.mark_open(names)
                latest = self._store_latest(log)
            self._clock.latest = latest
            restore(names, self._list, self._clock.now())
            return self._store.event_count - before

    def close(self, case: str) -> Record:
        """Declare a case finished, and return its last answer. A later event reopens it."""
        with self._lock:
            case, log = self._look_up(case)
            columns = self._scorer.last_answer(log, closed=True)
            with self._store.writing():
                self._store.mark_closed(case)
            self._list.cases.drop([case])
            return as_rows([case], columns, self.model.reading)[0]

    def tick(self) -> bool:
        """Let time pass for a few cases, and return whether there may be more to do."""
        with self._lock:
            self._ticked = time.monotonic()
            return self._upkeep.tick()

    def cases(
        self, limit: int | None = None, offset: int = 0, search: str = "", at_risk: bool = False
    ) -> Record:
        """The open cases as of now, the running ones first by falling probability."""
        with self._lock:
            now = self._upkeep.catch_up(len(self._list.cases) if limit is None else SHORT_LIST)
            found = self._list.matching(search, at_risk)
            page = self._list.ranked(found, len(found) if limit is None else offset + limit)
            rows = self._list.rows(page[offset:], now)
            return {"now": self.now, "total": len(found), "cases": rows, "counts": self.counts}

    def case(self, case: str) -> Record:
        """One case, open or not: its answer, its reasons, and the answer at each of its events."""
        with self._lock:
            case, log = self._look_up(case)
            now = self._upkeep.catch_up(0)
            closed, is_open = self._store.is_closed(case), case in self._list.cases
            alarms = alarm_rows(self._store.alarms_of(case), self.model.reading)
        details = describe_case(self._scorer, log, now if is_open else None, closed)
        return details | {"open": is_open, "alarms": alarms}

    def alarms(self, cursor: int = 0, limit: int = 1000) -> Record:
        """The alarms after a cursor, the oldest first, and the cursor to ask with next."""
        with self._lock:
            self._upkeep.catch_up()
            alarms = self._store.alarms(cursor, limit)
        rows = alarm_rows(alarms, self.model.reading)
        return {"alarms": rows, "cursor": max(alarms, default=cursor)}

    @property
    def now(self) -> datetime | None:
        """None on the events' clock until an event has come."""
        if self.clock == "events" and self._clock.latest is None:
            return None
        return shown(np.array([self._clock.now()]), self.model.reading)[0]

    @property
    def counts(self) -> Record:
        with self._lock:
            stored = {"events": self._store.event_count, "alarms": self._store.alarm_count}
            return self._list.counts() | stored

    def stop(self) -> None:
        """Release the state. All that was acknowledged is on disk without this."""
        with self._lock:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _store_latest(self, log: EventLog) -> int:
        latest = int(log.times.max())
        if self._clock.latest is not None and latest <= self._clock.latest:
            return self._clock.latest
        self._store.set("latest", latest)
        return latest

    def _look_up(self, given: object) -> tuple[str, EventLog]:
        """A case's id, read as in an event, and its events."""
        case = join_names([as_text(given)], case_id_of) or ""
        if not self._store.has_case(case):
            raise UnknownCase(f'No event of the case "{case}" has come.')
        return case, next(history_of([case], self._store, self.model.reading))
