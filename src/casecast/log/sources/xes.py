"""XES, streamed into columns of text.

The type that a file gives an attribute is not trusted: one key can have several, and amounts come
as strings. The defaults under <global> are placeholders, and fill in nothing.
"""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from xml.parsers import expat

import numpy as np

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.sources.refusals import object_centric
from casecast.log.sources.sparse import SparseRows
from casecast.log.sources.unpacking import CHUNK
from casecast.log.table import Origin, Table, make_table, text_bytes
from casecast.log.wording import counted, quoted

CASE_KEY = "case:concept:name"
_DECLARED = re.compile(rb"""<\?xml[^>]{0,100}encoding\s*=\s*["']([\w.-]+)""")
_BATCH = 10_000
_LONGEST_TAG = 8 * limits.FIELD_BYTES


def read_xes(stream: io.BufferedReader, name: str) -> Table:
    reader = _Reader()
    try:
        reader.read(_chunks(stream))
    except expat.ExpatError as error:
        raise InputError(
            f"Its XML is broken or cut short on line {error.lineno} "
            f"({expat.ErrorString(error.code)}). Export or download it again."
        ) from None
    except InputError:
        raise
    except (LookupError, ValueError):  # from the codecs, by way of expat or not
        raise InputError(
            "It is not in the encoding that it declares, or that is unknown. Save it as UTF-8."
        ) from None
    return reader.table(name)


def _chunks(stream: io.BufferedReader) -> Iterator[bytes | str]:
    """expat itself knows no encoding with several bytes to a letter but UTF-8 and UTF-16."""
    declared = _DECLARED.match(stream.peek(200))
    encoding = codecs.lookup(declared[1].decode()).name if declared else "utf-8"
    source = stream if encoding == "utf-8" else io.TextIOWrapper(stream, encoding)
    while chunk := source.read(CHUNK):
        yield chunk


class _Reader:
    def __init__(self) -> None:
        self.events, self.traces = SparseRows(), SparseRows()
        self.trace_of_event: list[int] = []
        self.left_out: Counter[str] = Counter()
        self.size = 0
        self.parser = expat.ParserCreate(intern=None)
        self.parser.StartDoctypeDeclHandler = self._refuse_declarations
        # For each open element, the row that its children fill, if it is an event or a trace.
        self.open: list[dict[str, str | None] | None] = [None]
        self.trace: dict[str, str | None] = {}
        self.trace_number = -1

    def read(self, chunks: Iterator[bytes | str]) -> None:
        opened, other = self.open, self._start_other
        push = opened.append

        def start(tag: str, attributes: list[str]) -> None:
            # Nearly every element is a plain attribute of an event: this is the hot path.
            row = opened[-1]
            if row is not None and len(attributes) == 4:
                first, key, second, value = attributes
                if first == "key" and second == "value" and key not in row:
                    row[key] = value
                    push(None)
                    return
            push(other(tag, attributes))

        self.parser.ordered_attributes = True
        self.parser.StartElementHandler = start
        # This pops and ignores the tag, without the cost of a call into Python.
        self.parser.EndElementHandler = partial(next, iter(opened.pop, NotImplemented))
        unparsed, parsed = 0, -1
        for chunk in chunks:
            self.size += len(chunk)
            self.parser.Parse(chunk, False)
            # expat starts an unfinished tag again with each chunk, so a vast one takes forever.
            unparsed = unparsed + len(chunk) if self.parser.CurrentByteIndex == parsed else 0
            parsed = self.parser.CurrentByteIndex
            if unparsed > _LONGEST_TAG:
                raise limits.long_field(f"on line {self.parser.CurrentLineNumber}")
            for rows in self.events, self.traces:
                if rows.pending:
                    limits.check_shape(0, len(rows.pending[-1]), 0)
                if len(rows.pending) > _BATCH:
                    rows.flush(self.size, keep=1)
        self.parser.Parse(b"", True)

    def _start_other(self, tag: str, attributes: list[str]) -> dict[str, str | None] | None:
        depth, parent = len(self.open), self.open[-1]
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if tag == "event" and (depth == 2 or (depth == 3 and parent is self.trace)):
            self.trace_of_event.append(self.trace_number if depth == 3 else -1)
            self.events.pending.append({})
            return self.events.pending[-1]
        if tag == "trace" and depth == 2:
            self.trace_number += 1
            self.trace = {}
            self.traces.pending.append(self.trace)
            return self.trace
        if depth > limits.NESTING:
            raise limits.too_deep(f"on line {self.parser.CurrentLineNumber}")
        if depth == 1 and tag != "log":
            raise InputError(f'It is XML, but not XES: it starts with {quoted(tag)}, not "log".')
        if depth == 2 and tag in ("object-types", "event-types", "objects", "events"):
            raise object_centric()
        if tag in ("event", "trace"):
            raise InputError(
                f"The {tag} on line {self.parser.CurrentLineNumber} stands inside another "
                "element, where XES has none. Export it again."
            )
        named = dict(zip(attributes[::2], attributes[1::2], strict=False))
        if parent is not None and "key" in named and "value" in named:
            self.left_out["repeated key"] += named["key"] in parent
            parent.setdefault(named["key"], named["value"])
        elif any(row is not None for row in self.open):
            self.left_out["nested attribute"] += 1
        return None

    def _refuse_declarations(
        self, name: str, system: str | None, public: str | None, has_subset: int
    ) -> None:
        if has_subset or system:
            raise InputError(
                f"It has a DOCTYPE that can declare entities, on line "
                f"{self.parser.CurrentLineNumber}. XES needs none: remove it."
            )

    def table(self, name: str) -> Table:
        columns = self.events.finish(self.size)
        trace_of_event = np.array(self.trace_of_event, np.int64)
        self.traces.pending.append({})  # for events outside any trace, whose -1 points here
        traces = self.traces.finish(self.size)
        limits.check_shape(len(trace_of_event), len(columns) + len(traces), self.size)
        used = np.unique(trace_of_event[trace_of_event >= 0])
        self.left_out["empty trace"] = len(self.traces) - 1 - len(used)
        notes = [f"Left out {counted(n, it)} of {name}." for it, n in self.left_out.items() if n]
        of_case = {}
        for key, cells in traces.items():
            if key == "concept:name":
                ids = cells.gather(used).drop_nulls()
                if repeats := len(ids) - ids.n_unique():
                    notes.append(f"Joined {counted(repeats, 'trace')} to one of the same name.")
                key = CASE_KEY
            while key != CASE_KEY and (key in columns or key in of_case):
                key = f"case:{key}"
            of_case[key] = cells.gather(trace_of_event)
        limits.check_text(text_bytes(of_case.values()), self.size)
        columns |= of_case
        if len(trace_of_event) and not columns:
            raise InputError(
                "Its events have no case id, activity or time. Add them to the export."
            )
        origin = Origin(name, "event", has_header=False)
        table = make_table(origin, list(columns), list(columns.values()), notes=notes)
        return replace(table, of_case=frozenset(of_case.keys() & table.columns.keys()))
