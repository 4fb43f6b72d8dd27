"""Counters and totals of a case: what a rule's facts about the whole case are read from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import polars as pl

from casecast.log.event_log import ACTIVITY, EventLog
from casecast.rules.conditions import Alphabet, column_values, expression
from casecast.rules.cost import Cost, add_amounts
from casecast.rules.formula import OPERATORS, Count, Test, columns_in
from casecast.rules.limits import Budget

UNKNOWN = -1  # The level of a label whose column the log lacks
COST_DECIMALS = 6  # So that 0.1 and 0.2 are not over a budget of 0.3


class CaseCounter(ABC):
    """Follows one quantity of each case, in an array `own` with a row for each case.

    `inputs` are the values that it needs of each event. A level is a range of the quantity within
    which none of the rule's tests changes.
    """

    levels: int
    inputs: Sequence[pl.Expr]
    columns: tuple[str, ...]
    rising = True  # Its level never falls. Otherwise any level is possible until the close.
    is_label = False
    progress_names: tuple[str, ...] = ()

    @abstractmethod
    def truth(self, test: Test) -> np.ndarray:
        """Whether the test holds at each level."""

    @abstractmethod
    def start(self, cases: int) -> np.ndarray: ...

    @abstractmethod
    def advance(self, own: np.ndarray, inputs: list[np.ndarray]) -> None: ...

    @abstractmethod
    def level(self, own: np.ndarray, now: np.ndarray | None) -> np.ndarray:
        """The level at `now`, or at the last event."""

    def progress(self, own: np.ndarray, now: np.ndarray) -> list[np.ndarray]:
        return []


class Total(CaseCounter):
    """The sum of an amount over a case's events: a count, or a cost.

    `own` is [cases, 2]: the sum, and the sum that the tests see.
    """

    @np.errstate(over="ignore")
    def __init__(
        self, name: str, amount: pl.Expr, columns: tuple[str, ...], tests: list[Test], whole: bool
    ) -> None:
        self.progress_names, self.inputs, self.columns = (name,), [amount], columns
        values = np.array([test.value for test in tests], float)
        above = np.floor(values) + 1 if whole else np.nextafter(values, np.inf)
        self.floors = np.unique([-np.inf, *(np.ceil(values) if whole else values), *above])
        changes = np.diff([self.truth(test) for test in tests]).any(axis=0)
        self.floors = self.floors[np.concatenate([[True], changes])]
        self.levels = len(self.floors)

    def truth(self, test: Test) -> np.ndarray:
        return OPERATORS[test.operator](self.floors, test.value)

    def start(self, cases: int) -> np.ndarray:
        return np.zeros((cases, 2))

    def advance(self, own: np.ndarray, inputs: list[np.ndarray]) -> None:
        total, judged = own.T
        total[:] = add_amounts(total, inputs[0])
        # A credit that training never saw must not take back a verdict.
        judged[:] = np.maximum(judged, total) if self.rising else total

    @np.errstate(over="ignore")
    def level(self, own: np.ndarray, now: np.ndarray | None) -> np.ndarray:
        return self.floors.searchsorted(own[:, 1].round(COST_DECIMALS), side="right") - 1

    def progress(self, own: np.ndarray, now: np.ndarray) -> list[np.ndarray]:
        return [own[:, 0]]


def total_cost(cost: Cost, tests: list[Test]) -> Total:
    amount = column_values(cost.column).fill_null(0.0)
    total = Total("cost so far", amount, (cost.column,), tests, whole=False)
    total.rising = not cost.credits
    return total


def event_count(
    count: Count, tests: list[Test], lifecycle: str | None, completing: tuple[str, ...]
) -> Total:
    """The number of events that meet a condition. Of the `completing` only completions count."""
    counted, columns = expression(count.condition), columns_in(count.condition)
    if lifecycle and completing and ACTIVITY in columns and lifecycle not in columns:
        unfinished = ~_completes(lifecycle).fill_null(True)
        counted &= ~(unfinished & pl.col(ACTIVITY).is_in(completing))
        columns += (lifecycle,)
    return Total(f"count of {count.words}", counted, columns, tests, whole=True)


def completing_activities(log: EventLog) -> tuple[str, ...]:
    """The activities that have the lifecycle transition "complete"."""
    if log.read_options.lifecycle is None:
        return ()
    return tuple(
        log.events.filter(_completes(log.read_options.lifecycle))[ACTIVITY].unique().sort()
    )


def _completes(lifecycle: str) -> pl.Expr:
    return column_values(lifecycle).cast(pl.String).str.to_lowercase() == "complete"


class ReturnCounter(CaseCounter):
    """Keeps the different values so far as the lines of a text, and drops them once one returns.

    A text cannot change under a copy of the state, as a set would, and is easy to store.
    """

    levels = 2
    RETURNED = ""

    def __init__(self, column: str) -> None:
        self.columns = (column,)
        self.inputs = [column_values(column).cast(pl.String)]
        name = "activity" if column == ACTIVITY else column
        self.progress_names = (f"changes of {name} without a return",)

    def truth(self, test: Test) -> np.ndarray:
        return np.array([False, True])

    def start(self, cases: int) -> np.ndarray:
        return np.full(cases, "\n", object)

    def advance(self, own: np.ndarray, inputs: list[np.ndarray]) -> None:
        for case, (seen, value) in enumerate(zip(own, inputs[0], strict=True)):
            if value is not None and seen != self.RETURNED:
                line = f"\n{value!a}\n"
                if not seen.endswith(line):
                    own[case] = self.RETURNED if line in seen else seen + line[1:]

    def level(self, own: np.ndarray, now: np.ndarray | None) -> np.ndarray:
        return (own == self.RETURNED).astype(np.int64)

    def progress(self, own: np.ndarray, now: np.ndarray) -> list[np.ndarray]:
        return [np.array([max(seen.count("\n") - 2, 0) if seen else np.nan for seen in own])]


class LastValue(CaseCounter):
    """A label: the level stands for the tests that the case's last value meets."""

    rising = False
    is_label = True

    def __init__(self, columns: tuple[str, ...], tests: list[Test], budget: Budget) -> None:
        self.columns = columns
        self.alphabet = Alphabet(tests, budget)
        self.levels = len(self.alphabet)
        stated = pl.all_horizontal(column_values(name).is_not_null() for name in columns)
        self.inputs = [self.alphabet.code, stated]
        self.inputs_without_column = [pl.lit(UNKNOWN, pl.Int64), pl.lit(True)]

    def truth(self, test: Test) -> np.ndarray:
        return self.alphabet.truth(test)

    def start(self, cases: int) -> np.ndarray:
        return np.zeros(cases, np.int64)

    def advance(self, own: np.ndarray, inputs: list[np.ndarray]) -> None:
        np.copyto(own, inputs[0], where=inputs[1])

    def level(self, own: np.ndarray, now: np.ndarray | None) -> np.ndarray:
        return np.where(own == UNKNOWN, UNKNOWN, self.alphabet.letters(own))
