"""XES, streamed into columns of text.

A column is typed by its values, since one key can have several types and amounts come as strings.
Only a float's point is always a decimal one. The defaults under <global> fill in nothing.
"""

import io
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.names import is_sure
from casecast.log.sources.refusals import object_centric
from casecast.log.sources.xml_tags import Tags, read_tags
from casecast.log.table import Origin, Table, make_table, text_bytes
from casecast.log.wording import counted, quoted

CASE_KEY = "case:concept:name"
_OTHER, _EVENT, _TRACE = range(3)
_OBJECT_CENTRIC = ["object-types", "event-types", "objects", "events"]


def read_xes(stream: io.BufferedReader, name: str, charset: str | None) -> Table:
    reader = _Reader()
    for tags in read_tags(stream, charset):
        reader.read(tags)
    return reader.table(name)


class _Attributes:
    """Those of the events or of the traces: for each key, pieces of its rows and its values."""

    def __init__(self) -> None:
        self.count = 0  # of rows
        self.pieces: dict[str, list[tuple[np.ndarray, pl.Series]]] = {}

    def add(self, rows: np.ndarray, index: np.ndarray, tags: Tags) -> None:
        codes = tags.key_code[index]
        counts = np.bincount(codes, minlength=len(tags.keys))
        keys = {tags.keys[code]: code for code in np.flatnonzero(counts).tolist()}
        limits.check_shape(self.count, len({*self.pieces, *keys}), tags.size)
        order, ends = (
            np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable"),
            np.cumsum(counts),
        )
        rows, values = rows[order].astype(np.int32), tags.value.gather(index[order])
        for key, code in keys.items():
            piece = slice(ends[code] - counts[code], ends[code])
            self.pieces.setdefault(key, []).append((rows[piece], values[piece]))

    def columns(self, left_out: Counter[str]) -> dict[str, pl.Series]:
        columns = {}
        for key in list(self.pieces):
            row_pieces, value_pieces = zip(*self.pieces.pop(key), strict=True)
            rows, values = np.concatenate(row_pieces), pl.concat(value_pieces, rechunk=True)
            is_first = np.diff(rows, prepend=-1) != 0
            left_out["repeated key"] += int((~is_first).sum())
            if len(rows) < self.count or not is_first.all():
                source = np.full(self.count, len(values))
                source[rows[is_first]] = np.flatnonzero(is_first)
                values = values.extend_constant(None, 1).rechunk().gather(source)
            columns[key] = values
        return columns


