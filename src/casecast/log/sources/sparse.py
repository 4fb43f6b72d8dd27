"""Rows that each name their own fields, gathered into columns a batch at a time."""

from itertools import chain, repeat

import polars as pl

from casecast.log import limits
from casecast.log.table import joined_by_name

_BATCH = 20_000  # rows: as Python's objects they are large


class SparseRows:
    def __init__(self, size: int) -> None:
        """`size` is the source's, in bytes."""
        self._size, self._count = size, 0
        self._pending: list[dict[str, str | None]] = []
        self._batches: list[dict[str, pl.Series]] = []
        self._lengths: list[int] = []
        self._names: set[str] = set()

    def __len__(self) -> int:
        return self._count

    def append(self, row: dict[str, str | None]) -> None:
        self._pending.append(row)
        self._count += 1
        if len(self._pending) >= _BATCH:
            self._flush()

    def finish(self) -> dict[str, pl.Series]:
        self._flush()
        return joined_by_name(self._batches, self._lengths)

    def _flush(self) -> None:
        rows, self._pending = self._pending, []
        names = dict.fromkeys(chain.from_iterable(rows))
        self._names.update(names)
        limits.check_shape(self._count, len(self._names), self._size)
        columns = {
            name: pl.Series(list(map(dict.get, rows, repeat(name))), dtype=pl.String)
            for name in names
        }
        self._batches.append(columns)
        self._lengths.append(len(rows))
