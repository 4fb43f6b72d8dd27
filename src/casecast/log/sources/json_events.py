"""JSON Lines, or one JSON list of events."""

import json
import re
from collections.abc import Iterator
from itertools import batched, chain, repeat
from typing import Any

import polars as pl

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.sources.charsets import decode
from casecast.log.sources.refusals import object_centric
from casecast.log.table import Origin, Table, make_table
from casecast.log.values.texts import as_text
from casecast.log.wording import counted

_BATCH = 5_000  # events: as Python's objects they are large
_BETWEEN = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(parse_int=str)


def read_json(data: bytes, name: str, charset: str | None) -> Table:
    text, notes = decode(data, name, charset)
    frames, count, lists = [], 0, 0
    names: dict[str, type[pl.String]] = {}
    try:
        for events in batched(_events(text.strip()), _BATCH, strict=False):
            rows: list[dict[str, str | None]] = [{} for _ in events]
            for event, row in zip(events, rows, strict=True):
                count += 1
                if not isinstance(event, dict):
                    raise InputError(f"Item {count} is no JSON object. Give one for each event.")
                if "objectTypes" in event or "ocel:events" in event:
                    raise object_centric()
                lists += _flatten(event, "", row, depth=1)
            names |= dict.fromkeys(chain.from_iterable(rows), pl.String)
            limits.check_shape(count, len(names), len(data))
            columns = {name: list(map(dict.get, rows, repeat(name))) for name in names}
            frames.append(pl.DataFrame(columns or None, names or None, height=len(rows)))
    except json.JSONDecodeError as error:
        raise InputError(
            f"Its JSON is broken or cut short on line {error.lineno} ({error.msg}). "
            "Export it again."
        ) from None
    except RecursionError:
        raise limits.too_deep(f"in or after event {max(count, 1)}") from None
    except UnicodeEncodeError:
        raise InputError("It holds half of a Unicode character. Export it again.") from None
    notes += [f"Left out {counted(lists, 'list')} in the events of {name}."] if lists else []
    frame = pl.concat(frames or [pl.DataFrame()], how="diagonal", rechunk=True)
    origin = Origin(name, "event", has_header=False)
    return make_table(origin, frame.columns, [it.alias("") for it in frame], notes=notes)


def _events(text: str) -> Iterator[Any]:
    is_list = text.startswith("[")
    if is_list and not text.endswith("]"):
        raise json.JSONDecodeError("the list is not closed", text, len(text))
    position, end = int(is_list), len(text) - is_list
    while (position := _BETWEEN.match(text, position).end()) < end:  # type: ignore[union-attr]
        event, position = _DECODER.raw_decode(text, position)
        yield event


def _flatten(event: dict[str, Any], prefix: str, row: dict[str, str | None], depth: int) -> int:
    """Put {"a": {"b": 1}} into the row as "a.b", and count the lists, which have no column."""
    if depth > limits.NESTING:
        raise RecursionError
    if len(prefix) * len(event) > 8 * limits.FIELD_BYTES:  # each name would repeat it
        raise limits.long_field("name")
    lists = 0
    for key, value in event.items():
        if isinstance(value, dict):
            lists += _flatten(value, f"{prefix}{key}.", row, depth + 1)
        elif isinstance(value, list):
            lists += 1
        else:
            row[prefix + key] = value if isinstance(value, str) else as_text(value)
    return lists
