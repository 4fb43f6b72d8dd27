"""Sorting a batch out: which events are new, and which cases must be read from their start."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from casecast.errors import InputError
from casecast.live.open_cases import ABSENT, OpenCases
from casecast.live.records import LONGEST_ID, as_json, event_ids, from_texts
from casecast.live.store import Event, Store
from casecast.log.event_log import CASE, EventLog
from casecast.log.reading import Reading
from casecast.log.records import Record, read_records


@dataclass(frozen=True)
class Intake:
    log: EventLog  # the new events, and all the stored ones of each case that starts over
    names: list[str]  # of the log's cases
    slots: np.ndarray  # for each case, where the state that it goes on from is, or ABSENT
    sequence: np.ndarray  # for each case, the number that orders its last event among ties
    is_new: np.ndarray  # for each row
    rows: np.ndarray  # for each event of the batch; a repeat has the row of the first
    new: list[Event]

    @cached_property
    def changed(self) -> np.ndarray:
        """For each case, whether it has a new event."""
        return np.logical_or.reduceat(self.is_new, self.log.first_rows)

    @cached_property
    def is_news(self) -> np.ndarray:
        """For each row, whether it tells how its case stands: a late event tells of the past."""
        if self.is_new.all():
            return self.is_new
        rows = np.arange(len(self.is_new))
        last_known = np.maximum.reduceat(np.where(self.is_new, -1, rows), self.log.first_rows)
        news = rows > last_known[self.log.case_of_row]
        news[self.log.last_rows] = self.changed
        return news


def take_in(batch: Sequence[Record], reading: Reading, store: Store, cases: OpenCases) -> Intake:
    texts = as_json(batch)
    records = from_texts(texts)
    log, position = read_records(records, reading)
    by_row, rows = log.events[CASE].to_list(), position.argsort()
    lengths, owners = Counter(by_row), [by_row[row] for row in rows.tolist()]
    names = list(lengths)
    # Known already, and for a few events far cheaper than the log's own query.
    vars(log)["offsets"] = np.array([0, *accumulate(lengths.values())])
    events = list(map(Event, owners, event_ids(records, reading), texts, strict=True))

    new, seen, anew = [], set(), set()
    for number, event in enumerate(events, 1):
        if len(event.case) > LONGEST_ID:
            raise InputError(
                f'Event {number}: "{reading.case[0]}" has over {LONGEST_ID:,} characters.'
            )
        if event.id is not None and (event[:2] in seen or store.has_event(event.case, event.id)):
            anew.add(event.case)
        else:
            seen.add(event[:2])
            new.append(event)
    slots = cases.find(names)
    first_times, last_times = log.times[log.first_rows], cases["features/time"][slots]
    is_late = first_times < last_times
    if reading.sequence:
        follows = _sequence(records, position[log.first_rows], reading) >= cases["sequence"][slots]
        is_late |= (first_times == last_times) & ~follows
    for name, slot, late in zip(names, slots.tolist(), is_late.tolist(), strict=True):
        if store.has_case(name) if slot == ABSENT else late:
            anew.add(name)
    if not anew:
        sequence = _sequence(records, position[log.last_rows], reading)
        return Intake(log, names, slots, sequence, np.ones(len(log), bool), rows, new)

    earlier = [event for name in anew for event in store.history(name)]
    whole = earlier + new
    records = from_texts(event.record for event in whole)
    log, position = read_records(records, reading)
    sequence = _sequence(records, position[log.last_rows], reading)
    names = log.case_ids.to_list()
    slots = np.where([name in anew for name in names], ABSENT, cases.find(names))
    row_of = dict(zip(map(_identity, whole), np.argsort(position).tolist(), strict=True))
    rows = np.array([row_of[_identity(event)] for event in events])
    return Intake(log, names, slots, sequence, position >= len(earlier), rows, new)


def _identity(event: Event) -> object:
    return id(event) if event.id is None else event[:2]


def _sequence(records: list[Record], chosen: np.ndarray, reading: Reading) -> np.ndarray:
    """NaN where it is no plain number, so that the order is left to the reader of whole cases."""
    if not reading.sequence:
        return np.full(len(chosen), np.nan)
    given = (str(records[at].get(reading.sequence)) for at in chosen.tolist())
    return np.array([float(text) if text.isdecimal() else np.nan for text in given])
