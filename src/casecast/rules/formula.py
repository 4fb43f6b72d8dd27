"""A rule's meaning, in the few operators to which all others reduce."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from casecast.storage.parts import stored

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Formula:
    @property
    def parts(self) -> tuple[Formula, ...]:
        match self:
            case Not(part) | Next(part):
                return (part,)
            case All(members):
                return members
            case Until(held, goal):
                return held, goal
        return ()


@stored("rule/column", "name")
@dataclass(frozen=True)
class Column:
    name: str


@stored("rule/test", "column operator value")
@dataclass(frozen=True)
class Test(Formula):
    """A comparison on one event. A time is an int of microseconds, and a number a float."""

    column: str
    operator: str
    value: str | float | int | Column

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column, self.value.name) if isinstance(self.value, Column) else (self.column,)


@stored("rule/not", "part")
@dataclass(frozen=True)
class Not(Formula):
    part: Formula


@stored("rule/all", "members")
@dataclass(frozen=True)
class All(Formula):
    members: tuple[Formula, ...]


@stored("rule/next", "part")
@dataclass(frozen=True)
class Next(Formula):
    part: Formula


@stored("rule/until", "held goal")
@dataclass(frozen=True)
class Until(Formula):
    held: Formula
    goal: Formula


@stored("rule/count", "condition words")
@dataclass(frozen=True)
class Count:
    condition: Formula
    words: str = field(compare=False)


@stored("rule/returns", "column")
@dataclass(frozen=True)
class Returns:
    column: str


@stored("rule/label", "columns")
@dataclass(frozen=True)
class Label:
    columns: tuple[str, ...]


@stored("rule/spending")
@dataclass(frozen=True)
class Spending:
    pass


@stored("rule/overrun", "working column unit")
@dataclass(frozen=True)
class Overrun:
    """The time that a case has taken beyond what `column` allows, or all of it without a column.

    `unit` is the microseconds in one of the column's numbers, and None for a due date.
    """

    working: bool
    column: str | None
    unit: int | None


Quantity = Count | Returns | Label | Spending | Overrun


@stored("rule/fact", "quantity test")
@dataclass(frozen=True)
class Fact(Formula):
    """A test of something about the whole case."""

    quantity: Quantity
    test: Test


TRUE = All(())
FALSE = Not(TRUE)


def nodes(formula: Formula) -> Iterator[Formula]:
    yield formula
    for part in formula.parts:
        yield from nodes(part)


def tests_in(*formulas: Formula) -> list[Test]:
    found = (node for formula in formulas for node in nodes(formula) if isinstance(node, Test))
    return list(dict.fromkeys(found))


def columns_in(*formulas: Formula) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for test in tests_in(*formulas) for name in test.columns))


def is_condition(formula: Formula) -> bool:
    """Whether one event alone settles it."""
    return all(isinstance(node, Test | Not | All) for node in nodes(formula))


def negate(formula: Formula) -> Formula:
    return formula.part if isinstance(formula, Not) else Not(formula)


def eventually(formula: Formula) -> Formula:
    return Until(TRUE, formula)


def all_of(parts: Iterable[Formula]) -> Formula:
    """The conjunction, with like parts joined so that a long list costs no more states than one."""
    conditions, forbidden, others = [], [], []
    for part in parts:
        for member in part.members if isinstance(part, All) else (part,):
            match member:
                case Not(Until(All(()), goal)):
                    forbidden.append(goal)
                case _ if is_condition(member):
                    conditions.append(member)
                case _:
                    others.append(member)
    if forbidden:
        others.append(Not(eventually(any_of(forbidden))))
    if conditions:
        others.append(conditions[0] if len(conditions) == 1 else All(tuple(conditions)))
    return others[0] if len(others) == 1 else All(tuple(others))


def any_of(parts: Iterable[Formula]) -> Formula:
    return negate(all_of(map(negate, parts)))
