"""From a rule's syntax tree to its formula."""

from dataclasses import dataclass
from typing import Any

from lark import Token, Tree

from casecast.log.event_log import ACTIVITY, DAY
from casecast.rules.calendar import Calendar
from casecast.rules.cost import Cost
from casecast.rules.formula import (
    FALSE,
    TRUE,
    All,
    Count,
    Fact,
    Formula,
    Label,
    Next,
    Not,
    Overrun,
    Quantity,
    Returns,
    Spending,
    Test,
    Until,
    all_of,
    any_of,
    eventually,
    is_condition,
    negate,
)
from casecast.rules.spans import UNITS
from casecast.rules.syntax import fault, parse, unquoted
from casecast.rules.terms import Terms

LONGEST_SPAN = 1000 * 365 * DAY


@dataclass(frozen=True)
class Meaning:
    """Turns the text of `terms` into a formula: a whole rule, or a condition on one event."""

    terms: Terms
    calendar: Calendar
    cost: Cost | None

    def as_rule(self) -> Formula:
        return self.read(parse(self.terms.text), on_events=False)

    def as_condition(self) -> Formula:
        return self.condition(parse(self.terms.text))

    def read(self, tree: Tree, on_events: bool) -> Formula:
        """`on_events` holds inside a temporal operator, where a column speaks of one event."""
        children: list[Any] = tree.children
        match tree.data:
            case "implies":
                cause, effect = (self.read(child, on_events) for child in children)
                return any_of([negate(cause), effect])
            case "either":
                return any_of(self.read(child, on_events) for child in children)
            case "both":
                return all_of(self.read(child, on_events) for child in children)
            case "negation":
                return negate(self.read(children[0], on_events))
            case "until":
                return Until(self.read(children[0], True), self.read(children[1], True))
            case "eventually":
                return eventually(self.read(children[0], True))
            case "always":
                return Not(eventually(negate(self.read(children[0], True))))
            case "next":
                return Next(self.read(children[0], True))
            case "weak_next":
                return Not(Next(negate(self.read(children[0], True))))
            case "activity":
                return Test(ACTIVITY, "==", unquoted(children[0]))
            case "constant":
                return TRUE if children[0].lower() == "true" else FALSE
            case "comparison":
                comparison = self.terms.comparison(*children)
                return comparison if on_events else _as_label(comparison)
            case "lone_name":
                name = children[0]
                raise self.terms.fault(
                    name,
                    f'{name} stands alone. An activity goes in quotes: "{unquoted(name)}". '
                    f"A column needs a comparison, such as {name} == true.",
                )
        if on_events:
            raise fault(
                self.terms.text,
                tree.meta.start_pos,
                f"{tree.data} is a fact about the whole case, and cannot stand where one event is "
                f"meant. Join it to the rest with & or |. For a column, write `{tree.data}`.",
            )
        return self.fact(tree)

    def condition(self, tree: Tree) -> Formula:
        if not is_condition(condition := self.read(tree, on_events=True)):
            raise fault(
                self.terms.text,
                tree.meta.start_pos,
                'This must be a condition on one event, such as status == "Waiting". '
                "Leave out F, G, X, WX and U.",
            )
        return condition

    def fact(self, tree: Tree) -> Fact:
        terms = self.terms
        children: list[Any] = tree.children
        match tree.data, children:
            case "count", [counted, sign, number]:
                words = terms.text[counted.meta.start_pos : counted.meta.end_pos]
                return _fact(Count(self.condition(counted), words), sign, terms.number(number))
            case "returns", [column]:
                return _fact(Returns(terms.column(column)), ">=", 1.0)
            case "cost", [sign, number]:
                return self.budget(sign, terms.number(number))
        sign, limit, *rest = children
        if sign in ("==", "!="):
            raise terms.fault(sign, f"Compare {tree.data} by >, >=, < or <=.")
        if tree.data == "end":
            grace = self.span(rest[0], self.unit(rest[1], False)) if rest[0] else 0
            if limit.type == "TEXT":
                return _fact(Overrun(False, None, None), sign, terms.time(limit) + grace)
            return _fact(Overrun(False, terms.column(limit, "time"), None), sign, grace)
        name, working = rest[0], rest[1] is not None
        if name is None:
            raise terms.fault(limit, f"{limit} needs a unit after it: s, min, h, d or w.")
        unit = self.unit(name, working)
        if limit.type == "NUMBER":
            return _fact(Overrun(working, None, 1), sign, self.span(limit, unit))
        return _fact(Overrun(working, terms.column(limit, "number"), unit), sign, 0)

    def budget(self, sign: Token, amount: float) -> Fact:
        if self.cost is None:
            problem = "No column is known to hold the cost. Name it with --cost COLUMN."
            raise self.terms.fault(sign, problem)
        if self.cost.per_event:
            return _fact(Spending(), sign, amount)
        return Fact(Label((self.cost.column,)), Test(self.cost.column, str(sign), amount))

    def unit(self, name: Token, working: bool) -> int:
        if name not in UNITS:
            raise self.terms.fault(name, f"{name} is not a unit. Write s, min, h, d or w.")
        length = UNITS[name]
        if working and length >= DAY:
            return self.calendar.working_day if length == DAY else self.calendar.working_week
        return length

    def span(self, number: Token, unit: int) -> int:
        span = self.terms.number(number) * unit
        if not 0 <= span <= LONGEST_SPAN:
            raise self.terms.fault(number, "Write a span of time between 0 and 1,000 years.")
        return round(span)


def _fact(quantity: Quantity, sign: str, value: float) -> Fact:
    return Fact(quantity, Test("", str(sign), value))


def _as_label(formula: Formula) -> Formula:
    match formula:
        case Test() if ACTIVITY not in formula.columns:
            return Fact(Label(formula.columns), formula)
        case Not(part):
            return Not(_as_label(part))
        case All(members):
            return All(tuple(map(_as_label, members)))
    return formula
