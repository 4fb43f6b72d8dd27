"""Evaluating a rule's expressions over events, at little cost for a single live one."""

import numpy as np
import polars as pl

from casecast.log.walk import Arrays

MOST_REMEMBERED = 1000


class Selection:
    """A query costs one row far more than its work, so each row of inputs is queried once."""

    def __init__(self, expressions: dict[str, pl.Expr]) -> None:
        self._expressions = expressions
        self._bare = {
            name: it.meta.output_name() for name, it in expressions.items() if it.meta.is_column()
        }
        computed = [it for name, it in expressions.items() if name not in self._bare]
        self._inputs = sorted({name for it in computed for name in it.meta.root_names()})
        # A pattern does not tell which columns it reads.
        self._remembers = not any(it.meta.has_multiple_outputs() for it in expressions.values())
        self._known: dict[str, Arrays] = {}

    def of(self, events: pl.DataFrame) -> Arrays:
        if events.height != 1 or not self._remembers:
            return self._query(events)
        key = repr([events.get_column(name).to_list() for name in self._inputs])
        if (known := self._known.get(key)) is None:
            if len(self._known) >= MOST_REMEMBERED:
                self._known.clear()
            known = self._known[key] = self._query(events)
        return known | {name: events.get_column(it).to_numpy() for name, it in self._bare.items()}

    def _query(self, events: pl.DataFrame) -> Arrays:
        table = events.select(**self._expressions)
        if table.width and table.height != events.height:  # Constants alone give a single row.
            table = table[np.zeros(events.height, np.int64)]
        return {column.name: column.to_numpy() for column in table.get_columns()}
