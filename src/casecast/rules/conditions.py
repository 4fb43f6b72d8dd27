"""Conditions on one event, and the kinds of event that they tell apart."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from casecast.rules import limits
from casecast.rules.formula import (
    FALSE,
    OPERATORS,
    TRUE,
    All,
    Column,
    Formula,
    Not,
    Test,
    negate,
    nodes,
    tests_in,
)

WORK_OF_A_NODE = 40  # A step in Python, in array cells


def expression(condition: Formula) -> pl.Expr:
    """A condition as a Polars expression: true or false for each event, and never null."""
    match condition:
        case Not(part):
            return ~expression(part)
        case All(members):
            return pl.all_horizontal(_joined(members)) if members else pl.lit(True)
    assert isinstance(condition, Test)
    column, value = column_values(condition.column), condition.value
    if condition.operator == "like":
        return column.str.contains(_regex(str(value))).fill_null(False)
    if isinstance(value, int):
        column = column.to_physical()
    other = column_values(value.name) if isinstance(value, Column) else pl.lit(value)
    return OPERATORS[condition.operator](column, other).fill_null(False)


def _joined(members: tuple[Formula, ...]) -> Iterator[pl.Expr]:
    """A list of texts is one look-up, since each expression costs a live event the same."""
    excluded: dict[str, list[str]] = {}
    for member in members:
        match member:
            case Not(Test(column, "==", str(text))):
                excluded.setdefault(column, []).append(text)
            case _:
                yield expression(member)
    for column, texts in excluded.items():
        yield ~column_values(column).is_in(texts).fill_null(False)


def column_values(name: str) -> pl.Expr:
    """The column of just this name, where Polars would read `*` and `^...$` as patterns."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.col(f"^{pl.escape_regex(name)}$" if is_pattern else name)


def _regex(pattern: str) -> str:
    wildcards = {"*": ".*", "?": "."}
    pieces = re.split(r"([*?])", pattern)
    return "(?s)^" + "".join(wildcards.get(p) or pl.escape_regex(p) for p in pieces) + "$"


def matches(pattern: str, texts: pl.Series) -> pl.Series:
    return texts.str.contains(_regex(pattern))


class Alphabet:
    """Every way in which one event can meet or fail the conditions. Each way is a letter."""

    def __init__(self, conditions: Sequence[Formula], budget: limits.Budget) -> None:
        limits.within(len(conditions), limits.DISTINCT_PARTS, "different conditions")
        self.conditions = list(conditions)
        self.codes = np.array(
            sorted(
                sum((part == TRUE) << bit for bit, part in enumerate(way))
                for way in _ways(tuple(conditions), budget)
            )
        )
        bits = (expression(part).cast(pl.Int64) * (1 << bit) for bit, part in enumerate(conditions))
        self.code = sum(bits, start=pl.lit(0, pl.Int64))

    def __len__(self) -> int:
        return len(self.codes)

    def letters(self, codes: np.ndarray) -> np.ndarray:
        return self.codes.searchsorted(codes)

    def truth(self, condition: Formula) -> np.ndarray:
        return (self.codes >> self.conditions.index(condition)) & 1 == 1


def _ways(conditions: tuple[Formula, ...], budget: limits.Budget) -> set[tuple[Formula, ...]]:
    """Settle one column after another, keeping only the different remainders."""
    ways = {tuple(_given(part, {}) for part in conditions)}
    for choices in _choices(tests_in(*conditions)):
        size = sum(1 for way in ways for part in way for _ in nodes(part))
        budget.spend(size * len(choices) * WORK_OF_A_NODE)
        ways = {tuple(_given(part, known) for part in way) for way in ways for known in choices}
        limits.within(len(ways), limits.KINDS_OF_EVENT, "kinds of event to tell apart")
    return ways


def _choices(tests: list[Test]) -> Iterator[list[dict[Test, bool]]]:
    """For each column, what its values can make of the tests; then each test left open by that."""
    by_column: dict[str, list[Test]] = {}
    for test in tests:
        if not isinstance(test.value, Column):
            by_column.setdefault(test.column, []).append(test)
    for own in by_column.values():
        yield [dict.fromkeys(own, False), *_outcomes(own)]
    for test in tests:
        if test.operator == "like" or isinstance(test.value, Column):
            yield [{test: False}, {test: True}]


def _outcomes(tests: list[Test]) -> list[dict[Test, bool]]:
    plain = [test for test in tests if test.operator != "like"]
    values: list[Any] = list(dict.fromkeys(test.value for test in plain))
    if isinstance(tests[0].value, str):
        named = pl.Series(values, dtype=pl.String)
        liked = {test: matches(str(test.value), named) for test in tests if test not in plain}
        values.append(None)  # Any other text, which leaves the patterns open
    else:
        liked = {}
        above = (v + 1 if isinstance(v, int) else math.nextafter(v, math.inf) for v in values)
        values = [*values, *above, -math.inf]
    return [
        {test: OPERATORS[test.operator](value, test.value) for test in plain}
        | {test: found[index] for test, found in liked.items() if value is not None}
        for index, value in enumerate(values)
    ]


def _given(condition: Formula, known: dict[Test, bool]) -> Formula:
    if isinstance(condition, Test):
        truth = known.get(condition)
        return condition if truth is None else TRUE if truth else FALSE
    if isinstance(condition, Not):
        return negate(_given(condition.part, known))
    members = [_given(member, known) for member in condition.parts]
    return FALSE if FALSE in members else All(tuple(part for part in members if part != TRUE))
