import itertools
import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casecast.errors import InputError
from casecast.rules.judge import judge
from casecast.rules.rule import compile_rule
from tests.logs import log_of

LOG = log_of(
    ["Receive", "Reject"],
    amount=[5, 7],
    status=["Waiting", "Level 1"],
    due=[datetime(2024, 1, 2, tzinfo=UTC)] * 2,
)
ALL_TRACES = log_of(*(t for n in range(1, 5) for t in itertools.product("abcd", repeat=n)))


def finals(text, log):
    return judge(compile_rule(text, log), log).final.tolist()


@pytest.mark.parametrize(
    ("text", "meant", "not_meant"),
    [
        ('!"a" U "b"', '(!"a") U "b"', '!("a" U "b")'),
        ('X "a" U "b"', '(X "a") U "b"', 'X("a" U "b")'),
        ('"a" U "b" U "c"', '"a" U ("b" U "c")', '("a" U "b") U "c"'),
        ('"a" U "b" & X "c"', '("a" U "b") & X "c"', '"a" U ("b" & X "c")'),
        ('"a" | "b" & F "c"', '"a" | ("b" & F "c")', '("a" | "b") & F "c"'),
        ('"a" | "b" -> F "c"', '("a" | "b") -> F "c"', '"a" | ("b" -> F "c")'),
        ('"a" -> F "b" -> F "c"', '"a" -> (F "b" -> F "c")', '("a" -> F "b") -> F "c"'),
        ('F activity == "a" & "b"', 'F("a") & "b"', 'F("a" & "b")'),
    ],
)
def test_precedence(text, meant, not_meant):
    assert finals(text, ALL_TRACES) == finals(meant, ALL_TRACES) != finals(not_meant, ALL_TRACES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "empty"),
        ('F("Rejcet")', 'Did you mean "Reject"'),
        ('count("reject") > 1', 'Did you mean "Reject"'),
        ('F(activity like "rej*")', "Letter case"),
        ("F(amout > 3)", 'Did you mean "amount"'),
        ('status == "waitng"', 'Did you mean "Waiting"'),
        ("F(Reject)", 'goes in quotes: "Reject"'),
        ("F(Send offer)", "goes in quotes"),
        ("F(status == Waiting)", 'put it in quotes: "Waiting"'),
        ("F(“Reject”)", "straight quotes"),
        ('F("Reject)', "never closed"),
        ('F("Reject"', "closing bracket"),
        ('F("Reject") &', "ends too soon"),
        ("F(amount = 3)", "Write =="),
        ("F(amount > 1,000)", "without separators"),
        ('F(amount > "3")', "without quotes"),
        ("F(status > 3)", "holds text"),
        ("F(amount > status)", "text column"),
        ('F(due > "3/4/24")', "not a date"),
        ("F(amount > 1e999)", "too large"),
        ("F(duration > 3d)", "whole case"),
        ('count(F("Reject")) > 1', "condition on one event"),
        ("duration > 14", "needs a unit"),
        ("duration > 2 months", "not a unit"),
        ("duration > -2d", "between 0 and"),
        ("duration == 2d", "Compare duration by"),
        ("duration > due d", "Name a number column"),
        ("end > amount", "Name a time column"),
        ("cost > 5", "--cost COLUMN"),
        ('F("\udcff")', "encoding"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        compile_rule(text, LOG)


def test_a_mistake_is_pointed_at():
    with pytest.raises(InputError) as error:
        compile_rule('F("Reject") & F(amout > 3)', LOG)
    _, rule, pointer = str(error.value).splitlines()
    assert rule[pointer.index("^") :].startswith("amout")


def test_a_value_that_the_log_lacks_is_allowed_unless_it_looks_misspelt():
    assert finals('F(status == "Level 2" | status == "Escalated")', LOG) == [0, 0]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ('F("a")' + " " * 10_000, "10,000 characters"),
        ('F(s like "' + "?" * 9000 + '")', "200 characters"),
        ("!" * 5000 + '"a"', "40 levels"),
        (" U ".join(['"a"'] * 1000), "40 levels"),
        ("|".join(['"a"'] * 301), "300 activities"),
        (" & ".join(f"F(n == {n})" for n in range(13)), "4,096 states"),
        ('F("a" & ' + "X " * 30 + '"b")', "4,096 states"),
        (" & ".join(f"F(n == {n})" for n in range(61)), "60 different conditions"),
        (" & ".join(f'F(s like "*{n}*")' for n in range(11)), "1,024 kinds"),
        (" & ".join(f"count(n == {n}) > 1" for n in range(17)), "16 different facts"),
        (" & ".join(f"count(n == {n}) == 1" for n in range(16)), "combinations"),
    ],
    ids=lambda value: value[:24],
)
def test_a_rule_past_a_limit_is_refused(text, limit):
    with pytest.raises(InputError, match=f"too large.*{limit}"):
        compile_rule(text, log_of("ab", n=[1, 2], s=["p", "q"]))


def test_brackets_alone_are_no_depth():
    assert finals("(" * 4000 + 'F("Reject")' + ")" * 4000, LOG) == [0, 1]


@given(st.text(min_size=1, max_size=20), st.text(min_size=1, max_size=20))
def test_any_name_can_be_written(activity, column):
    log = log_of([activity + "x", activity], n=[1, 2])
    column = f"^{column}$"  # Polars takes such a name for a pattern.
    events = log.events.drop("n").hstack([log.events["n"].alias(column)])
    log = replace(
        log, events=events, read_options=replace(log.read_options, attributes={column: "number"})
    )
    quoted = activity.replace("\\", "\\\\").replace('"', '\\"')
    assert finals(f'F("{quoted}" & `{column.replace("`", "``")}` > 1)', log) == [0, 1]


WORDS = """F G X WX U ! & | -> ( ) "Reject" amount status due `due` activity == > like 3 1e308 d
    count returns cost duration end working + true " ` \\"""


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=12))
def test_any_text_compiles_or_is_an_input_error(words):
    with suppress(InputError):
        assert set(finals(" ".join(words), LOG)) <= {0, 1}
