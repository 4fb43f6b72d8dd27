"""Filling the list from stored events: after a restart, with a new model, or after an export."""

import hashlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future

from casecast.errors import InputError
from casecast.live.clock import Clock
from casecast.live.records import from_texts
from casecast.live.scorer import Scores
from casecast.live.store import Event, Store
from casecast.live.watchlist import Watchlist
from casecast.log.event_log import CASE, EventLog
from casecast.log.reading import Reading
from casecast.log.records import read_records
from casecast.log.walk import Arrays
from casecast.workers.threads import thread_pool

EVENTS_AT_A_TIME = 10_000
LOGS_AT_A_TIME = 3  # that are scored while the next is read


def history_of(names: list[str], store: Store, reading: Reading) -> Iterator[EventLog]:
    """The stored events of cases, as logs of a few whole cases each."""
    events: list[Event] = []
    for number, name in enumerate(names, 1):
        events += store.history(name)
        if len(events) >= EVENTS_AT_A_TIME or number == len(names):
            yield _as_log(events, reading)
            events = []


def take_over(watchlist: Watchlist, clock: Clock) -> None:
    """Restore the open cases. With other endings or another clock, ended ones may be open too."""
    store, how = watchlist.store, (watchlist.scorer.model.closing, clock.kind)
    closing = hashlib.sha256(repr(how).encode()).hexdigest()
    if store.setting("closing") != closing:
        with store.writing():
            store.mark_all_but_closed_open()
            store.set("closing", closing)
    restore(store.open_cases(), watchlist, clock.now())


def restore(names: list[str], watchlist: Watchlist, now: int) -> None:
    """Put those of the stored cases on the list that are open at `now`."""
    scorer, store = watchlist.scorer, watchlist.store
    under_way: deque[Future[tuple[list[str], Arrays, Scores]]] = deque()

    def score(log: EventLog) -> tuple[list[str], Arrays, Scores]:
        state = scorer.states(log)
        return log.case_ids.to_list(), state, scorer.score(state, now)

    def finish(waiting: int) -> None:
        while len(under_way) > waiting:
            still_open, state, scores = under_way.popleft().result()
            watchlist.put(still_open, state)
            watchlist.note(watchlist.cases.find(still_open), scores, now)

    with thread_pool() as pool:
        for log in history_of(names, store, scorer.model.reading):
            over = scorer.model.closing.closed(log, now)
            ended = log.case_ids.filter(over).to_list()
            watchlist.cases.drop(ended)
            with store.writing():
                store.mark_over(ended)
            if not over.all():
                under_way.append(pool.submit(score, log.cases(~over)))
            finish(waiting=LOGS_AT_A_TIME - 1)
        finish(waiting=0)


def _as_log(events: list[Event], reading: Reading) -> EventLog:
    remedy = "Start with the model that was in use, or give a new --state."
    try:
        log, position = read_records(from_texts(event.record for event in events), reading)
    except InputError as error:
        raise InputError(f"This model cannot read the stored events. {error} {remedy}") from error
    if log.events[CASE].to_list() != [events[at].case for at in position.tolist()]:
        raise InputError(f"This model takes other columns for the case id. {remedy}")
    return log
