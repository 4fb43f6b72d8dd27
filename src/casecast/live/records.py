"""Events as JSON objects: how they are checked, named and kept."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np
from pydantic_core import PydanticSerializationError, from_json, to_json

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.event_log import EventLog
from casecast.log.reading import Reading
from casecast.log.records import Record, to_records
from casecast.log.values.texts import as_text

EVENT_ID = "event_id"
LONGEST_ID = 1000  # characters, of a case or an event
PLAIN = frozenset({str, int, float, bool, type(None)})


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


def from_texts(texts: Iterable[str]) -> list[Record]:
    """Events are read from their stored form even when they come, so a restart sees the same."""
    return from_json(f"[{','.join(texts)}]")


def event_ids(records: list[Record], reading: Reading) -> list[str | None]:
    # As a column of the log, it may name a kind of event, or a start and its completion.
    is_column = EVENT_ID in reading.attributes or EVENT_ID in reading.roles()
    beside = list(reading.roles()) if is_column else []
    ids: list[str | None] = []
    for number, record in enumerate(records, 1):
        given = record.get(EVENT_ID)
        if not isinstance(given, str | int | float | None) or len(str(given)) > LONGEST_ID:
            raise InputError(
                f'Event {number}: "{EVENT_ID}" must be a number, or a text of at most '
                f"{LONGEST_ID:,} characters."
            )
        if as_text(given) is None:
            ids.append(None)
        else:
            parts = (as_text(it) or "" for it in (given, *map(record.get, beside)))
            ids.append("\x1f".join(parts))
    return ids


def with_ids(log: EventLog) -> list[Record]:
    """A record for each row, with an id from its content: a file sent twice counts once."""
    records, seen = to_records(log), Counter[str]()
    for record in records:
        if EVENT_ID not in record:
            given = sorted(item for item in record.items() if item[1] is not None)
            digest = hashlib.blake2b(to_json(given), digest_size=8).hexdigest()
            seen[digest] += 1
            record[EVENT_ID] = f"{digest}-{seen[digest]}"
    return records


def _plain(value: object) -> object:
    """What NumPy, pandas and database drivers put into rows, as Python's own types."""
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return None if type(value).__name__ in ("NAType", "NaTType") else value
