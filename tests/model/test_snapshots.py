from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_series_equal

import casecast
from casecast.cohort.labelling import label_log
from casecast.cohort.moments import morning_moments


def test_a_replayed_morning_lists_what_predict_listed_then(model, claims):
    log = model.read(claims)
    cohort = label_log(log, model.outcome).cohort
    moments = morning_moments(cohort, 10**6)
    replayed = pl.DataFrame(
        {"case": log.events["@case"][moments.row], "at": log.read_options.show_times(moments.time)}
    )
    mornings = replayed["at"].unique().sort()
    assert set(mornings.dt.strftime("%H:%M")) == {"08:30"}
    for morning in mornings[10::40]:
        listed = model.predict(log, as_of=morning).filter(status="running")
        assert set(replayed.filter(at=morning)["case"]) == set(listed["case"])


def test_a_capacity_holds_on_new_cases():
    alarms = casecast.Alarms(capacity=3)
    claims, new = (casecast.simulate(2000, seed) for seed in (8, 9))
    model = casecast.train(claims, 'F("Reject claim")', preset="fast", alarms=alarms)
    assessment = model.evaluate(new.with_columns(case="new " + pl.col("case")))
    assert assessment.alarms.alarms_a_day == pytest.approx(3, abs=0.8)
    assert assessment.backtest.top == 3
    assert assessment.backtest.rankings[0].hit_rate > 2 * assessment.backtest.base_rate

    table = model.predict(claims).filter(status="running")
    assert table["alarm"].equals(table["probability"] >= model.predictor.threshold)
    assert 0 < table["alarm"].mean() < 0.5


def test_smoothing_is_an_exponential_mean_of_the_raw_scores(fast_model, claims):
    predictor = replace(fast_model.predictor, alarms=casecast.Alarms(smoothing=0.7))
    raw, smoothed = (
        it.predict(claims, every_event=True).filter(status="running")
        for it in (fast_model, replace(fast_model, predictor=predictor))
    )
    mean = raw.select(pl.col("probability").ewm_mean(alpha=0.3, adjust=False).over("case"))
    assert_series_equal(smoothed["probability"], mean["probability"])
