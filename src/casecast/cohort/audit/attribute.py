"""The shape of one attribute, and the faults that show without knowing how cases ended."""

from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from casecast.cohort.audit.agreement import correlation, ranks
from casecast.cohort.audit.names import speaks_of_identifier
from casecast.log.event_log import ACTIVITY, SECOND, EventLog

Treatment = Literal["category", "number", "time", "words"]

MIN_DISTINCT = 20  # values; fewer make neither an identifier nor free text
SAMPLE = 20_000  # rows or cases: enough to judge by
CLOCK_SLACK = 60 * SECOND
LARGEST_NUMBER = 1e30  # Beyond it, a product of sums of squares could overflow.


def _count(cases: np.ndarray) -> int:
    """How many different cases there are among sorted ones."""
    return int(np.count_nonzero(np.diff(cases, prepend=-1)))


class Attribute:
    def __init__(self, log: EventLog, name: str) -> None:
        self.log = log
        self.name = name
        self.kind = log.read_options.attributes[name]
        self.series = log.events[name]
        if self.kind == "number":
            self.series = self.series.clip(-LARGEST_NUMBER, LARGEST_NUMBER)
        changed = self.series.ne_missing(self.series.shift(1)).to_numpy(writable=True)
        changed[log.first_rows] = True
        # Exports repeat values, so only the rows at which a case takes a new one are kept.
        self.rows = np.flatnonzero(changed & self.series.is_not_null().to_numpy())
        self.cases = log.case_of_row[self.rows]
        self.values = self.series.gather(self.rows)
        set_later = self.rows != log.first_rows[self.cases]
        self.per_case = not set_later.any()
        # A case's column is still one if a stray row differs.
        self.case_level = _count(self.cases[set_later]) <= 0.01 * _count(self.cases)

    def at(self, rows: np.ndarray) -> np.ndarray:
        """The values as floats that are equal where the values are, with NaN for a blank."""
        values = self.series.gather(rows)
        values = values.rank("dense") if self.kind == "text" else values.to_physical()
        return values.cast(pl.Float64).to_numpy()

    @cached_property
    def distinct(self) -> int:
        return self.values.n_unique()

    @cached_property
    def holders(self) -> np.ndarray:
        """Each case, once for each different value that it has."""
        if self.per_case:
            return self.cases
        return pl.DataFrame({"case": self.cases, "value": self.values}).unique()["case"].to_numpy()

    @cached_property
    def novelty(self) -> float:
        """1 if no value occurs in two cases, and near 0 if all cases share a few values."""
        return self.distinct / max(len(self.holders), 1)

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
        share = _count(self.cases[later]) / _count(self.cases)
        if share < 0.01:
            return None
        return f"It is a date later than its event, in {share:.0%} of the cases that have it."

    def names_next_activity(self) -> str | None:
        if self.kind != "text" or self.per_case:
            return None
        rows = self.rows[self.rows < self.log.last_rows[self.cases]][:SAMPLE]
        values, activities = self.series.gather(rows), self.log.events[ACTIVITY]
        foretold = (values == activities.gather(rows + 1)) & (values != activities.gather(rows))
        if foretold.sum() > 0.7 * len(rows) and values.n_unique() > 2:
            return "It names the activity of the next event."
        return None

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
        if self.novelty > (0.5 if speaks_of_identifier(self.name) else 0.9):
            return "It is an identifier: few of its values occur in two cases."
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
