"""The monitor: it scores events as they come, loses none, and keeps the open cases ranked."""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Self

import numpy as np

from casecast.errors import InputError
from casecast.live.clock import Clock, Kind
from casecast.live.export import new_events
from casecast.live.gaps import Gaps
from casecast.live.intake import Intake
from casecast.live.records import Batch, Event, EventReader, case_id
from casecast.live.recovery import restore, take_over
from casecast.live.rows import alarm_rows, as_rows, shown
from casecast.live.scorer import Scorer, Scores
from casecast.live.store import Store
from casecast.live.timeline import describe_case
from casecast.live.upkeep import SHORT_LIST, Upkeep
from casecast.live.watchlist import Watchlist
from casecast.log.event_log import START, EventLog
from casecast.log.read import Source
from casecast.log.records import Record, as_log, to_records
from casecast.log.walk import Arrays, take
from casecast.log.wording import listed, quoted
from casecast.model.model import Model

LONGEST_UNATTENDED = 10.0  # seconds without a tick, after which `observe` does one


class UnknownCase(InputError):
    """No event of the case has come."""


class Monitor:
    """Scores events as they happen. Threads may share it.

    `state` is the folder that keeps events and alarms across restarts; without one, nothing is
    kept. With `clock="events"`, now is the time of the latest event. `time_zone` is where the
    training log's times were, if they had no zone. `within` is as in `Model.predict`.
    """

    def __init__(
        self,
        model: Model,
        state: str | os.PathLike[str] | None = None,
        clock: Kind = "wall",
        *,
        time_zone: str | None = None,
        within: str | timedelta | None = None,
    ) -> None:
        self.model, self.clock, tracker = model, clock, model.predictor.tracker
        self._reader, self._gaps = EventReader(model.read_options, time_zone), Gaps(tracker.sources)
        has_deadline = bool(tracker.rule and tracker.rule.has_deadline)
        self._clock = Clock(clock, self._reader, has_deadline, model.history)
        self._scorer = Scorer(model, model.predictor.days_within(within))
        self.within, self._store = within, Store(state, model)
        self._list = Watchlist(self._scorer, self._store)
        self._upkeep, self._ticked = Upkeep(self._list, self._clock), time.monotonic()
        # The lock guards the store and the list. Reading a case from its start takes long, so that
        # is done without it, while only the case itself is held.
        self._lock, self._held = threading.Condition(), set[str]()
        with self._store.opening():
            self._clock.latest = self._store.setting("latest_time")
            take_over(self._list, self._reader, self._clock)

    def observe(self, events: Sequence[Record]) -> list[Record]:
        """Store the events, all or none, and answer each as of its own time."""
        if isinstance(events, list | tuple) and not events:
            return []
        batch = self._reader.batch(events)
        with self._holding(event.case for event in batch.events):
            with self._lock:
                if time.monotonic() - self._ticked > LONGEST_UNATTENDED:
                    self.tick()
                self._refuse_far_ahead(batch.events, from_log=all(batch.occurrences))
                self._refuse_far_back(batch)
                intake = Intake(batch, self._reader, self._store, self._list.cases)
            intake.read()
            scores, state = self._scorer.follow(intake.log, intake.state)
            with self._lock:
                self._keep(intake, scores, state)
        cases = [event.case for event in batch.events]
        return as_rows(cases, take(scores.columns, intake.rows), self.model.read_options)

    def load(self, export: EventLog | Source, *, cases: Source | None = None) -> int:
        """Start from an export, and return how many of its events were new.

        Only how its cases stand now can raise an alarm, not how they stood in the past.
        """
        log = self.model.read(export, cases=cases)
        if self._reader.time_zone and log.read_options.has_offsets:
            log = as_log(self._reader.values(to_records(log)), self.model.read_options)[0]
        with self._holding(log.case_ids), self._lock:
            events, names = new_events(log, self._store, self._reader)
            if events:
                self._refuse_far_ahead(events, from_log=True)
            with self._store.writing():
                self._store.add_events(events)
                self._store.set_status(names, "open")
                latest = self._store_latest(log)
            self._clock.latest = latest
            restore(names, self._list, self._reader, self._clock.now())
            return len(events)

    def close(self, case: str) -> Record:
        """Declare a case finished, and return its last answer. A later event reopens it."""
        case = case_id(case)
        with self._holding([case]):
            columns = self._scorer.last_answer(self._history(case), closed=True)
            with self._lock:
                with self._store.writing():
                    self._store.set_status([case], "closed")
                self._list.cases.drop([case])
        return as_rows([case], columns, self.model.read_options)[0]

    def check_state(self) -> None:
        """Raise an `OSError` if the state cannot be written."""
        with self._lock:
            self._store.check_writable()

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
        case = case_id(case)
        with self._holding([case]):
            log = self._history(case)
            with self._lock:
                now = self._upkeep.catch_up(0)
                closed, is_open = self._store.status(case) == "closed", case in self._list.cases
                alarms = alarm_rows(self._store.alarms_of(case), self.model.read_options)
        details = describe_case(self._scorer, log, now if is_open else None, closed)
        return details | {"open": is_open, "alarms": alarms}

    def alarms(self, cursor: int = 0, limit: int = 1000) -> Record:
        """The alarms after a cursor, the oldest first, and the cursor to ask with next."""
        with self._lock:
            self._upkeep.catch_up()
            alarms = self._store.alarms(cursor, limit)
        rows = alarm_rows(alarms, self.model.read_options)
        return {"alarms": rows, "cursor": max(alarms, default=cursor)}

    @property
    def now(self) -> datetime | None:
        """None on the events' clock until an event has come."""
        if self.clock == "events" and self._clock.latest is None:
            return None
        return shown(np.array([self._clock.now()]), self.model.read_options)[0]

    @property
    def counts(self) -> Record:
        with self._lock:
            stored = {"events": self._store.count("events"), "alarms": self._store.count("alarms")}
            return self._list.counts() | stored

    def stop(self) -> None:
        """Release the state. All that was acknowledged is on disk without this."""
        with self._lock:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @contextmanager
    def _holding(self, cases: Iterable[str]) -> Iterator[None]:
        """Wait until no other thread works on any of the cases, and keep them from it."""
        names = set(cases)
        with self._lock:
            self._lock.wait_for(lambda: self._held.isdisjoint(names))
            self._held |= names
        try:
            yield
        finally:
            with self._lock:
                self._held -= names
                self._lock.notify_all()

    def _refuse_far_ahead(self, events: list[Event], from_log: bool) -> None:
        at = self._clock.first_too_far_ahead([event.time for event in events], from_log)
        if at is not None:
            others = "the present" if self.clock == "wall" else "the events so far"
            raise self._misdated(events[at], at, events[at].time, f"far ahead of {others}")

    def _refuse_far_back(self, batch: Batch) -> None:
        """A log's own rows pass: its stray times were set aside when it was read."""
        starts = batch.values[START]
        if (
            not all(batch.occurrences)
            and (at := self._clock.first_too_far_back(starts)) is not None
        ):
            raise self._misdated(batch.events[at], at, starts[at], "years before the training log")

    def _misdated(self, event: Event, at: int, time: int, how: str) -> InputError:
        reading = self.model.read_options
        which = "An event of the export" if event.from_export else f"Event {at + 1}"
        columns = reading.time if time == event.time else reading.start_time
        date = np.datetime64(time, "us").astype("datetime64[D]")
        return InputError(
            f"{which}: {listed(columns)} of the case {quoted(event.case)} is on {date}, {how}. "
            "Correct the date."
        )

    def _keep(self, intake: Intake, scores: Scores, state: Arrays) -> None:
        """Write a scored batch to the store, and then to the list."""
        store, cases, log, names = self._store, self._list.cases, intake.log, intake.names
        last, moved = log.last_rows, intake.changed()
        # Only an event that comes after all the others reopens a case that was closed by hand.
        for case in (moved & ~intake.is_new[last]).nonzero()[0]:
            moved[case] = store.status(names[case]) != "closed"
        stays, leaving = moved & ~scores.closes[last], names[moved & scores.closes[last]].tolist()
        heeded = intake.is_news() & moved[log.case_of_row]
        alarms = self._list.alarms_in(scores, names[log.case_of_row], log.times, heeded)
        with store.writing():
            store.add_events(intake.new)
            store.update_events(intake.given_ids)
            store.set_status([name for name in names[stays] if name not in cases], "open")
            store.set_status(leaving, "ended")
            store.add_alarms(alarms)
            latest = self._store_latest(log)

        self._clock.latest = latest
        self._gaps.look_at(log)
        cases.drop(leaving)
        state = state if stays.all() else take(state, stays)
        self._list.put(names[stays].tolist(), state, take(scores.columns, last[stays]))

    def _store_latest(self, log: EventLog) -> int:
        latest = int(log.times.max())
        if self._clock.latest is not None and latest <= self._clock.latest:
            return self._clock.latest
        self._store.set("latest_time", latest)
        return latest

    def _history(self, case: str) -> EventLog:
        with self._lock:
            events = self._store.history(case)
        if not events:
            raise UnknownCase(f'No event of the case "{case}" has come.')
        return as_log(self._reader.stored(events), self.model.read_options)[0]
