"""The automaton against a direct recursive reading of the logic."""

import itertools
import operator
import random
from functools import cache

import numpy as np
import pytest

from casecast.rules.judge import judge
from casecast.rules.rule import SATISFIED, UNDECIDED, VIOLATED, compile_rule
from tests.logs import log_of

SIGNS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
UNARY = {"!": "not", "F": "eventually", "G": "always", "X": "next", "WX": "WX"}
BINARY = {"U": "until", "&": "and", "|": "or", "->": "implies"}
ACTIVITY_ATOMS = [("is", "a"), ("is", "b")]
NUMBER_ATOMS = [("n", sign, 1) for sign in SIGNS]


def holds(formula, trace, at=0):
    """A trace is a tuple of (activity, number)."""
    later = range(at, len(trace))
    match formula:
        case "is", name:
            return trace[at][0] == name
        case "n", sign, value:
            return trace[at][1] is not None and SIGNS[sign](trace[at][1], value)
        case "count", name, sign, value:
            return SIGNS[sign](sum(event[0] == name for event in trace), value)
        case "!", p:
            return not holds(p, trace, at)
        case "F", p:
            return any(holds(p, trace, i) for i in later)
        case "G", p:
            return all(holds(p, trace, i) for i in later)
        case "X", p:
            return at + 1 < len(trace) and holds(p, trace, at + 1)
        case "WX", p:
            return at + 1 == len(trace) or holds(p, trace, at + 1)
        case "U", p, q:
            return any(
                holds(q, trace, i) and all(holds(p, trace, j) for j in range(at, i)) for i in later
            )
        case "&", p, q:
            return holds(p, trace, at) and holds(q, trace, at)
        case "|", p, q:
            return holds(p, trace, at) or holds(q, trace, at)
        case "->", p, q:
            return not holds(p, trace, at) or holds(q, trace, at)
    raise AssertionError(formula)


def written(formula, rng):
    match formula:
        case "is", name:
            return rng.choice([f'"{name}"', f'activity == "{name}"', f"activity like '{name}'"])
        case "n", sign, value:
            return f"n {sign} {value}"
        case "count", name, sign, value:
            return f'count("{name}") {sign} {value}'
        case sign, p:
            return f"{rng.choice([sign, UNARY[sign]])}({written(p, rng)})"
    sign, p, q = formula
    return f"({written(p, rng)}) {rng.choice([sign, BINARY[sign]])} ({written(q, rng)})"


def random_formula(rng, size, atoms, outside=ACTIVITY_ATOMS):
    """Outside all temporal operators, the atoms are those of `outside`."""
    if size == 0:
        return rng.choice(outside)
    sign = rng.choice([*UNARY, *BINARY, *BINARY])
    outside = atoms if sign in ("F", "G", "X", "WX", "U") else outside
    if sign in UNARY:
        return sign, random_formula(rng, size - 1, atoms, outside)
    left = rng.randrange(size)
    return sign, *(random_formula(rng, n, atoms, outside) for n in (left, size - 1 - left))


def log_from(traces):
    numbers = [event[1] for trace in traces for event in trace]
    return log_of(*([event[0] for event in trace] for trace in traces), n=numbers)


def prefixes(traces):
    return [trace[:end] for trace in traces for end in range(1, len(trace) + 1)]


def test_labels_equal_the_logic_and_no_verdict_is_taken_back():
    rng = random.Random(0)
    events = list(itertools.product("abc", [None, 0, 1, 2]))
    traces = [tuple(rng.choices(events, k=rng.randint(1, 8))) for _ in range(30)]
    log = log_from(traces)
    counts = [("count", name, sign, 2) for name in "ab" for sign in SIGNS]
    for _ in range(300):
        atoms = ACTIVITY_ATOMS * 2 + NUMBER_ATOMS
        formula = random_formula(rng, rng.randint(1, 10), atoms, ACTIVITY_ATOMS + counts)
        text = written(formula, rng)
        judged = judge(compile_rule(text, log), log)
        assert judged.final.tolist() == [holds(formula, part) for part in prefixes(traces)], text
        decided = judged.verdict != UNDECIDED
        labels = judged.final[log.last_rows][log.case_of_row]
        assert np.array_equal(judged.verdict[decided], labels[decided]), text


@pytest.mark.parametrize(
    ("atoms", "events", "size", "ahead"),
    [
        (ACTIVITY_ATOMS, [(name, 0) for name in "abc"], 4, 4),
        (NUMBER_ATOMS, [("a", number) for number in (None, 0, 1, 2)], 3, 3),
    ],
)
def test_a_case_is_decided_exactly_when_no_continuation_can_change_it(atoms, events, size, ahead):
    rng = random.Random(1)
    traces = list(itertools.product(events, repeat=2))
    endings = [e for n in range(ahead + 1) for e in itertools.product(events, repeat=n)]
    log = log_from(traces)
    for _ in range(150):
        formula = random_formula(rng, rng.randint(1, size), atoms, outside=atoms)
        formula = formula if atoms is ACTIVITY_ATOMS else (rng.choice("FGX"), formula)
        label = cache(lambda trace, formula=formula: holds(formula, trace))
        expected = []
        for prefix in prefixes(traces):
            can_change = any(label(prefix + ending) != label(prefix) for ending in endings)
            expected.append(UNDECIDED if can_change else label(prefix))
        text = written(formula, rng)
        assert judge(compile_rule(text, log), log).verdict.tolist() == expected, text


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ('F("b" & "c")', VIOLATED),
        ('F("b") | G(!"b")', SATISFIED),
        ('G("b" -> activity like "?")', SATISFIED),
        ("F(n > 5 & n < 3)", VIOLATED),
        ("F(n > 5 & n < 5.5)", UNDECIDED),
        ("G(n > 5 | n <= 5)", UNDECIDED),  # A later event may have no value.
        ('count("b") > 2 & count("b") < 3', VIOLATED),
        ("duration > 5d & duration < 3d", VIOLATED),
        ('F("c") & duration > 5d | G(!"c") | duration <= 5d', SATISFIED),
        ("G(X true)", VIOLATED),
    ],
)
def test_contradictions_and_tautologies_are_decided_at_the_first_event(text, verdict):
    log = log_of("abc", n=[1, 2, 3])
    assert judge(compile_rule(text, log), log).verdict[0] == verdict


def test_long_lists_of_activities():
    names = [f"step {number}" for number in range(30)]
    log = log_of(["start", *names], ["start", *names[:9]], ["start"])

    def labels(text):
        return judge(compile_rule(text, log), log).final[log.last_rows].tolist()

    each = [f'F("{name}")' for name in names]
    assert labels(" | ".join(each)) == [1, 1, 0]
    assert labels(f'G("start" -> {" | ".join(each)})') == [1, 1, 0]
    assert labels("F(" + " | ".join(f'"{name}"' for name in names) + ")") == [1, 1, 0]
    assert labels(" | ".join(f'F(activity like "*{name}")' for name in names)) == [1, 1, 0]
    assert labels(" & ".join(each[:10])) == [1, 0, 0]
    assert labels(f'G("start" -> {" & ".join(each[:10])})') == [1, 0, 0]
