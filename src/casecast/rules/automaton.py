"""The smallest deterministic automaton of a formula.

A temporal formula is deterministic when read backwards: what holds at an event follows from the
event and from what holds at the next. So a prefix is known by the set of backward states that would
complete it to a true case, and those sets are the states of the smallest forward automaton. The
parts outside all temporal operators are joined by products.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from casecast.rules import limits
from casecast.rules.conditions import Alphabet
from casecast.rules.formula import All, Fact, Formula, Next, Not, Until, is_condition, nodes


@dataclass(frozen=True)
class Automaton:
    """It starts in state 0. A world is one way in which all facts about a case can turn out."""

    moves: np.ndarray  # [state, letter]: the next state
    holds: np.ndarray  # [state, world]: whether the rule holds if the case ends here

    def can_reach(self, marked: np.ndarray, budget: limits.Budget) -> np.ndarray:
        """[state, world]: whether some events, or none, lead to a marked state."""
        reached = np.packbits(marked, axis=1)
        successors = [np.unique(row) for row in self.moves]
        changed = True
        while changed:
            budget.spend(200 * len(reached) + sum(map(len, successors)) * reached.shape[1] // 8)
            changed = False
            for state in reversed(range(len(reached))):
                more = np.bitwise_or.reduce(reached[successors[state]]) & ~reached[state]
                if more.any():
                    reached[state] |= more
                    changed = True
        return np.unpackbits(reached, axis=1, count=marked.shape[1]).astype(bool)


def conditions_in(formula: Formula) -> Iterator[Formula]:
    """The largest parts that one event settles."""
    if is_condition(formula):
        yield formula
    else:
        for part in formula.parts:
            yield from conditions_in(part)


@dataclass(frozen=True)
class Builder:
    """Builds a formula's automaton. `worlds_of` marks the worlds in which a fact holds."""

    alphabet: Alphabet
    worlds_of: Callable[[Fact], np.ndarray]
    budget: limits.Budget

    def build(self, formula: Formula) -> Automaton:
        match formula:
            case Fact():
                stay = np.zeros((1, len(self.alphabet)), np.int64)
                return Automaton(stay, self.worlds_of(formula)[None])
            case Not(part) if not is_condition(formula):
                inner = self.build(part)
                return Automaton(inner.moves, ~inner.holds)
            case All(members) if not is_condition(formula):
                return reduce(self._both, map(self.build, members))
        return self._temporal(formula)

    def _both(self, left: Automaton, right: Automaton) -> Automaton:
        width = len(right.moves)
        pairs, moves = self._explore(
            lambda pairs: left.moves[pairs // width] * width + right.moves[pairs % width]
        )
        cells = len(pairs) * max(left.holds.shape[1], right.holds.shape[1])
        limits.within(cells, limits.TABLE_CELLS, "combinations of states and facts")
        self.budget.spend(cells)
        return self._smallest(moves, left.holds[pairs // width] & right.holds[pairs % width])

    def _explore(self, step: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The codes that `step` reaches from 0, in order, and its moves as places among them."""
        seen = frontier = np.zeros(1, np.int64)
        while len(frontier):
            reached = step(frontier)
            self.budget.spend(4 * reached.size + len(seen))
            frontier = np.setdiff1d(reached, seen)
            seen = np.union1d(seen, frontier)
            limits.within(len(seen), limits.STATES, "states")
        return seen, seen.searchsorted(step(seen))

    def _smallest(self, moves: np.ndarray, holds: np.ndarray) -> Automaton:
        groups = _number_rows(holds)
        while True:
            self.budget.spend(moves.size // 2 + 20 * len(moves))
            finer = _number_rows(np.column_stack([groups, groups[moves]]))
            if finer.max() == groups.max():
                _, kept = np.unique(groups, return_index=True)
                return Automaton(groups[moves[kept]], holds[kept])
            groups = finer

    def _temporal(self, formula: Formula) -> Automaton:
        # Letters that differ only in other parts of the rule are one letter here.
        truths = {part: self.alphabet.truth(part) for part in conditions_in(formula)}
        own_letter = _number_rows(np.column_stack(list(truths.values())))
        _, letters = np.unique(own_letter, return_index=True)
        true_suffixes, earlier = self._backwards(
            formula, {part: truth[letters] for part, truth in truths.items()}
        )
        states, numbers, moves = [true_suffixes], {true_suffixes.tobytes(): 0}, []
        for state in states:
            self.budget.spend(earlier.size // 4 + 40 * len(letters))
            for successor in state[earlier]:
                moves.append(numbers.setdefault(successor.tobytes(), len(states)))
                if moves[-1] == len(states):
                    states.append(successor.copy())
            limits.within(len(states), limits.STATES, "states")
        table = np.reshape(moves, (len(states), -1))[:, own_letter]
        return Automaton(table, np.array([state[:1] for state in states]))

    def _backwards(
        self, formula: Formula, truths: dict[Formula, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The kinds of suffix on which the formula holds, and each kind with a letter put first.

        A kind has a bit for each part whose truth an earlier event needs. The empty suffix is 0.
        """
        needed = [formula]
        for node in nodes(formula):
            needed += [node] if isinstance(node, Until) else []
            needed += [node.part] if isinstance(node, Next) else []
        bits = {part: 1 << place for place, part in enumerate(dict.fromkeys(needed))}
        limits.within(len(bits), limits.DISTINCT_PARTS, "operators inside one temporal operator")
        letters = len(next(iter(truths.values())))

        def step(suffixes: np.ndarray) -> np.ndarray:
            known = dict(truths)

            def holds(part: Formula) -> np.ndarray:
                if part not in known:
                    self.budget.spend(len(suffixes) * letters // 4 + 400)
                    known[part] = work_out(part)
                return known[part]

            def later(part: Formula) -> np.ndarray:
                return suffixes[:, None] & bits[part] != 0

            def work_out(part: Formula) -> np.ndarray:
                match part:
                    case Not(inner):
                        return ~holds(inner)
                    case Next(inner):
                        return later(inner)
                    case Until(held, goal):
                        return holds(goal) | holds(held) & later(part)
                return reduce(np.logical_and, map(holds, part.parts))

            nothing = np.zeros((len(suffixes), letters), np.int64)
            return sum((holds(part) * bit for part, bit in bits.items()), start=nothing)

        suffixes, earlier = self._explore(step)
        return suffixes & bits[formula] != 0, np.ascontiguousarray(earlier.T)


def _number_rows(table: np.ndarray) -> np.ndarray:
    """Equal rows get equal numbers, counted in the order of first appearance."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in table])
