"""Whether a column's value at a case's first event tells what was known only later."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from casecast.cohort.audit.agreement import (
    MIN_PAIRS,
    avoids,
    correlation,
    explained,
    ranks,
    varies,
)
from casecast.cohort.audit.column import SAMPLE, Column
from casecast.log.event_log import ACTIVITY, EventLog

# Shares of variance. An honest predictor with an AUC of 0.9 explains about half of an outcome.
GIVES_CLASS_AWAY = 0.72
GIVES_AMOUNT_AWAY = 0.85
MAX_ENDINGS = 6
MAX_ACTIVITIES = 200
MAX_WORDS = 100
YES_OR_NO = {"true", "false", "yes", "no", "y", "n", "t", "f", "x", "ja", "nein", "nee", "oui"}
YES_OR_NO |= {"non", "si", "sí", "sim", "não", "0", "1"}


class Hindsight:
    """What became of a sample of the cases."""

    def __init__(
        self, log: EventLog, columns: list[Column], closed: np.ndarray, outcome: np.ndarray
    ) -> None:
        self.log, self.columns, self.closed, self.outcome = log, columns, closed, outcome
        shuffled = np.random.default_rng(0).permutation(log.case_count)
        self.labelled = shuffled[outcome[shuffled] >= 0][:SAMPLE]
        # Where hardly any case has ended, today's values still match the cases so far.
        self.finished = (shuffled[closed[shuffled]] if closed.sum() >= 50 else shuffled)[:SAMPLE]

    def leak(self, column: Column) -> str | None:
        """The reason to think that the column was written with hindsight, if there is one."""
        first = column.at(self.log.first_rows)
        if (first == first[0]).all() or np.isnan(first).all():
            return None
        return (
            self._filled_with_hindsight(column, first)
            or self._gives_away(column, first)
            or (self._sums_up(column, first) if column.on_every_row else None)
            or (self._words_give_away(column) if column.treat_as == "words" else None)
        )

    def _filled_with_hindsight(self, column: Column, first: np.ndarray) -> str | None:
        # A column of events is filled where its activity calls for it, which is no hindsight.
        if not column.on_every_row:
            return None
        filled = ~np.isnan(first)
        if avoids(filled, ~self.closed, slack=0.1):
            return "It is filled only on closed cases."
        if avoids(filled, self.closed, slack=0.02):
            return "It is filled only on open cases."
        if not self.closed.all():
            values, counts = np.unique(first[~self.closed], return_counts=True)
            other = first != values[counts.argmax()]
            if other[self.closed].sum() > 0.9 * self.closed.sum() and avoids(
                other & filled, ~self.closed, slack=0.1
            ):
                return "It has one value while a case is open, and another once it is closed."
        positive = self.outcome[self.labelled] == 1
        if any(avoids(filled[self.labelled], group, 0.03) for group in (positive, ~positive)):
            return "It is filled only on cases with one outcome."
        for activity, ends_so in self._endings.items():
            if avoids(filled[self.finished], ~ends_so, slack=0.01):
                return f'It is filled only on cases that end with "{activity}".'
        return None

    def _gives_away(self, column: Column, first: np.ndarray) -> str | None:
        for cases, facts in self._facts:
            shares = explained(first[cases], [f for f, _ in facts.values()], column.kind != "text")
            for (name, (_, limit)), share in zip(facts.items(), shares, strict=True):
                if share >= limit:
                    return f"At the first event, it already gives away {name}."
        return None

    def _sums_up(self, column: Column, first: np.ndarray) -> str | None:
        """Whether it is a count, a total or the last value of something in the case's events."""
        if source := self._copies_last_value(column):
            return f'It holds the last value of "{source}" from the first event on.'
        values = first[self.finished]
        if column.kind == "text":
            if column.distinct > 2 or not set(column.values.str.to_lowercase()) <= YES_OR_NO:
                return None
        elif column.kind == "time":
            return None
        values = np.nan_to_num(values)
        if not varies(values):
            return None
        is_flag, ranked = len(np.unique(values)) == 2, ranks(values)
        for name, tally, ranked_tally, at_first in self._tallies:
            # Both measures: one outlier can sway the plain one, and noise on ties the ranked one.
            if is_flag:
                follows = correlation(values, (tally > tally.min()) * 1.0) ** 2 >= 0.9
            else:
                by_rank, plain = correlation(ranked, ranked_tally), correlation(values, tally)
                follows = max(by_rank, plain) ** 2 >= GIVES_AMOUNT_AWAY and by_rank > 0.5
            if follows and correlation(values, at_first) < 0.8:
                return f"At the first event, it already gives away {name}."
        return None

    def _copies_last_value(self, column: Column) -> str | None:
        own = column.series.gather(self.log.first_rows[self.finished])
        for name, first, last in self._first_and_last:
            if last.dtype == own.dtype:
                moved = first.ne_missing(last) & last.is_not_null() & own.is_not_null()
                copies = own.eq_missing(last).filter(moved).to_numpy()
                if len(copies) >= MIN_PAIRS and copies.mean() >= 0.9:
                    values = last.filter(moved).rank("dense").to_numpy()
                    if varies(values[copies]) and (values != np.median(values)).mean() > 0.2:
                        return name
        return None

    def _words_give_away(self, column: Column) -> str | None:
        """Free text is seldom the same twice, but one of its words can still state the end."""
        for cases, facts in self._facts:
            texts = column.series.gather(self.log.first_rows[cases]).str.to_lowercase()
            words = texts.fill_null("").str.extract_all(r"\w+").list.unique()
            holders = pl.DataFrame({"word": words}).with_row_index().explode("word").drop_nulls()
            by_word = holders.group_by("word").agg("index", pl.len())
            for rows in by_word.sort("len", "word", descending=True)["index"].head(MAX_WORDS):
                has_word = np.bincount(rows.to_numpy(), minlength=len(cases))
                for name, (fact, limit) in facts.items():
                    if correlation(has_word, fact) ** 2 >= limit and varies(has_word):
                        return f"At the first event, its words already give away {name}."
        return None

    @cached_property
    def _activities(self) -> tuple[list[str], np.ndarray]:
        """The activities, commonest first, and each event's place among them."""
        activities = self.log.events[ACTIVITY]
        counts = activities.value_counts().sort("count", ACTIVITY, descending=True)
        names = counts[ACTIVITY].to_list()
        return names, activities.cast(pl.Enum(names)).to_physical().to_numpy()

    @cached_property
    def _endings(self) -> dict[str, np.ndarray]:
        names, codes = self._activities
        last = codes[self.log.last_rows[self.finished]]
        commonest = np.argsort(-np.bincount(last), kind="stable")[:MAX_ENDINGS]
        return {names[code]: last == code for code in commonest if varies((last == code) * 1)}

    @cached_property
    def _facts(self) -> list[tuple[np.ndarray, dict[str, tuple[np.ndarray, float]]]]:
        """Groups of cases, with facts about them and the share of each that is too much to know."""
        log, cases = self.log, self.finished
        durations = log.times[log.last_rows] - log.times[log.first_rows]
        outcome = {"the outcome": (self.outcome[self.labelled] * 1.0, GIVES_CLASS_AWAY)}
        course = {
            "how many events the case will have": (ranks(log.lengths[cases]), GIVES_AMOUNT_AWAY),
            "how long the case will take": (ranks(durations[cases]), GIVES_AMOUNT_AWAY),
        } | {
            f'whether the case ends with "{activity}"': (ends_so * 1.0, GIVES_CLASS_AWAY)
            for activity, ends_so in self._endings.items()
        }
        return [
            (group, {name: (self._news(fact, group), at) for name, (fact, at) in facts.items()})
            for group, facts in ((self.labelled, outcome), (cases, course))
            if len(group)
        ]

    def _news(self, fact: np.ndarray, cases: np.ndarray) -> np.ndarray:
        """What the first activity does not already tell of a fact."""
        start = self._activities[1][self.log.first_rows[cases]]
        return fact - (np.bincount(start, fact) / np.maximum(np.bincount(start), 1))[start]

    @cached_property
    def _tallies(self) -> list[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
        """For each count or total that varies: its name, values, ranks, and first event's part."""
        return [
            (name, tally[self.finished], ranks(tally[self.finished]), at_first[self.finished])
            for name, tally, at_first in self._count()
            if varies(tally[self.finished])
        ]

    def _count(self) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        log, (names, codes) = self.log, self._activities
        nothing = np.zeros(log.case_count)
        for code, name in enumerate(names[:MAX_ACTIVITIES]):
            tally = np.bincount(log.case_of_row[codes == code], minlength=log.case_count)
            yield f'how often "{name}" will occur', tally, codes[log.first_rows] == code
        for column in self.columns:
            if column.per_case:
                continue
            if column.kind == "number":
                amounts = column.series.fill_null(0).to_numpy()
                total = np.add.reduceat(amounts, log.first_rows)
                yield f'the total of "{column.name}"', total, amounts[log.first_rows]
            elif column.kind == "text":
                changes = np.bincount(column.cases, minlength=log.case_count)
                yield f'how often "{column.name}" will change', changes, nothing
                pairs = pl.DataFrame({"case": column.cases, "value": column.values}).unique()
                distinct = np.bincount(pairs["case"].to_numpy(), minlength=log.case_count)
                yield f'how many values "{column.name}" will take', distinct, nothing

    @cached_property
    def _first_and_last(self) -> list[tuple[str, pl.Series, pl.Series]]:
        first, last = self.log.first_rows[self.finished], self.log.last_rows[self.finished]
        found = []
        for column in self.columns:
            if not column.per_case:
                latest = column.rows[np.searchsorted(column.rows, last, "right") - 1]
                in_case = pl.Series((latest >= first) & (latest <= last))
                values = column.series.gather(latest).set(~in_case, None)
                found.append((column.name, column.series.gather(first), values))
        return found
