"""A rule's verdict for every state of its automaton and every level of its counters."""

import math
from collections.abc import Mapping

import numpy as np

from casecast.rules import limits
from casecast.rules.automaton import Builder, conditions_in
from casecast.rules.conditions import Alphabet
from casecast.rules.counters import CaseCounter
from casecast.rules.formula import Fact, Formula, Quantity

SATISFIED, VIOLATED, UNDECIDED = 1, 0, -1


class Verdicts:
    """`open` and `closed` are indexed by the state and then by each counter's level."""

    def __init__(self, formula: Formula, counters: Mapping[Quantity, CaseCounter]) -> None:
        budget = limits.Budget()
        shape = [counter.levels for counter in counters.values()]
        cells = math.prod(counter.levels + counter.is_label for counter in counters.values())
        limits.within(cells, limits.TABLE_CELLS, "combinations of states and facts")

        def worlds_of(fact: Fact) -> np.ndarray:
            along = [-1 if quantity == fact.quantity else 1 for quantity in counters]
            truth = counters[fact.quantity].truth(fact.test)
            return np.broadcast_to(truth.reshape(along), shape).ravel()

        self.alphabet = Alphabet(list(dict.fromkeys(conditions_in(formula))), budget)
        automaton = Builder(self.alphabet, worlds_of, budget).build(formula)
        self.moves = automaton.moves
        states = len(self.moves)
        limits.within(states * cells, limits.TABLE_CELLS, "combinations of states and facts")

        # Each pair of tables tells where the rule can end true, and where false.
        now = [automaton.holds, ~automaton.holds]
        later = [automaton.can_reach(table, budget).reshape(states, *shape) for table in now]
        now = [table.reshape(states, *shape) for table in now]
        for axis, counter in enumerate(counters.values(), start=1):
            if counter.is_label:
                now, later = ([_with_unknown(t, axis) for t in pair] for pair in (now, later))
            later = [_from_here_on(table, axis, counter.rising) for table in later]
        self.closed, self.open = _verdicts(*now), _verdicts(*later)

    @property
    def undecided_states(self) -> int:
        """How many different states an undecided case can be in after an event."""
        undecided = (self.open == UNDECIDED).reshape(len(self.moves), -1).any(axis=1)
        return int(undecided[np.unique(self.moves)].sum())


def _with_unknown(possible: np.ndarray, axis: int) -> np.ndarray:
    """Add the level UNKNOWN, which as an index is the last."""
    return np.concatenate([possible, possible.any(axis, keepdims=True)], axis)


def _from_here_on(possible: np.ndarray, axis: int, rising: bool) -> np.ndarray:
    if rising:
        return np.flip(np.logical_or.accumulate(np.flip(possible, axis), axis), axis)
    return np.broadcast_to(possible.any(axis, keepdims=True), possible.shape)


def _verdicts(can_hold: np.ndarray, can_fail: np.ndarray) -> np.ndarray:
    return np.where(can_hold, np.where(can_fail, UNDECIDED, SATISFIED), VIOLATED).astype(np.int8)
