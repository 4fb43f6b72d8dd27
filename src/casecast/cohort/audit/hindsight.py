"""Whether a column's value at a case's first event tells what was known only later."""

from functools import cached_property

import numpy as np
import polars as pl

from casecast.cohort.audit.ageing import lacking_on_open_cases
from casecast.cohort.audit.agreement import (
    GIVES_AMOUNT_AWAY,
    GIVES_CLASS_AWAY,
    MIN_UNUSUAL,
    avoids,
    correlation,
    explained,
    ranks,
    separates,
    varies,
)
from casecast.cohort.audit.attribute import MIN_DISTINCT, SAMPLE, Attribute
from casecast.cohort.audit.summaries import Summaries
from casecast.log.event_log import ACTIVITY, EventLog

MAX_ENDINGS = 6
MAX_WORDS = 100
MAX_VALUES = 6
CLEAR_Z = 4
RARE = 0.1  # of the cases


class Hindsight:
    """What became of a sample of the cases."""

    def __init__(
        self, log: EventLog, columns: list[Attribute], closed: np.ndarray, outcome: np.ndarray
    ) -> None:
        self.log, self.closed = log, closed
        shuffled = np.random.default_rng(0).permutation(log.case_count)
        self.labelled = shuffled[outcome[shuffled] >= 0][:SAMPLE]
        self.positive = outcome[self.labelled] == 1
        # A case of one event has no later course to give away.
        longer = shuffled[log.lengths[shuffled] > 1]
        ended = longer[closed[longer]]
        # Where hardly any case has ended, today's values still match the cases so far.
        self.finished = (ended if len(ended) >= 50 else longer)[:SAMPLE]
        counts = log.events[ACTIVITY].value_counts().sort("count", ACTIVITY, descending=True)
        self.activities: list[str] = counts[ACTIVITY].to_list()
        self.codes = log.events[ACTIVITY].cast(pl.Enum(self.activities)).to_physical().to_numpy()
        self.summaries = Summaries(log, columns, self.finished, self.activities, self.codes)

    def leak(self, column: Attribute) -> str | None:
        """The reason to think that the column was written with hindsight, if there is one."""
        first = column.at(self.log.first_rows)
        if (first == first[0]).all() or np.isnan(first).all():
            return None
        return (
            self._filled_with_hindsight(column, first)
            or self._gives_away(column, first)
            or self._holds_place_while_open(column, first)
            or (self.summaries.given_away_by(column, first) if column.case_level else None)
            or (self._words_give_away(column) if column.treat_as == "words" else None)
            or (self._comes_with_age(column, first) if column.case_level else None)
        )

    def _filled_with_hindsight(self, column: Attribute, first: np.ndarray) -> str | None:
        # A column of events is filled where its activity calls for it, which is no hindsight.
        if not column.case_level:
            return None
        filled = ~np.isnan(first)
        if avoids(filled, ~self.closed, slack=0.1):
            return "It is filled only on closed cases."
        if avoids(filled, self.closed, slack=0.02):
            return "It is filled only on open cases."
        outcomes = self.positive, ~self.positive
        if any(avoids(filled[self.labelled], group, slack=0.03) for group in outcomes):
            return "It is filled only on cases with one outcome."
        judged = self._judged_by_course(column, first)
        for activity, ends_so in self._endings.items():
            if avoids(filled[self.finished][judged], ~ends_so[judged], slack=0.01):
                return f'It is filled only on cases that end with "{activity}".'
        return None

    def _holds_place_while_open(self, column: Attribute, first: np.ndarray) -> str | None:
        if not column.case_level or self.closed.all():
            return None
        values, counts = np.unique(first[~self.closed], return_counts=True)
        if column.distinct >= MIN_DISTINCT and counts.max() < MIN_UNUSUAL:
            return None  # A few open cases may well have one customer.
        other = (first != values[counts.argmax()]) & ~np.isnan(first)
        if other[self.closed].sum() > 0.95 * self.closed.sum() and avoids(other, ~self.closed, 0.1):
            return "It has one value while a case is open, and another once it is closed."
        return None

    def _comes_with_age(self, column: Attribute, first: np.ndarray) -> str | None:
        """A value such as "Overdue", which only some cases get, and only as time goes by."""
        if column.treat_as == "words":
            return None
        values, counts = np.unique(first[~np.isnan(first)], return_counts=True)
        marks = [first == value for value in values[np.argsort(-counts)[:MAX_VALUES]]]
        if column.kind == "number":
            marks += [first > cut for cut in np.nanquantile(first, (0.5, 0.8))]
        for marked in marks:
            tells = (
                abs(correlation(marked[cases] * 1.0, fact)) * len(cases) ** 0.5 > CLEAR_Z
                for cases, facts in self._facts
                for fact, _ in facts.values()
            )
            if any(tells) and lacking_on_open_cases(self.log, self.closed, marked):
                return "It has a value that open cases seldom have yet, so cases get it later on."
        return None

    def _gives_away(self, column: Attribute, first: np.ndarray) -> str | None:
        ordered = column.kind != "text"
        # The first activity may itself decide the outcome, and a column of events follow it.
        if column.case_level and separates(first[self.labelled], self.positive, ordered):
            return "At the first event, it already gives away the outcome."
        for cases, facts in self._facts:
            judged = self._judged_by_course(column, first) if cases is self.finished else ...
            known = [fact[judged] for fact, _ in facts.values()]
            shares = explained(first[cases][judged], known, ordered)
            for (name, (_, limit)), share in zip(facts.items(), shares, strict=True):
                if share >= limit:
                    return f"At the first event, it already gives away {name}."
        return None

    def _judged_by_course(self, column: Attribute, first: np.ndarray) -> np.ndarray:
        """Which finished cases to judge by: all but the rare ones that lack an amount.

        A claim for nothing takes a course of its own because of that, and is known at the start.
        """
        stated = first[self.finished] > 0
        is_amount = column.kind == "number" and column.distinct >= MIN_DISTINCT
        return stated | (not is_amount or np.sum(~stated) > RARE * len(stated))

    def _words_give_away(self, column: Attribute) -> str | None:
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
    def _endings(self) -> dict[str, np.ndarray]:
        last = self.codes[self.log.last_rows[self.finished]]
        commonest = np.argsort(-np.bincount(last), kind="stable")[:MAX_ENDINGS]
        return {
            self.activities[code]: last == code for code in commonest if varies((last == code) * 1)
        }

    @cached_property
    def _facts(self) -> list[tuple[np.ndarray, dict[str, tuple[np.ndarray, float]]]]:
        """Groups of cases, with facts about them and the share of each that is too much to know."""
        log, cases = self.log, self.finished
        durations = log.times[log.last_rows] - log.times[log.first_rows]
        waits = log.times[np.minimum(log.first_rows + 1, log.last_rows)] - log.times[log.first_rows]
        outcome = {"the outcome": (self.positive * 1.0, GIVES_CLASS_AWAY)}
        course = {
            "how many events the case will have": (ranks(log.lengths[cases]), GIVES_AMOUNT_AWAY),
            "how long the case will take": (ranks(durations[cases]), GIVES_AMOUNT_AWAY),
            "the wait until the next event": (ranks(waits[cases]), GIVES_AMOUNT_AWAY),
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
        start = self.codes[self.log.first_rows[cases]]
        return fact - (np.bincount(start, fact) / np.maximum(np.bincount(start), 1))[start]
