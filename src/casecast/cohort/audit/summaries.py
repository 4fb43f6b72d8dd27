"""Whether a case's column sums up its events: a count, a total or the last value of something."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from casecast.cohort.audit.agreement import (
    GIVES_AMOUNT_AWAY,
    MIN_PAIRS,
    correlation,
    ranks,
    varies,
)
from casecast.cohort.audit.attribute import Attribute
from casecast.log.event_log import EventLog

MAX_ACTIVITIES = 200
YES_OR_NO = {"true", "false", "yes", "no", "y", "n", "t", "f", "x", "0", "1"}
YES_OR_NO |= {"ja", "j", "nein", "nee", "oui", "non", "si", "sí", "sim", "não"}


@dataclass(frozen=True)
class Tally:
    """A count or a total for each case, with the parts of it that an honest column may follow."""

    name: str
    values: np.ndarray
    at_first_event: np.ndarray | None = None
    largest_part: np.ndarray | None = None  # such as a payment of the amount that was claimed

    @cached_property
    def ranked(self) -> np.ndarray:
        return ranks(self.values)

    def followed_by(self, values: np.ndarray, ranked: np.ndarray, is_flag: bool) -> bool:
        if is_flag:
            fit = abs(correlation(values, (self.values > self.values.min()) * 1.0))
        else:
            # Noise on tied values lowers the fit by rank, and one outlier can raise the plain one.
            by_rank = correlation(ranked, self.ranked)
            fit = max(by_rank, correlation(values, self.values)) if by_rank > 0.3 else 0
        if fit**2 < GIVES_AMOUNT_AWAY:
            return False
        if self.at_first_event is not None and abs(correlation(values, self.at_first_event)) > 0.8:
            return False
        return self.largest_part is None or (
            correlation(values, self.largest_part) < correlation(values, self.values) - 1e-9
        )


@dataclass(frozen=True, eq=False)
class Summaries:
    """What can be summed up about the chosen `cases`."""

    log: EventLog
    columns: list[Attribute]
    cases: np.ndarray
    activities: list[str]  # the commonest first
    codes: np.ndarray  # each event's place in `activities`

    def given_away_by(self, column: Attribute, first: np.ndarray) -> str | None:
        if source := self._last_value_in(column):
            return f'It holds the last value of "{source}" from the first event on.'
        # Other categories, such as a channel, may well decide which activities a case needs.
        says_yes_or_no = (
            column.kind == "text"
            and column.distinct <= 2
            and set(column.values.unique().str.to_lowercase()) <= YES_OR_NO
        )
        values = np.nan_to_num(first[self.cases])
        if (column.kind == "number" or says_yes_or_no) and varies(values):
            ranked, is_flag = ranks(values), len(np.unique(values)) == 2
            for tally in self._tallies:
                if tally.followed_by(values, ranked, is_flag):
                    return f"At the first event, it already gives away {tally.name}."
        return None

    def _last_value_in(self, column: Attribute) -> str | None:
        own = column.series.gather(self.log.first_rows[self.cases])
        for name, last in self._changed_to.items():
            if last.dtype == own.dtype and name != column.name:
                both = last.is_not_null() & own.is_not_null()
                values = last.filter(both)
                copies = (own.filter(both) == values).sum()
                # Unless the last values differ, a common default would match them too.
                if copies >= max(MIN_PAIRS, 0.9 * len(values)) and (
                    values.unique_counts().to_numpy().max() < 0.8 * len(values)
                ):
                    return name
        return None

    @cached_property
    def _changed_to(self) -> dict[str, pl.Series]:
        """For each column of events, a case's last value if it is not the one it began with."""
        starts, ends = self.log.first_rows[self.cases], self.log.last_rows[self.cases]
        changed_to = {}
        for column in self.columns:
            if not column.case_level:
                rows = column.rows[np.searchsorted(column.rows, ends, "right") - 1]
                first, last = column.series.gather(starts), column.series.gather(rows)
                # An amount that events state only later may be the one that was asked for.
                changed = (first != last).fill_null(column.kind == "text")
                in_case = pl.Series((rows >= starts) & (rows <= ends))
                changed_to[column.name] = pl.select(pl.when(changed & in_case).then(last))[:, 0]
        return changed_to

    @cached_property
    def _tallies(self) -> list[Tally]:
        return [tally for tally in self._count() if varies(tally.values)]

    def _count(self) -> Iterator[Tally]:
        log, starts = self.log, self.log.first_rows[self.cases]
        chosen = np.zeros(log.case_count, bool)
        chosen[self.cases] = True
        rows = np.flatnonzero(chosen[log.case_of_row])
        codes, case_of_row = self.codes[rows], log.case_of_row[rows]

        def by_case(occurrences: np.ndarray) -> np.ndarray:
            return np.bincount(occurrences, minlength=log.case_count)[self.cases]

        for code, name in enumerate(self.activities[:MAX_ACTIVITIES]):
            counts = by_case(case_of_row[codes == code])
            yield Tally(f'how often "{name}" will occur', counts, self.codes[starts] == code)
        for column in self.columns:
            if column.kind == "number" and not column.case_level:
                amounts = column.series.fill_null(0).to_numpy()
                total, largest = (
                    combine.reduceat(amounts, log.first_rows)[self.cases]
                    for combine in (np.add, np.maximum)
                )
                yield Tally(f'the total of "{column.name}"', total, amounts[starts], largest)
            elif column.kind == "text" and not column.case_level:
                yield Tally(f'how often "{column.name}" will change', by_case(column.cases))
                yield Tally(f'how many values "{column.name}" will take', by_case(column.holders))
