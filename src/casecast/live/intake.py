"""From a batch to a log that can be scored: its new events, and the history that they need."""

from collections import Counter
from itertools import accumulate

import numpy as np

from casecast.live.open_cases import ABSENT, OpenCases
from casecast.live.records import Batch, EventReader
from casecast.live.repeats import find_originals
from casecast.live.store import Store
from casecast.log.event_log import CASE
from casecast.log.records import Values, as_log
from casecast.log.walk import take


class Intake:
    """Making one copies what is needed of the store and the open cases; `read` needs neither.

    A case goes on from its state in memory. It is read from its start instead if it has a repeat
    or a late event, or is no longer open.
    """

    def __init__(self, batch: Batch, reader: EventReader, store: Store, cases: OpenCases) -> None:
        self._batch, self._reader = batch, reader
        self._originals = find_originals(batch, reader, store)
        pairs = list(zip(batch.events, self._originals, strict=True))
        self.new = [first for event, first in pairs if first.number == event.number]
        self.given_ids = [first for event, first in pairs if first.number > 0 and event.id]

        owners = [event.case for event in batch.events]
        slots = cases.find(owners)
        times, last_times = (
            np.array([it.time for it in batch.events]),
            cases["features/time"][slots],
        )
        is_late = times < last_times
        if reader.read_options.sequence:
            follows = self._sequence(batch.values) >= cases["sequence"][slots]
            is_late |= (times == last_times) & ~follows
        slot_of = dict(zip(owners, slots.tolist(), strict=True))
        self._anew = {name for name, slot in slot_of.items() if not slot and store.status(name)}
        self._anew.update(owners[at] for at in np.flatnonzero(is_late & (slots != ABSENT)))
        self._anew.update(event.case for event, first in pairs if first.number != event.number)
        self._earlier = [event for name in self._anew for event in store.history(name)]
        self._names = list(slot_of)
        slot_of |= dict.fromkeys(self._anew, ABSENT)
        self.state = cases.get(np.array(list(slot_of.values())))  # that each case goes on from

    def read(self) -> None:
        """Set `log`, and put `names` and `state` in the order of its cases."""
        events = self._earlier + self.new
        values = self._reader.stored(events) if self._anew else self._batch.values
        self.log, position = as_log(values, self._reader.read_options)
        by_row = [events[at] for at in position.tolist()]
        lengths = Counter(event.case for event in by_row)
        # Known already, and for a few events far cheaper than the log's own query.
        vars(self.log)["offsets"] = np.array([0, *accumulate(lengths.values())])
        self.names = np.array(list(lengths), object)
        if list(lengths) != self._names:
            place = {name: at for at, name in enumerate(self._names)}
            self.state = take(self.state, np.array([place[name] for name in lengths]))
        self.state["sequence"] = self._sequence(values)[position[self.log.last_rows]]
        row_of = {event.number: row for row, event in enumerate(by_row)}
        self.rows = np.array([row_of[it.number] for it in self._originals])  # of each sent event
        self.is_new = position >= len(self._earlier)  # for each row

    def changed(self) -> np.ndarray:
        """For each case, whether it has a new event."""
        return np.logical_or.reduceat(self.is_new, self.log.first_rows)

    def is_news(self) -> np.ndarray:
        """For each row, whether it tells how its case stands: a late event tells of the past."""
        if self.is_new.all():
            return self.is_new
        rows = np.arange(len(self.is_new))
        last_known = np.maximum.reduceat(np.where(self.is_new, -1, rows), self.log.first_rows)
        news = rows > last_known[self.log.case_of_row]
        news[self.log.last_rows] = self.changed()
        return news

    def _sequence(self, values: Values) -> np.ndarray:
        """For each event, the number that orders it among those of one time, or NaN."""
        column = self._reader.read_options.sequence
        return np.array(values[column] if column else [None] * len(values[CASE]), float)
