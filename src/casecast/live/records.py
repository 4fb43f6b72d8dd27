"""Events as JSON objects: how they are checked, read and compared."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pydantic_core import PydanticSerializationError, from_json, to_json

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.event_log import ACTIVITY, CASE, TIME, UTC_OFFSET, EventLog
from casecast.log.matching import match
from casecast.log.read_options import ReadOptions
from casecast.log.records import Record, Values, read_values, to_records
from casecast.log.values.texts import MISSING_TEXT, as_text, case_id_of, join_names
from casecast.log.values.zones import check_zone
from casecast.log.wording import listed, quoted

logger = logging.getLogger("casecast")

EVENT_ID = "event_id"
OCCURRENCE = "@occurrence"  # of a log's row: 1, or 2 for the second of identical rows, and so on
LONGEST_ID = 1000  # characters, of a case or an event
PLAIN = frozenset({str, int, float, bool, type(None)})


class Event(NamedTuple):
    number: int  # the row in the store; below 0 until it is stored
    case: str
    time: int
    activity: str
    id: str | None
    record: str  # JSON
    from_export: bool


class Batch(NamedTuple):
    """The events of one request."""

    events: list[Event]
    values: Values
    occurrences: list[int | None]


class EventReader:
    """Reads events as a model's training log was read.

    `time_zone` is where that log's times were, if they did not say.
    """

    def __init__(self, options: ReadOptions, time_zone: str | None) -> None:
        if time_zone:
            check_zone(time_zone)
            if options.has_offsets and time_zone != options.time_zone:
                raise InputError("The training log's times had a zone. Leave --time-zone out.")
        self.read_options, self.time_zone = options, None if options.has_offsets else time_zone
        self.zoned = replace(options, time_zone=time_zone) if self.time_zone else options
        self._noted: set[str] = set()

    def values(self, records: Sequence[Record], lenient: bool = False) -> Values:
        """With `lenient`, an attribute's value that cannot be read is missing."""
        note = self._note if lenient else None
        return read_values(records, self.zoned, as_local=bool(self.time_zone), on_unreadable=note)

    def batch(self, sent: Sequence[Record]) -> Batch:
        """Check and read what a sender gave."""
        texts = as_json(sent)
        # Events are read from their stored form even when they come, so a restart sees the same.
        records = _from_json(texts)
        values, events = self.values(records), []
        columns = zip(records, texts, values[CASE], values[TIME], values[ACTIVITY], strict=True)
        for number, (record, text, case, time, activity) in enumerate(columns, 1):
            # As a column of the log, it may name a kind of event, or a start and its completion.
            id = None if EVENT_ID in self.read_options.attributes else record.get(EVENT_ID)
            if fault := self._fault(case, id, record.get(OCCURRENCE, 1)):
                raise InputError(f"Event {number}: {fault}")
            id = None if as_text(id) in MISSING_TEXT else as_text(id)
            events.append(Event(-number, case, time, activity, id, text, False))
        return Batch(events, values, [record.get(OCCURRENCE) for record in records])

    def stored(self, events: Iterable[Event]) -> Values:
        """Read events that were taken before, perhaps by another model."""
        return self.values(_from_json(event.record for event in events), lenient=True)

    def contents(self, events: list[Event]) -> list[frozenset[tuple[str, Any]]]:
        """What each event says, however it is spelt: its names and values, less the missing."""
        records = _from_json(event.record for event in events)
        values, contents = self.values(records, lenient=True), []
        del values[UTC_OFFSET]
        wanted = (*self.read_options.roles(), *self.read_options.attributes, EVENT_ID, OCCURRENCE)
        for record, row in zip(records, zip(*values.values(), strict=True), strict=True):
            unread = record.keys() - match(wanted, record).values()
            pairs = [*zip(values, row, strict=True), *((it, as_text(record[it])) for it in unread)]
            contents.append(frozenset(pair for pair in pairs if pair[1] is not None))
        return contents

    def _fault(self, case: str, id: object, occurrence: object) -> str | None:
        if len(case) > LONGEST_ID:
            return f"{listed(self.read_options.case)} has over {LONGEST_ID:,} characters."
        if not isinstance(id, str | int | float | None) or len(str(id)) > LONGEST_ID:
            return f'"{EVENT_ID}" must be a number, or a text of at most {LONGEST_ID:,} characters.'
        if type(occurrence) is not int or occurrence < 1:
            return f'"{OCCURRENCE}" must be a whole number from 1.'
        return None

    def _note(self, column: str, problem: str) -> None:
        if column not in self._noted:
            self._noted.add(column)
            logger.warning("A stored event's %s %s: read as missing.", quoted(column), problem)


def case_id(given: object) -> str:
    """A case's id, read as in an event."""
    return join_names([as_text(given)], case_id_of) or ""


def numbered_records(log: EventLog) -> list[Record]:
    """A record for each row, with its `OCCURRENCE`: so each row counts, and only once."""
    rows = log.events.rename({name: str(at) for at, name in enumerate(log.events.columns)})
    counts = rows.select(pl.int_range(1, pl.len() + 1).over(rows.columns)).to_series()
    return [it | {OCCURRENCE: count} for it, count in zip(to_records(log), counts, strict=True)]


def as_json(records: Sequence[Record]) -> list[str]:
    if not isinstance(records, list | tuple):
        raise InputError("Events come as a list of objects. Put a single event in a list of one.")
    texts = []
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"Event {number} is not an object. Key its values by column name.")
        if len(record) > limits.COLUMNS:
            raise InputError(f"Event {number} has over {limits.COLUMNS:,} fields, the limit.")
        if not PLAIN.issuperset(map(type, record.values())):
            record = {name: _plain(value) for name, value in record.items()}
        try:
            texts.append(to_json(record, inf_nan_mode="null").decode())
        except (PydanticSerializationError, TypeError, ValueError) as error:
            raise InputError(
                f"Event {number} holds a value that is not text, a number or a time."
            ) from error
    return texts


def _from_json(texts: Iterable[str]) -> list[Record]:
    return from_json(f"[{','.join(texts)}]")


def _plain(value: object) -> object:
    """What NumPy, pandas and database drivers put into rows, as Python's own types."""
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return None if type(value).__name__ in ("NAType", "NaTType") else value
