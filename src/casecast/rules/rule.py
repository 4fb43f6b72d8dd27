"""A rule bound to a log: the step that gives a case's verdict after each event and between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from casecast.errors import InputError
from casecast.log.event_log import ACTIVITY, EventLog
from casecast.log.read_options import ReadOptions
from casecast.log.walk import Arrays
from casecast.rules import limits
from casecast.rules.calendar import NEVER, USUAL_HOURS, Calendar
from casecast.rules.checks import check_clock, check_spelling
from casecast.rules.cost import Cost
from casecast.rules.counters import (
    CaseCounter,
    LastValue,
    ReturnCounter,
    completing_activities,
    event_count,
    total_cost,
)
from casecast.rules.deadlines import DeadlineClock, Pending
from casecast.rules.formula import (
    Count,
    Fact,
    Formula,
    Label,
    Overrun,
    Quantity,
    Returns,
    Test,
    columns_in,
    nodes,
    tests_in,
)
from casecast.rules.meaning import Meaning
from casecast.rules.selection import Selection
from casecast.rules.terms import Terms
from casecast.rules.verdicts import SATISFIED, UNDECIDED, VIOLATED, Verdicts
from casecast.storage.parts import stored

__all__ = ["NEVER", "SATISFIED", "UNDECIDED", "VIOLATED", "Rule", "compile_rule"]


@stored("rule", "text formula pause calendar lifecycle cost completing")
@dataclass(frozen=True)
class Rule:
    """The formula is what counts, and is stored, so a change of the language cannot alter it."""

    text: str
    formula: Formula
    pause: Formula | None  # the condition under which the clock stands still
    calendar: Calendar
    lifecycle: str | None  # the log's column
    cost: Cost | None = None
    completing: tuple[str, ...] = ()  # Activities of which `count` takes only the completions

    def encode(self, log: EventLog) -> Arrays:
        present = log.events.columns
        if missing := [name for name in self.columns if name not in present]:
            raise InputError(
                f'The log has no column "{missing[0]}", which the rule {self.text} needs. '
                "Export it with the rest."
            )
        absent = tuple(name for name in self.label_columns if name not in present)
        if absent not in self._selections:
            self._selections[absent] = self._selection(absent)
        return self._selections[absent].of(log.events)

    def start(self, cases: int) -> Arrays:
        own = {key: counter.start(cases) for key, counter in self._counters.items()}
        return {"state": np.zeros(cases, np.int32), **own}

    def advance(self, state: Arrays, events: Arrays) -> None:
        verdicts = self._verdicts
        if verdicts.alphabet.conditions:
            letters = verdicts.alphabet.letters(events["kind"])
            state["state"][:] = verdicts.moves[state["state"], letters]
        for key, counter in self._counters.items():
            counter.advance(state[key], [events[f"{key}.{n}"] for n in range(len(counter.inputs))])

    def verdict(self, state: Arrays, now: np.ndarray) -> np.ndarray:
        """The verdict on cases that are still open at `now`."""
        return self._verdicts.open[self._place(state, now)]

    def final(self, state: Arrays) -> np.ndarray:
        """The verdict on cases that close after their last event."""
        return self._verdicts.closed[self._place(state, None)]

    def pending(self, state: Arrays, now: np.ndarray | None) -> Pending:
        """The next deadline, the days left to it, and the share of its allowance that is used."""
        pending = [
            counter.pending(state[key], now)
            for key, counter in self._counters.items()
            if isinstance(counter, DeadlineClock)
        ]
        return reduce(Pending.sooner, pending) if pending else Pending.none(len(state["state"]))

    def deadline(self, state: Arrays, now: np.ndarray | None = None) -> np.ndarray:
        """When the next deadline after `now` (or the last event) passes if no event comes."""
        return self.pending(state, now).time

    def progress(self, state: Arrays, now: np.ndarray) -> np.ndarray:
        values = [state["state"]] if self._shows_state else []
        for key, counter in self._shown_counters.items():
            values += counter.progress(state[key], now)
        largest = np.finfo(np.float32).max
        table = np.array(values, float).reshape(len(values), len(now)).T
        return np.minimum(np.maximum(table, -largest), largest).astype(np.float32)

    @cached_property
    def progress_columns(self) -> tuple[tuple[str, str | None, bool], ...]:
        """For each column of `progress`: its name, its source column, and if it is a category."""
        source = next(iter(_attributes(columns_in(self.formula))), None)
        columns = [("stage of the rule", source, True)] if self._shows_state else []
        for counter in self._shown_counters.values():
            own = next(iter(_attributes(counter.columns)), None)
            columns += [(name, own, False) for name in counter.progress_names]
        return tuple(columns)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        followed = (counter.columns for counter in self._counters.values() if not counter.is_label)
        return _attributes(columns_in(self.formula), *followed)

    @cached_property
    def label_columns(self) -> tuple[str, ...]:
        return _attributes(
            *(counter.columns for counter in self._counters.values() if counter.is_label)
        )

    @property
    def deadline_columns(self) -> tuple[str, ...]:
        return _attributes([overrun.column for overrun in self._overruns if overrun.column])

    @property
    def has_deadline(self) -> bool:
        return bool(self._overruns)

    @cached_property
    def _facts(self) -> dict[Quantity, list[Test]]:
        """The tests of each quantity of the whole case."""
        facts: dict[Quantity, list[Test]] = {}
        for fact in dict.fromkeys(node for node in nodes(self.formula) if isinstance(node, Fact)):
            facts.setdefault(fact.quantity, []).append(fact.test)
        limits.within(len(facts), limits.FACTS, "different facts about the case")
        return facts

    @cached_property
    def _overruns(self) -> list[Overrun]:
        return [quantity for quantity in self._facts if isinstance(quantity, Overrun)]

    @property
    def _tests(self) -> list[Test]:
        """Every test of a column, wherever it stands."""
        formulas = [self.formula, *filter(None, [self.pause])]
        for quantity, tests in self._facts.items():
            formulas += tests if isinstance(quantity, Label) else []
            formulas += [quantity.condition] if isinstance(quantity, Count) else []
        return tests_in(*formulas)

    @cached_property
    def _counters(self) -> dict[str, CaseCounter]:
        """One for each of `_facts`, in their order."""
        budget = limits.Budget()

        def counter(quantity: Quantity, tests: list[Test]) -> CaseCounter:
            match quantity:
                case Count():
                    return event_count(quantity, tests, self.lifecycle, self.completing)
                case Returns(column):
                    return ReturnCounter(column)
                case Label(columns):
                    return LastValue(columns, tests, budget)
                case Overrun():
                    return DeadlineClock(quantity, tests, self.calendar, self.pause)
            assert self.cost
            return total_cost(self.cost, tests)

        return {f"fact{number}": counter(*fact) for number, fact in enumerate(self._facts.items())}

    @cached_property
    def _verdicts(self) -> Verdicts:
        counters = dict(zip(self._facts, self._counters.values(), strict=True))
        return Verdicts(self.formula, counters)

    @cached_property
    def _selections(self) -> dict[tuple[str, ...], Selection]:
        return {}

    def _selection(self, absent: tuple[str, ...]) -> Selection:
        alphabet = self._verdicts.alphabet
        selection = {"kind": alphabet.code} if alphabet.conditions else {}
        for key, counter in self._counters.items():
            inputs = counter.inputs
            if isinstance(counter, LastValue) and set(counter.columns) & set(absent):
                inputs = counter.inputs_without_column
            selection |= {f"{key}.{n}": value for n, value in enumerate(inputs)}
        return Selection(selection)

    @cached_property
    def _shows_state(self) -> bool:
        tells_label = set(columns_in(self.formula)) & set(self.label_columns)
        return self._verdicts.undecided_states > 1 and not tells_label

    @cached_property
    def _shown_counters(self) -> dict[str, CaseCounter]:
        labels = set(self.label_columns)
        return {
            key: counter
            for key, counter in self._counters.items()
            if not labels & {*counter.columns}
        }

    def _place(self, state: Arrays, now: np.ndarray | None) -> tuple[np.ndarray, ...]:
        levels = (counter.level(state[key], now) for key, counter in self._counters.items())
        return (state["state"], *levels)


def _attributes(*groups: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group if name != ACTIVITY))


def parse_rule(
    text: str, options: ReadOptions, calendar: Calendar, cost: Cost | None = None
) -> Rule:
    """The rule that a text states, for logs that are read so."""
    formula, pause = Meaning(Terms(text, options), calendar, cost).as_rule(), None
    if calendar.pause is not None:
        try:
            pause = Meaning(Terms(calendar.pause, options), calendar, cost).as_condition()
        except InputError as error:
            raise InputError(f"--pause: {error}") from None
    return Rule(text, formula, pause, calendar, options.lifecycle, cost)


def compile_rule(
    text: str,
    log: EventLog,
    *,
    cost: Cost | None = None,
    working_hours: str | None = None,
    holidays: Sequence[str] = (),
    pause: str | None = None,
) -> Rule:
    """Read a rule, check it against the log, and build its automaton."""
    entries = ",".join([holidays] if isinstance(holidays, str) else map(str, holidays))
    days_off = tuple(dict.fromkeys(entries.replace(",", " ").split()))
    hours = USUAL_HOURS if working_hours is None else working_hours
    calendar = Calendar(hours, days_off, pause, log.read_options.time_zone)
    rule = parse_rule(text, log.read_options, calendar, cost)
    if any(isinstance(quantity, Count) for quantity in rule._facts):
        rule = replace(rule, completing=completing_activities(log))
    check_spelling(rule._tests, log)
    sets_hours = working_hours is not None or bool(days_off)
    check_clock(rule._overruns, calendar, sets_hours, rule.pause, log)
    if working_hours is None:
        calendar.check_weekend(log)
    rule.encode(replace(log, events=log.events.head(1)))  # Builds the automaton, or refuses to.
    return rule