class _Reader:
    """The root is at level 1, so a trace is at 2, and an event at 3, or at 2 if it has no trace."""

    def __init__(self) -> None:
        self.events, self.traces = _Attributes(), _Attributes()
        self.trace_of_event: list[np.ndarray] = [np.zeros(0, np.int64)]
        self.left_out: Counter[str] = Counter()
        self.classifiers: dict[str, str] = {}  # the keys of each, as written
        self.size = self.depth = 0
        self.latest = {2: _OTHER, 3: _OTHER}  # what was last opened at a level

    def read(self, tags: Tags) -> None:
        steps = tags.step[tags.place]
        depths = self.depth + np.cumsum(steps)
        self.size, self.depth = tags.size, int(depths[-1])
        index, level = tags.place[steps >= 0], (depths + (steps == 0))[steps >= 0]
        if not len(index):
            return
        names = tags.name.fill_null("")
        kind = ((names == "event").to_numpy() * _EVENT + (names == "trace").to_numpy() * _TRACE)[
            index
        ]
        second, third = (self._enclosing(at, level, kind) for at in (2, 3))
        in_trace = second == _TRACE
        is_event = (kind == _EVENT) & (level == 2 + in_trace)
        is_trace = (kind == _TRACE) & (level == 2)
        others = index[(level == 2) & (kind == _OTHER)]
        if len(others) and names.gather(others).is_in(_OBJECT_CENTRIC).any():
            raise object_centric()
        for tag in others[(names.gather(others) == "classifier").to_numpy()].tolist():
            if keys := tags.value[tag]:
                self.classifiers[tags.keys[tags.key_code[tag]]] = keys

        def place(fault: np.ndarray) -> str:
            return f"after {counted(self.events.count + is_event[: fault.argmax()].sum(), 'event')}"

        if level[0] == 1 and (root := names[int(index[0])]) != "log":
            raise InputError(f'It is XML, but not XES: it starts with {quoted(root)}, not "log".')
        if level.max() > limits.NESTING:
            raise limits.too_deep(place(level > limits.NESTING))
        if (misplaced := (kind != _OTHER) & ~is_event & ~is_trace).any():
            raise InputError(
                f"An event or a trace stands inside another element, {place(misplaced)}. "
                "Export it again."
            )

        event = self.events.count - 1 + np.cumsum(is_event)
        trace = self.traces.count - 1 + np.cumsum(is_trace)
        self.events.count, self.traces.count = int(event[-1]) + 1, int(trace[-1]) + 1
        self.trace_of_event.append(np.where(in_trace, trace, -1)[is_event])
        is_pair = tags.value.is_not_null().to_numpy()[index] & ~is_event
        of_trace = is_pair & in_trace & (level == 3)
        of_event = is_pair & (level == 3 + in_trace) & (np.where(in_trace, third, second) == _EVENT)
        self.traces.add(trace[of_trace], index[of_trace], tags)
        self.events.add(event[of_event], index[of_event], tags)
        inside = (level > 2) & (second != _OTHER) & ~is_event
        self.left_out["nested attribute"] += int((inside & ~of_trace & ~of_event).sum())

    def _enclosing(self, at: int, level: np.ndarray, kind: np.ndarray) -> np.ndarray:
        """For each tag, the kind of the latest one at a level."""
        kinds = np.concatenate([[self.latest[at]], kind[level == at]])
        self.latest[at] = kinds[-1]
        return kinds[np.cumsum(level == at)]

    def table(self, name: str) -> Table:
        width = len(self.events.pieces) + len(self.traces.pieces)
        limits.check_shape(max(self.events.count, self.traces.count), width, self.size)
        trace_of_event = np.concatenate(self.trace_of_event)
        self.traces.count += 1  # an empty row for events outside any trace, whose -1 points here
        columns, traces = self.events.columns(self.left_out), self.traces.columns(self.left_out)
        used = np.flatnonzero(np.bincount(trace_of_event[trace_of_event >= 0]))
        self.left_out["empty trace"] = self.traces.count - 1 - len(used)
        notes = [f"Left out {counted(n, it)} of {name}." for it, n in self.left_out.items() if n]
        if len(trace_of_event) and not columns and not traces:
            raise InputError(
                "Its events have no case id, activity or time. Add them to the export."
            )
        if "concept:name" in traces or not any(is_sure(it, "case") for it in (*traces, *columns)):
            ids = traces.get("concept:name", pl.Series(dtype=pl.String).clear(self.traces.count))
            unnamed = used[(ids.gather(used).str.strip_chars().fill_null("") == "").to_numpy()]
            if len(unnamed):
                numbered = [f"trace {it + 1} of {name}" for it in unnamed]
                traces["concept:name"] = ids.scatter(unnamed, numbered)
                notes.append(f"Numbered {counted(len(unnamed), 'trace')} without a name.")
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
        origin = Origin(name, "event", has_header=False)
        table = make_table(origin, list(columns), list(columns.values()), notes=notes)
        keys = {name: _keys_in(text, table) for name, text in self.classifiers.items()}
        return replace(
            table,
            of_case=frozenset(of_case.keys() & table.columns.keys()),
            classifiers={name: it for name, it in keys.items() if {*it} <= table.columns.keys()},
        )


def _keys_in(text: str, table: Table) -> tuple[str, ...]:
    """A classifier's keys. One with a space should be in quotes, but often is not."""
    if text in table.columns:
        return (text,)
    return tuple(key.strip("'") for key in re.findall(r"'[^']+'|\S+", text))
