import logging
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import logit

import casecast
from casecast.cohort.moments import event_moments
from casecast.model.reasons.effects import find_effects


@pytest.mark.parametrize("preset", ["fast", "balanced"])
def test_a_planted_cause_is_the_first_reason(preset):
    claims, random = casecast.simulate(700, seed=6), np.random.default_rng(0)
    cases = claims["case"].unique(maintain_order=True)
    depot = random.choice(["North", "South", "East"], len(cases), p=[0.5, 0.3, 0.2])
    wrong = random.random(len(cases)) < np.where(depot == "East", 0.7, 0.15)
    export = claims.with_columns(depot=pl.col("case").replace_strict(cases, depot))
    model = casecast.train(export, dict(zip(cases, wrong, strict=True)), preset=preset)

    under_way = export.filter(pl.int_range(pl.len()).over("case") < 4, depot="East")
    first = model.explain(under_way).group_by("case").first()
    planted = (first["reason"] == 'depot is "East"; usually "North"') & (first["effect"] > 0)
    assert planted.mean() > 0.95
    assert model.drivers[0].field == "depot"


@pytest.mark.parametrize("deadline", [None, "duration > 21d"])
def test_the_effects_add_up_to_the_final_score(model, claims, deadline):
    model = casecast.train(claims, deadline, preset="fast") if deadline else model
    log, predictor = model.read(claims), model.predictor
    moments = event_moments(log)
    score = logit(predictor.forecast_log(log, moments)["outcome/final"])
    rest = (score - find_effects(predictor, log, moments).by_field.sum(axis=1))[~np.isnan(score)]
    assert np.nanstd(score) > 0.5
    assert np.ptp(rest) < 1e-3


def test_running_cases_have_three_reasons_and_decided_ones_none(model, claims):
    table = model.predict(claims, as_of=claims["time"].max() + timedelta(days=9))
    assert set(table.filter(status="running")["reasons"].str.split(" | ").list.len()) == {3}
    assert set(table.filter(status="decided")["reasons"]) == {None}
    assert table["reasons"].str.contains(r"idle for [\d.]+ days; usually [\d.]+ \w+ \(up\)").any()


def test_explain_is_about_the_running_cases_of_the_list(model, claims):
    assert set(model.explain(claims)["case"]) == set(
        model.predict(claims).filter(status="running")["case"]
    )


def test_a_bar_in_a_value_does_not_split_a_reason(claims):
    export = claims.with_columns(pl.col("claim_type") + " (down) | x")
    reasons = casecast.train(export, 'F("Reject claim")', preset="fast").predict(export)["reasons"]
    assert reasons.str.contains("claim_type is").any()
    assert set(reasons.str.split(" | ").list.len()) == {3}


def test_a_value_that_training_never_saw_is_flagged(fast_model, claims):
    listed = fast_model.predict(claims)
    assert listed["unseen"].is_null().all()
    first, second, third = listed["case"][:3]
    changed = claims.with_columns(
        channel=pl.when(case=first).then(pl.lit("Pigeon")).otherwise("channel"),
        amount=pl.when(case=second).then(9e6).otherwise("amount"),
        claim_type=pl.when(pl.col("case") != third).then("claim_type"),
    )
    flags = dict(fast_model.predict(changed).drop_nulls("unseen").select("case", "unseen").rows())
    assert flags.keys() == {first, second, third}
    assert flags[third] == "claim_type is blank"
    assert flags[first] == 'channel "Pigeon"'
    assert flags[second].startswith("amount 9,000,000 (seen: ")


@pytest.fixture(scope="module")
def new_claims():
    return casecast.simulate(1000, seed=7).with_columns(case="new " + pl.col("case"))


def test_new_cases_of_the_same_process_have_not_drifted(fast_model, new_claims):
    still_open = fast_model.predict(new_claims)["case"]
    assert fast_model.drift(new_claims) is None
    assert fast_model.drift(new_claims.filter(pl.col("case").is_in(still_open.implode()))) is None


began = pl.col("time").min().over("case")


@pytest.mark.parametrize(
    ("change", "sign"),
    [
        (pl.col("amount") * 4, "amount differs"),
        (pl.col("channel").replace("Web", "App"), "channel differs"),
        (pl.col("activity").replace("Assess claim", "Triage"), "steps never occurred"),
        (pl.col("resource").str.replace("Handler", "Agent"), "new value of resource"),
        ((began + (pl.col("time") - began) * 4).alias("time"), "waits are unusually long"),
    ],
)
def test_drift_is_named_when_scoring(fast_model, new_claims, change, sign, caplog):
    with caplog.at_level(logging.WARNING):
        logging.getLogger("casecast").addHandler(caplog.handler)
        fast_model.predict(new_claims.with_columns(change))
        logging.getLogger("casecast").removeHandler(caplog.handler)
    assert sign in caplog.text
