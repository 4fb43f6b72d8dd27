from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casecast

ENDS = ["Pay claim", "Reject claim"]


def test_the_list_has_the_open_cases_by_falling_probability(model, claims):
    table = model.predict(claims)
    ended = claims.filter(pl.col("activity").is_in(ENDS))["case"]
    assert 10 < table.height < 100
    assert set(table["case"]).isdisjoint(ended)
    running, decided = table.filter(status="running"), table.filter(status="decided")
    assert table["status"].to_list() == ["running"] * len(running) + ["decided"] * len(decided)
    assert running["probability"].is_sorted(descending=True)
    assert running["probability"].is_between(0, 1, closed="none").all()
    assert set(decided["probability"]) == {1}


def test_amounts_are_possible_and_inside_their_intervals(model, claims):
    log = casecast.read_log(claims)
    table = model.predict(log, every_event=True)
    spent = log.events.select(pl.col("cost").fill_null(0).cum_sum().over("@case"))["cost"]
    assert table["remaining_days_low"].min() >= 0
    assert (table["cost_low"] >= spent - 1e-9).all()
    for name in "remaining_days", "cost":
        assert table[name].is_between(table[f"{name}_low"], table[f"{name}_high"]).all()
    assert set(table.filter(log.events["@activity"] == "Pay claim")["next_activity"]) == {"(end)"}


def test_deleting_later_events_changes_no_earlier_answer(model, claims):
    cut = claims["time"].sort()[len(claims) // 2]
    earlier = claims.filter(pl.col("time") <= cut)
    whole = model.predict(claims, every_event=True).filter(pl.col("time") <= cut)
    assert_frame_equal(model.predict(earlier, every_event=True), whole, rel_tol=1e-6)
    assert_frame_equal(model.predict(claims, as_of=cut), model.predict(earlier))


def test_a_case_is_scored_the_same_alone(model, claims):
    whole = model.predict(claims, every_event=True)
    case = whole["case"][-200]
    alone = model.predict(claims.filter(case=case), every_event=True)
    assert_frame_equal(alone, whole.filter(case=case), rel_tol=1e-6)


def test_silence_raises_the_risk_of_a_missed_deadline_and_then_decides_it(model, claims):
    end = claims["time"].max()
    now, later, too_late = (
        model.predict(claims, as_of=end + timedelta(days=days)).sort("case") for days in (0, 10, 31)
    )
    assert later["probability"].mean() > now["probability"].mean() + 0.1
    assert set(too_late["case"]) == set(now["case"])
    assert set(too_late["status"]) == {"decided"}


def test_an_inferred_ending_decides_nothing_but_an_explicit_close_does(fast_model, claims):
    told = casecast.train(
        claims, 'F("Reject claim")', closed='F("Pay claim") | F("Reject claim")', preset="fast"
    )
    paid = casecast.read_log(claims).events["@activity"] == "Pay claim"
    inferred, explicit = (
        it.predict(claims, every_event=True).filter(paid) for it in (fast_model, told)
    )
    assert set(inferred["status"]) == {"running"}
    assert 0 < inferred["probability"].min() <= inferred["probability"].max() < 0.2
    assert set(explicit["status"]) == {"decided"}
    assert set(explicit["probability"]) == {0}


def test_a_status_from_the_export_day_closes_no_case_early(claims):
    done = pl.col("activity").is_in(ENDS).any().over("case")
    export = claims.with_columns(state=pl.when(done).then(pl.lit("done")).otherwise(pl.lit("open")))
    model = casecast.train(export, 'F("Reject claim")', closed='state == "done"', preset="fast")
    assert model.assessment.outcome.prefixes > 300
    cut = claims["time"].sort()[len(claims) // 2]
    spans = claims.group_by("case").agg(first=pl.col("time").min(), last=pl.col("time").max())
    under_way = spans.filter(pl.col("first") <= cut, pl.col("last") > cut)["case"]
    assert set(model.predict(export, as_of=cut)["case"]) >= set(under_way)
    assert set(model.predict(export, every_event=True).filter(events=1)["status"]) == {"running"}


def test_unseen_values_are_scored_as_other(fast_model, claims):
    answers = [
        fast_model.predict(claims.with_columns(resource=pl.lit(name)), every_event=True)
        for name in ("Nobody", "Somebody new")
    ]
    assert_frame_equal(*answers)
    assert answers[0]["probability"].is_finite().all()


def test_a_log_without_open_cases_gives_an_empty_list(model, claims):
    closed = claims.filter((pl.col("activity") == "Pay claim").any().over("case"))
    table = model.predict(closed)
    assert table.is_empty()
    assert table.schema == model.predict(claims).schema


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda log: log.drop("amount"), {}, 'lacks "amount"'),
        (lambda log: log.with_columns(channel=pl.lit("")), {}, '"channel" is empty'),
        (lambda log: log.clear(), {}, "no events|no rows|empty"),
        (lambda log: log, {"as_of": "1999-01-01"}, "later --as-of"),
    ],
)
def test_an_export_that_cannot_be_scored_fails(fast_model, claims, change, options, message):
    with pytest.raises(casecast.InputError, match=message):
        fast_model.predict(change(claims), **options)


def test_attention_has_a_weight_for_each_event(model, claims):
    case = claims["case"][0]
    weights = model.attention(claims, case)
    assert weights["activity"].to_list() == claims.filter(case=case)["activity"].to_list()
    assert np.isclose(weights["weight"].sum(), 1)
