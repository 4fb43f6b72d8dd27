"""The values of JSON objects, read one at a time by the same parsers as a table's columns.

A table's overhead would be most of the time that one live event may take.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.matching import match
from casecast.log.names import names_people
from casecast.log.reading import Reading
from casecast.log.values.numbers import parse_number
from casecast.log.values.texts import MISSING_VALUE, as_text, category_of, join_names, person_of
from casecast.log.wording import listed, quoted


class RecordFields:
    """The values of records, a field at a time."""

    def __init__(self, records: Sequence[dict[str, Any]], reading: Reading) -> None:
        self.reading, self.records = reading, []
        wanted = (*reading.roles(), *reading.attributes)
        for position, record in enumerate(records):
            if not isinstance(record, dict):
                raise InputError(
                    f"Event {position + 1} is not an object with a key for each field."
                )
            if len(record) > limits.COLUMNS:
                raise InputError(
                    f"Event {position + 1} has over {limits.COLUMNS:,} fields, the limit."
                )
            if respelt := _respelt_keys(wanted, tuple(record)):
                record = record | {name: record[key] for name, key in respelt}
            self.records.append(record)

    def fault(self, position: int, names: Sequence[str], problem: str) -> InputError:
        return InputError(f"Event {position + 1}: {listed(names, ' and ')} {problem}")

    def names(self, columns: Sequence[str], what: str) -> list[str]:
        """The case ids or the activities. None may be blank."""
        names = self._read(columns, lambda *parts: join_names(parts))
        if None in names:
            raise self.fault(names.index(None), columns, f"is missing. {what} cannot be blank.")
        return names

    def texts(self, name: str) -> list[str | None]:
        spelling = person_of if names_people(name) else category_of
        return self._read((name,), lambda text: text and spelling(text))

    def numbers(self, name: str) -> list[float | None]:
        values = [record.get(name) for record in self.records]
        is_plain = [it is None or (type(it) in (int, float) and abs(it) < 1e300) for it in values]
        if all(is_plain):
            return [None if value is None else float(value) for value in values]
        mark = self.reading.formats.get(name, ".")
        numbers = []
        for position, value in enumerate(values):
            try:
                numbers.append(_number(_text(value), mark if isinstance(value, str) else "."))
            except ValueError as problem:
                raise self.fault(position, (name,), str(problem)) from None
        return numbers

    def times(self, names: Sequence[str]) -> list[Any]:
        """For each record None, or the time in UTC and the local offset."""
        return self._read(names, lambda *texts: self.reading.time_of(texts, names[0]))

    def _read(self, names: Sequence[str], parse: Callable[..., Any]) -> list[Any]:
        """`parse` gets a text for each name, and raises ValueError with what is wrong."""
        parsed: list[Any] = []
        known: dict[str, Any] = {}
        first, joined = names[0], len(names) > 1
        try:
            for record in self.records:
                value = record.get(first)
                if joined:
                    parsed.append(parse(*(_text(record.get(name)) for name in names)))
                elif value is None:
                    parsed.append(None)
                elif type(value) is not str:
                    parsed.append(parse(_text(value)))
                elif value in known:
                    parsed.append(known[value])
                else:
                    parsed.append(known.setdefault(value, parse(_text(value))))
        except ValueError as problem:
            raise self.fault(len(parsed), names, str(problem)) from None
        return parsed


def _respelt_keys(wanted: tuple[str, ...], keys: tuple[Any, ...]) -> tuple[tuple[str, str], ...]:
    """The fields that a record has under another spelling, such as another letter case."""
    if len(keys) > 200 or sum(len(str(key)) for key in keys) > 5000:
        return _pairs.__wrapped__(wanted, keys)  # too large to remember
    return _pairs(wanted, keys)


@lru_cache(maxsize=256)
def _pairs(wanted: tuple[str, ...], keys: tuple[Any, ...]) -> tuple[tuple[str, str], ...]:
    pairs = match(wanted, (key for key in keys if isinstance(key, str)))
    return tuple((name, key) for name, key in pairs.items() if name != key)


def _text(value: Any) -> str | None:
    if type(value) is not str and isinstance(value, list | dict):
        raise ValueError("is a list or an object. Give one value.")
    text = as_text(value)
    if text and len(text) > limits.FIELD_BYTES:
        raise ValueError(f"is longer than {limits.FIELD_BYTES >> 10} kB, the limit.")
    if text and not text.isascii() and text.encode(errors="replace").decode() != text:
        raise ValueError("holds half of a Unicode character. Send valid text.")
    return text


def _number(text: str | None, mark: str) -> float | None:
    if text is None or text in MISSING_VALUE:
        return None
    for tried in mark, "," if mark == "." else ".":
        if (number := parse_number(text, tried)) is not None:
            return number
    raise ValueError(f"is {quoted(text)}, not a number. Give a number or null.")
