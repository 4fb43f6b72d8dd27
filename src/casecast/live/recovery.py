"""Filling the list from stored events: after a restart, with a new model, or after an export."""

import hashlib
from collections import deque
from collections.abc import Iterator
from functools import partial

from casecast.errors import InputError
from casecast.live.clock import Clock
from casecast.live.records import Event, EventReader
from casecast.live.scorer import Scores
from casecast.live.store import Store
from casecast.live.watchlist import Watchlist
from casecast.log.event_log import ACTIVITY, CASE, TIME, EventLog
from casecast.log.records import as_log
from casecast.log.walk import Arrays
from casecast.workers.jobs import in_order

EVENTS_AT_A_TIME = 10_000


def history_of(names: list[str], store: Store, reader: EventReader) -> Iterator[EventLog]:
    """The stored events of cases, as logs of a few whole cases each."""
    events: list[Event] = []
    for number, name in enumerate(names, 1):
        events += store.history(name)
        if len(events) >= EVENTS_AT_A_TIME or number == len(names):
            yield _as_log(events, store, reader)
            events = []


def take_over(watchlist: Watchlist, reader: EventReader, clock: Clock) -> None:
    """Restore the open cases. Another model or clock reads all cases: ended ones may be open."""
    store = watchlist.store
    how = (watchlist.scorer.model.closing, reader.zoned, clock.kind)
    read_by = hashlib.sha256(repr(how).encode()).hexdigest()
    if is_other := store.setting("read_by") != read_by:
        with store.writing():
            store.set_status(store.cases("ended"), "open")
            store.set("read_by", None)  # until all are read, in case this start is cut short
        deque(history_of(store.cases("closed"), store, reader), maxlen=0)
    restore(store.cases("open"), watchlist, reader, clock.now())
    if is_other:
        with store.writing():
            store.set("read_by", read_by)


def restore(names: list[str], watchlist: Watchlist, reader: EventReader, now: int) -> None:
    """Put those of the stored cases on the list that are open at `now`."""
    scorer, store = watchlist.scorer, watchlist.store

    def score(log: EventLog) -> tuple[list[str], Arrays, Scores]:
        state = scorer.states(log)
        return log.case_ids.to_list(), state, scorer.score(state, now)

    def open_ones() -> Iterator[EventLog]:
        for log in history_of(names, store, reader):
            over = scorer.model.closing.closed(log, now)
            ended = log.case_ids.filter(over).to_list()
            watchlist.cases.drop(ended)
            with store.writing():
                store.set_status(ended, "ended")
            if not over.all():
                yield log.cases(~over)

    for still_open, state, scores in in_order(partial(score, log) for log in open_ones()):
        watchlist.put(still_open, state)
        watchlist.note(watchlist.cases.find(still_open), scores, now)


def _as_log(events: list[Event], store: Store, reader: EventReader) -> EventLog:
    remedy = "Start with the model that was in use, or give a new --state."
    try:
        values = reader.stored(events)
    except InputError as error:
        raise InputError(f"This model cannot read the stored events. {error} {remedy}") from error
    if values[CASE] != [event.case for event in events]:
        raise InputError(f"This model takes other columns for the case id. {remedy}")
    # Repeats are looked up by time and activity, which another model may read otherwise.
    read = zip(events, values[TIME], values[ACTIVITY], strict=True)
    if changed := [
        event._replace(time=time, activity=activity)
        for event, time, activity in read
        if (event.time, event.activity) != (time, activity)
    ]:
        with store.writing():
            store.update_events(changed)
    return as_log(values, reader.read_options)[0]
