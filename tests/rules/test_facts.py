import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from casecast.errors import InputError
from casecast.rules.cost import Cost, fit_cost
from casecast.rules.judge import judge
from casecast.rules.rule import Rule, compile_rule
from casecast.storage.parts import from_data, to_data
from tests.logs import log_of


def judged(text, log, **options):
    """The verdicts and the labels after each event, as texts of ?, 0 and 1."""
    judgement = judge(compile_rule(text, log, **options), log)
    return tuple("".join("01?"[v] for v in row) for row in (judgement.verdict, judgement.final))


@pytest.mark.parametrize(
    ("text", "verdicts", "labels"),
    [
        ('count("a") >= 2', "??111", "00111"),
        ('count("a") == 2', "????0", "00110"),
        ("count(n > 1) < 1.5", "???00", "11100"),
        ("returns(activity)", "??111", "00111"),
        ("returns(s)", "????1", "00001"),
        ('F(s != "p")', "???11", "00011"),
        ('F(!(s == "p"))', "?1111", "01111"),
        ('F(s like "q*")', "???11", "00011"),
        ('F(s like "Q*" | s like "q.*")', "?????", "00000"),
        ("F(flag == true)", "??111", "00111"),
        ("flag == true", "?????", "00111"),
        ("F(n == true)", "11111", "11111"),
        ("F(n > m)", "???11", "00011"),
        ('F(t >= "2024-01-03")', "??111", "00111"),
        ('s == "p"', "?????", "11101"),
        ('n > 2 & F("c")', "?????", "00011"),
        ('n > 2 | F("c")', "???11", "00011"),
    ],
)
def test_facts_and_comparisons(text, verdicts, labels):
    log = log_of(
        "abaca",
        s=["p", None, "p", "q\np", "p"],
        n=[1, 2, None, 3, None],
        m=[2, None, 0, 2, 0],
        flag=["False", None, "True", None, None],
        t=[datetime(2024, 1, day, tzinfo=UTC) for day in range(1, 6)],
    )
    assert judged(text, log) == (verdicts, labels)


def test_count_takes_completions_where_an_activity_has_them():
    log = log_of("aaabb", step=["start", "COMPLETE", None, "queued", "assigned"])
    log = replace(log, read_options=replace(log.read_options, lifecycle="step"))
    assert judged('count("a") >= 2', log)[1] == "00111"
    assert judged('count("b") >= 2', log)[1] == "00001"
    assert judged('count("a" & step == "start") >= 1', log)[1] == "11111"


def test_scoring_needs_no_label_column_and_learns_nothing_from_one():
    log = log_of("ab", "a", label=["bad"] * 3, n=[1, 2, 3])
    rule = compile_rule('label == "bad" & count(label == "bad") < 9 | F(n == 2)', log)
    assert rule.progress_columns == ()
    rule = compile_rule('label == "bad" | F(n == 2)', log)
    assert (rule.columns, rule.label_columns) == (("n",), ("label",))
    assert judge(rule, log_of("ab", "a", n=[1, 2, 3])).final.tolist() == [-1, 1, -1]
    assert judge(compile_rule('label == "bad"', log), log_of("ab")).final.tolist() == [-1, -1]
    with pytest.raises(InputError, match='no column "n"'):
        rule.encode(log_of("ab"))


@pytest.mark.parametrize(
    ("values", "per_event", "totals"),
    [
        ([1, 2, 4, 3, 1], True, [7, 4]),
        ([5, 5, 5, 5, 5], True, [15, 10]),  # A flat fee
        ([None, 2, None, None, None], True, [2, 0]),
        ([7, 7, 7, 4, 4], False, [7, 4]),
        ([7, None, None, 4, None], False, [7, 4]),
        ([1, 2, 3, 1, 2], True, [6, 3]),  # A price list
    ],
)
def test_the_kind_of_cost_is_read_from_its_values(values, per_event, totals):
    log = log_of("abc", "ab", fee=values)
    cost = fit_cost(log, "fee")
    assert (cost.per_event, cost.credits) == (per_event, False)
    assert cost.totals(log).tolist() == totals
    assert cost.running or cost.amounts(log).sum() == (sum(totals) if per_event else 0)


def test_a_running_total_is_not_summed():
    running = np.random.default_rng(0).integers(0, 9, (20, 4)).cumsum(axis=1)
    log = log_of(*["abcd"] * 20, fee=running.ravel())
    assert fit_cost(log, "fee").totals(log).tolist() == running[:, -1].tolist()


def test_a_few_rising_amounts_are_no_running_total():
    log = log_of("abc", "abc", fee=[1, 2, 4, 10, 12, 15])
    assert fit_cost(log, "fee").totals(log).tolist() == [7, 37]


def test_amounts_that_grow_from_step_to_step_are_summed():
    amounts = np.random.default_rng(0).uniform(1, 2, (200, 3)) * [10, 20, 40]
    log = log_of(*["abc"] * 200, fee=amounts.ravel())
    assert fit_cost(log, "fee").totals(log) == pytest.approx(amounts.sum(axis=1))


def test_finding_the_cost_column():
    log = log_of("ab", fee=[1, -1], note=["x", "y"])
    assert fit_cost(log, None) is None
    assert fit_cost(log, "fee").credits
    assert np.isnan(fit_cost(log, "fee").totals(log_of("ab"))).all()
    assert fit_cost(log_of("ab", **{"cost:total": [1, 2]}), None).column == "cost:total"
    with pytest.raises(InputError, match='Did you mean "fee"'):
        fit_cost(log, "fees")
    with pytest.raises(InputError, match="no numbers"):
        fit_cost(log, "note")


@pytest.mark.parametrize(
    ("cost", "expected"),
    [
        (Cost("fee", per_event=True, credits=False), ("??11", "0011")),
        (Cost("fee", per_event=True, credits=True), ("????", "0010")),
        (Cost("fee", per_event=False, credits=False), ("????", "0010")),
    ],
)
def test_a_budget(cost, expected):
    log = log_of("abcd", fee=[0.1, 0.2, 5, -9])
    assert judged("cost > 0.3", log, cost=cost) == expected
    labels = compile_rule("cost > 0.3", log, cost=cost).label_columns
    assert labels == (() if cost.per_event else ("fee",))


def test_a_saved_rule_fed_one_event_at_a_time_answers_as_the_batch():
    rng = np.random.default_rng(0)
    hours = rng.integers(1, 20, 30).cumsum().tolist()
    traces = ["".join(rng.choice(list("abc"), 6)) for _ in range(5)]
    log = log_of(*traces, hours=hours, s=rng.choice(list("pqrst"), 30), n=rng.random(30))
    text = 'G("a" -> F "b") & count("c") < 3 & !returns(s) & cost < 3 | duration > 9h working'
    rule = compile_rule(text, log, cost=fit_cost(log, "n"), holidays=["US"], pause='s == "p"')
    batch = judge(rule, log)
    loaded = from_data(json.loads(json.dumps(to_data(rule))), Rule)
    assert loaded == rule

    for case, rows in enumerate(np.arange(30).reshape(5, 6)):
        state = loaded.start(1)
        for row in rows:
            event = log.filter(np.arange(30) == row)
            loaded.advance(state, loaded.encode(event))
            assert loaded.verdict(state, event.times) == batch.verdict[row]
            assert loaded.final(state) == batch.final[row]
        progress = rule.progress(batch.state, log.times[log.last_rows])[case]
        assert progress.shape == (len(rule.progress_columns),)
        np.testing.assert_array_equal(loaded.progress(state, event.times)[0], progress)
