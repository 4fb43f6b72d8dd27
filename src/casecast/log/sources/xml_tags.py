"""The tags of an XML stream, as columns, a batch at a time.

expat proves that each batch is well formed, but calls nothing: a call into Python for each tag
takes longer than all the rest. In well-formed XML without its comments, every "<" starts a tag.
"""

import codecs
import contextlib
import io
import json
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.values.numbers import with_clear_point
from casecast.log.values.texts import first_of_same

_BATCH = 2 << 20
_LONGEST_TAG = 8 * limits.FIELD_BYTES
_DECLARED = re.compile(rb"""<\?xml[^>]{0,100}encoding\s*=\s*["']([\w.-]+)""")
_NO_TAG = re.compile(
    r"<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|<!DOCTYPE[^>]*>|(?P<unfinished><[!?].*)", re.DOTALL
)
# A tag that can be cut at its quotes. expat reads any other, with its escapes.
_PLAIN = r'^[a-z]+ key="[^"&\t\r\n]*" value="[^"&\t\r\n]*" ?/>'


class Tags(NamedTuple):
    """Most tags repeat, so each is parsed once: `place` points into the other fields."""

    place: np.ndarray
    step: np.ndarray  # in depth: 1 opens, -1 closes, 0 does both
    name: pl.Series  # without a namespace
    key_code: np.ndarray
    value: pl.Series  # null unless it has a key too; a classifier has its name and keys as these
    keys: list[str]  # for each code
    size: int  # of the text so far


def read_tags(stream: io.BufferedReader, charset: str | None) -> Iterator[Tags]:
    """The stream's tags in batches. Broken XML, and a DOCTYPE that can declare, are refused."""
    parser = expat.ParserCreate()

    def refuse_declarations(name: str, system: str | None, public: str | None, subset: int) -> None:
        if subset or system is not None:
            raise InputError(
                f"It has a DOCTYPE that can declare entities, on line {parser.CurrentLineNumber}. "
                "XES needs none: remove it."
            )

    parser.StartDoctypeDeclHandler = refuse_declarations
    size, rest = 0, ""
    try:
        for text in _texts(stream, charset):
            parser.Parse(text, not text)
            size += len(text)
            whole, rest = _cut(rest + text) if text else (_cut(rest + "<")[0], "")
            if len(rest) > _LONGEST_TAG:
                raise limits.long_field(f"on line {parser.CurrentLineNumber}")
            if whole:
                yield _parse(whole, size)
    except expat.ExpatError as error:
        raise InputError(
            f"Its XML is broken or cut short on line {error.lineno} "
            f"({expat.ErrorString(error.code)}). Export or download it again."
        ) from None


def _texts(stream: io.BufferedReader, charset: str | None) -> Iterator[str]:
    """The text, in the charset or else as XML's rules say, and then an empty one."""
    head = stream.peek(200)[:200]
    declared = _DECLARED.match(head)
    encoding = charset or (declared[1].decode() if declared else json.detect_encoding(head))
    try:
        "".encode(encoding)  # refuses the codecs that are not for text
        decoder = codecs.getincrementaldecoder(encoding)()
        while data := stream.read(_BATCH):
            if text := decoder.decode(data):
                if not text.isascii():
                    text.encode()  # refuses half characters
                yield text
        yield from filter(None, [decoder.decode(b"", final=True)])
    except LookupError, UnicodeError:
        raise InputError(
            f"It is not in the encoding {encoding.removesuffix('-sig')}, or that is unknown. "
            "Name its encoding with --charset."
        ) from None
    yield ""


def _cut(text: str) -> tuple[str, str]:
    """The whole tags, from the first "<" on, and the rest, which the next batch continues."""
    unfinished = ""
    if "!" in text or "?" in text:
        parts = _NO_TAG.split(text)
        unfinished = "".join(filter(None, parts[1::2]))
        text = "".join(parts[::2])
    last = len(text) if unfinished else max(text.rfind("<"), 0)
    first = text.find("<", 0, last)
    rest = text[last:] + unfinished
    return text[first + 1 : last] if first >= 0 else "", rest if rest[:1] == "<" else ""


def _parse(text: str, size: int) -> Tags:
    index, distinct = _encode(pl.Series([text]).str.split("<")[0])
    parts = distinct.str.splitn('"', 5).struct.unnest().get_columns()
    name, key, value = parts[0].str.strip_suffix(" key="), parts[1], parts[3]
    step = np.zeros(len(distinct), np.int32)
    others = (~distinct.str.contains(_PLAIN)).arg_true()
    if len(others):
        steps, *fields = zip(*map(_parse_one, distinct.gather(others)), strict=True)
        step[others.to_numpy()] = steps
        for column, found in zip((name, key, value), fields, strict=True):
            column.scatter(others, pl.Series(found, dtype=pl.String))
    floats = (name == "float").arg_true()
    value.scatter(floats, with_clear_point(value.gather(floats)))
    key_code, keys = _encode(key)
    # Adding nothing makes a copy, and lets go of the batch's text.
    return Tags(index, step, name, key_code, value + "", keys.to_list(), size)


def _encode(texts: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """For each text its place among the distinct ones, and those."""
    first = first_of_same(texts)
    is_first = first == np.arange(len(first))
    return (np.cumsum(is_first) - 1)[first], texts.filter(is_first)


def _parse_one(tag: str) -> tuple[int, str | None, str | None, str | None]:
    if tag.startswith("/"):
        return -1, None, None, None
    found: list[tuple[str, dict[str, str]] | None] = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, attributes: found.append((name, attributes))
    parser.EndElementHandler = lambda name: found.append(None)
    with contextlib.suppress(expat.ExpatError):  # about the text after the tag, alone here
        parser.Parse("<" + tag, True)
    name, attributes = found[0] or ("", {})
    name = name.rpartition(":")[2]
    is_classifier = name == "classifier" and attributes.get("scope") != "trace"
    key, value = map(attributes.get, ("name", "keys") if is_classifier else ("key", "value"))
    return 2 - len(found), name, key, None if key is None else value
