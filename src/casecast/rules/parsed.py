"""A rule's text taken apart: its formula, its pause, and the facts that need a gauge."""

from casecast.errors import InputError
from casecast.log.reading import Reading
from casecast.rules import limits
from casecast.rules.calendar import Calendar
from casecast.rules.cost import Cost
from casecast.rules.deadlines import DeadlineGauge
from casecast.rules.formula import (
    Count,
    Fact,
    Formula,
    Label,
    Overrun,
    Quantity,
    Returns,
    Test,
    nodes,
    tests_in,
)
from casecast.rules.gauges import CountGauge, Gauge, LabelGauge, ReturnsGauge, SpendingGauge
from casecast.rules.meaning import Meaning
from casecast.rules.terms import Terms


class ParsedRule:
    def __init__(self, text: str, reading: Reading, calendar: Calendar, cost: Cost | None) -> None:
        self.reading, self.calendar, self.cost = reading, calendar, cost
        self.formula = Meaning(Terms(text, reading), calendar, cost).as_rule()
        self.pause: Formula | None = None
        if calendar.pause is not None:
            try:
                self.pause = Meaning(Terms(calendar.pause, reading), calendar, cost).as_condition()
            except InputError as error:
                raise InputError(f"--pause: {error}") from None

        self.facts: dict[Quantity, list[Test]] = {}
        for fact in dict.fromkeys(node for node in nodes(self.formula) if isinstance(node, Fact)):
            self.facts.setdefault(fact.quantity, []).append(fact.test)
        limits.within(len(self.facts), limits.FACTS, "different facts about the case")
        self.overruns = [quantity for quantity in self.facts if isinstance(quantity, Overrun)]

    @property
    def tests(self) -> list[Test]:
        """Every test of a column, wherever it stands."""
        formulas = [self.formula, *filter(None, [self.pause])]
        for quantity, tests in self.facts.items():
            formulas += tests if isinstance(quantity, Label) else []
            formulas += [quantity.condition] if isinstance(quantity, Count) else []
        return tests_in(*formulas)

    def gauges(self, completing: tuple[str, ...]) -> list[Gauge]:
        """One for each of `facts`, in their order."""
        budget = limits.Budget()

        def gauge(quantity: Quantity, tests: list[Test]) -> Gauge:
            match quantity:
                case Count():
                    return CountGauge(quantity, tests, self.reading.lifecycle, completing)
                case Returns(column):
                    return ReturnsGauge(column)
                case Label(columns):
                    return LabelGauge(columns, tests, budget)
                case Overrun():
                    return DeadlineGauge(quantity, tests, self.calendar, self.pause)
            assert self.cost
            return SpendingGauge(self.cost, tests)

        return [gauge(*fact) for fact in self.facts.items()]
