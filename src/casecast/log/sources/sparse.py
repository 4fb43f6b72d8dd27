"""Rows that each name their own fields, gathered into columns a batch at a time."""

from itertools import chain, repeat

import polars as pl

from casecast.log import limits


class SparseRows:
    """Append a row to `pending`, and `flush` now and then: Python's objects are large."""

    def __init__(self) -> None:
        self.pending: list[dict[str, str | None]] = []
        self.columns: dict[str, pl.Series] = {}
        self.flushed = 0

    def __len__(self) -> int:
        return self.flushed + len(self.pending)

    def flush(self, size: int) -> None:
        """Turn the pending rows into columns. `size` is the source's, in bytes."""
        rows, self.pending = self.pending, []
        count = len(rows)
        names = dict.fromkeys(chain.from_iterable(rows))
        limits.check_shape(self.flushed + count, len(names.keys() | self.columns.keys()), size)
        for name in names:
            cells = list(map(dict.get, rows, repeat(name)))
            self._padded(name).append(pl.Series(cells, dtype=pl.String))
        self.flushed += count

    def finish(self, size: int) -> dict[str, pl.Series]:
        self.flush(size)
        return {name: self._padded(name).rechunk(in_place=True) for name in self.columns}

    def _padded(self, name: str) -> pl.Series:
        column = self.columns.setdefault(name, pl.Series(dtype=pl.String))
        if len(column) < self.flushed:
            column.append(column.clear(self.flushed - len(column)))
        return column
