"""Sorting a batch out: which events are new, and which cases must be read from their start."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casecast.errors import InputError
from casecast.live.open_cases import ABSENT, OpenCases
from casecast.live.records import LONGEST_ID, Record, as_json, event_ids, from_texts, reread
from casecast.live.store import Event, Store
from casecast.log.event_log import EventLog
from casecast.log.reading import Reading
from casecast.log.records import read_records


@dataclass(frozen=True)
class Intake:
    log: EventLog  # the new events, and all the stored ones of each case that starts over
    names: list[str]  # of the log's cases
    slots: np.ndarray  # for each case, where the state that it goes on from is, or ABSENT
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
        rows = np.arange(len(self.is_new))
        if self.is_new.all():
            return self.is_new
        last_known = np.maximum.reduceat(np.where(self.is_new, -1, rows), self.log.first_rows)
        news = rows > last_known[self.log.case_of_row]
        news[self.log.last_rows] = self.changed
        return news


def take_in(batch: Sequence[Record], reading: Reading, store: Store, cases: OpenCases) -> Intake:
    texts = as_json(batch)
    records = from_texts(texts)
    log, position = read_records(records, reading)
    names, rows = log.case_ids.to_list(), np.argsort(position)
    owners = [names[case] for case in log.case_of_row[rows].tolist()]
    events = list(map(Event, owners, event_ids(records, reading), texts))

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
    first_times = log.times[log.first_rows].tolist()
    for name, slot, time in zip(names, slots.tolist(), first_times, strict=True):
        if store.has_case(name) if slot == ABSENT else time < cases.last_time(slot):
            anew.add(name)
    if not anew:
        return Intake(log, names, slots, np.ones(len(log), bool), rows, new)

    earlier = [event for name in anew for event in store.history(name)]
    whole = earlier + new
    log, position = reread((event.record for event in whole), reading)
    names = log.case_ids.to_list()
    slots = np.where([name in anew for name in names], ABSENT, cases.find(names))
    row_of = dict(zip(map(_identity, whole), np.argsort(position).tolist(), strict=True))
    rows = np.array([row_of[_identity(event)] for event in events])
    return Intake(log, names, slots, position >= len(earlier), rows, new)


def _identity(event: Event) -> object:
    return id(event) if event.id is None else event[:2]
