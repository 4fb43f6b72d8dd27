"""The shape of one attribute, and the faults that show without knowing how cases ended."""

from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from casecast.cohort.audit.agreement import correlation, ranks
from casecast.cohort.audit.names import speaks_of_identifier
from casecast.log.event_log import SECOND, EventLog

Treatment = Literal["category", "number", "time", "words"]

MIN_DISTINCT = 20  # values; fewer make neither an identifier nor free text
SAMPLE = 20_000  # rows or cases: enough to judge by
CLOCK_SLACK = 60 * SECOND


class Column:
    def __init__(self, log: EventLog, name: str) -> None:
        self.log = log
        self.name = name
        self.kind = log.reading.attributes[name]
        self.series = log.events[name]
        changed = self.series.ne_missing(self.series.shift(1)).to_numpy(writable=True)
        changed[log.first_rows] = True
        # Exports repeat values, so only the rows at which a case takes a new one are kept.
        self.rows = np.flatnonzero(changed & self.series.is_not_null().to_numpy())
        self.cases = log.case_of_row[self.rows]
        self.values = self.series.gather(self.rows)
        self.on_every_row = int(changed.sum()) == log.case_count
        self.per_case = bool((self.rows == log.first_rows[self.cases]).all())

    def at(self, rows: np.ndarray) -> np.ndarray:
        """The values as floats that are equal where the values are, with NaN for a blank."""
        values = self.series.gather(rows)
        values = values.rank("dense") if self.kind == "text" else values.to_physical()
        return values.cast(pl.Float64).to_numpy()

    @cached_property
    def distinct(self) -> int:
        return self.values.n_unique()

    @cached_property
    def novelty(self) -> float:
        """1 if no value occurs in two cases, and near 0 if all cases share a few values."""
        pairs = pl.DataFrame({"case": self.cases, "value": self.values}).n_unique()
        return self.distinct / max(pairs, 1)

    @cached_property
    def treat_as(self) -> Treatment:
        if self.kind != "text":
            return self.kind
        if self.distinct < MIN_DISTINCT:
            return "category"
        # Scripts without spaces have about a word in each character.
        words = self.values.head(SAMPLE).str.count_matches(r"[\p{Han}\p{Hiragana}]|\S*\pL\S*")
        return "words" if words.to_numpy().mean() >= 3 and self.novelty > 0.2 else "category"

    def says_nothing(self) -> str | None:
        if not self.distinct:
            return "It is empty."
        if self.distinct == 1 and not self.series.null_count():
            return "It has the same value everywhere."
        return None

    def lies_ahead(self) -> str | None:
        if self.kind != "time":
            return None
        later = self.values.to_physical().to_numpy() > self.log.times[self.rows] + CLOCK_SLACK
        share = len(np.unique(self.cases[later])) / len(np.unique(self.cases))
        if share < 0.01:
            return None
        return f"It is a date later than its event, in {share:.0%} of the cases that have it."

    def identifies(self) -> str | None:
        if self.treat_as in ("time", "words") or self.distinct < MIN_DISTINCT:
            return None
        if self.kind == "number":
            some = slice(None, None, 1 + len(self.rows) // SAMPLE)
            numbers, times = self.values.to_numpy()[some], self.log.times[self.rows[some]]
            if correlation(ranks(numbers), ranks(times)) > 0.98:
                return "It counts up with time, like a serial number."
            if not self._numbers_are_codes():
                return None
        if self.novelty > 0.9:
            return "It is an identifier: hardly any value occurs in two cases."
        return None

    def _numbers_are_codes(self) -> bool:
        """Whole numbers that fill their range, or are long and of one width, unlike amounts."""
        numbers = self.values.to_numpy()
        low, high = numbers.min(), numbers.max()
        return bool((numbers == numbers.round()).all()) and (
            speaks_of_identifier(self.name)
            or high - low < 2 * self.distinct
            or (low >= 1e6 and high < 10 * low)
        )
