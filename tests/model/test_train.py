import re
import zipfile
from datetime import datetime, timedelta
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casecast
from casecast.cohort.audit import audit
from casecast.rules.cost import fit_cost
from casecast.rules.rule import UNDECIDED

REJECTED = 'F("Reject claim")'
is_rejected = (pl.col("activity") == "Reject claim").any().over("case")


def figures(assessment, target, name=None):
    entries = assessment.leaderboards[target]
    return next(it.metrics for it in entries if (it.name == name if name else it.used))


def test_every_target_beats_its_baseline_on_new_cases(model):
    assessment = model.evaluate(casecast.simulate(1000, seed=2))
    for target, metric, sign in [
        ("outcome", "auc", 1),
        ("next_activity", "accuracy", 1),
        ("remaining_days", "mae", -1),
        ("cost", "mae", -1),
    ]:
        ours, baseline = (figures(assessment, target, it)[metric] for it in (None, "last activity"))
        assert sign * ours > sign * baseline, target
    assert 0.7 < figures(assessment, "remaining_days")["coverage"] < 0.9


def test_the_leaderboard_has_each_learner_the_stack_and_baselines(model):
    names = {entry.name for entry in model.assessment.leaderboards["outcome"]}
    assert names >= {"forest", "gbm", "xgboost", "stack", "lstm", "last activity", "base rate"}


def test_a_seed_repeats(fast_model, claims):
    first = fast_model.predict(claims, every_event=True)
    same, other = (
        casecast.train(claims, REJECTED, cost="cost", preset="fast", seed=seed) for seed in (0, 1)
    )
    assert_frame_equal(same.predict(claims, every_event=True), first, check_exact=True)
    assert not other.predict(claims, every_event=True).equals(first)


def test_a_random_outcome_is_not_reported_as_predictable():
    claims = casecast.simulate(1000, seed=3)
    cases = claims["case"].unique(maintain_order=True)
    coins = dict(zip(cases, np.random.default_rng(0).random(len(cases)) < 0.5, strict=True))
    quality = casecast.train(claims, coins, preset="fast").assessment.outcome
    assert quality.auc == pytest.approx(0.5, abs=0.08)  # three standard errors


def test_a_label_column_is_no_feature_and_scoring_does_not_need_it(claims):
    labelled = claims.with_columns(
        x=pl.when(is_rejected).then(pl.lit("no")).otherwise(pl.lit("ok"))
    )
    model = casecast.train(labelled, 'x == "no"', preset="fast")
    assert not model.columns["x"]["used"]
    assert_frame_equal(model.predict(claims), model.predict(labelled))


def test_a_total_cost_is_predicted_and_never_read(claims):
    export = claims.with_columns(total=pl.col("cost").sum().over("case")).drop("cost")
    model = casecast.train(export, cost="total", preset="fast")
    table = model.predict(export.drop("total"))
    assert "probability" not in table.columns
    new = casecast.simulate(600, seed=7)
    totals = new.group_by("case").agg(total=pl.col("cost").sum(), last=pl.col("activity").last())
    totals = totals.filter(pl.col("last").is_in(["Pay claim", "Reject claim"]))
    rows = model.predict(new.drop("cost"), every_event=True).join(totals, "case")
    error, spread = (
        (rows["total"] - it).abs().mean() for it in (rows["cost"], rows["total"].median())
    )
    assert error < 0.8 * spread
    assert rows["cost"].median() == pytest.approx(rows["total"].median(), rel=0.1)


def test_the_options_are_stored_in_the_model(claims, tmp_path):
    options = {"preset": "fast", "seed": 3, "cost": "cost", "encoding": "window", "time_limit": 60}
    casecast.train(claims, REJECTED, ignore=["amount"], **options).save(tmp_path / "model")
    config = casecast.load(tmp_path / "model").config
    assert {name: getattr(config, name) for name in options} == options
    assert (config.outcome, config.ignore) == (REJECTED, ("amount",))


def test_the_audit_behind_the_estimate_sees_no_held_out_label():
    claims, seen = casecast.simulate(400, seed=6), []
    with patch("casecast.cohort.labelling.audit", wraps=audit) as spy:
        model = casecast.train(claims, REJECTED, preset="fast")
    for call in spy.call_args_list:
        log, labelled = call.args[0], call.kwargs["closed"] | (call.kwargs["outcome"] != UNDECIDED)
        seen.append(log.read_options.show_times(log.times[log.first_rows][labelled]).max())
    cut = datetime.fromisoformat(re.search(r"from (\S+) on", model.assessment.method)[1])
    assert min(seen) < cut + timedelta(days=1) < max(seen)


def test_free_text_informs_the_model_but_is_not_stored(tmp_path):
    claims, random = casecast.simulate(600, seed=4), np.random.default_rng(0)
    words = "zebra quokka walrus gibbon ocelot narwhal lemur tapir".split()  # noqa: SIM905
    notes = {
        case: " ".join([*random.choice(words, 7), "forged" if random.random() < share else "seen"])
        for case, share in claims.select("case", is_rejected * 0.5 + 0.1)
        .unique()
        .sort("case")
        .rows()
    }
    export = claims.with_columns(note=pl.col("case").replace_strict(notes))
    model = casecast.train(export, REJECTED, preset="fast")
    risks = [
        model.predict(export.with_columns(note=pl.lit(f"zebra lemur {word}")))["probability"].mean()
        for word in ("seen", "forged")
    ]
    assert risks[1] > risks[0] + 0.1

    model.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert not any(b"quokka" in archive.read(name) for name in archive.namelist())


def test_evaluate_leaves_out_the_training_cases(fast_model, claims):
    new = casecast.simulate(200, seed=5).with_columns(case="new " + pl.col("case"))
    assert fast_model.evaluate(pl.concat([claims, new])).outcome.cases <= 200
    assert "NOT AN HONEST TEST" in fast_model.evaluate(claims).method


def test_the_paper_preset_uses_the_last_state_and_a_hundred_trees():
    model = casecast.train(casecast.simulate(120), REJECTED, preset="paper", closed="all")
    assert {column.measure for column in model.predictor.tracker.columns} == {"back", "latest"}
    assert [member.rounds for member in model.predictor.outcome.stack.members.values()] == [100] * 3


def test_a_time_limit_that_has_passed_still_gives_a_model(claims):
    model = casecast.train(claims, REJECTED, time_limit=0.001)
    assert "The time limit left no room for the LSTM." in model.notes
    assert model.predict(claims)["probability"].is_finite().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "quick"}, 'no preset "quick"'),
        ({"time_limit": -1}, "positive number of seconds"),
        ({"seed": -1}, "seed must be"),
        ({"ignore": ["amont"]}, 'Did you mean "amount"'),
    ],
)
def test_bad_options_are_refused(claims, options, message):
    with pytest.raises(casecast.InputError, match=message):
        casecast.train(claims, REJECTED, **options)


def test_training_cases_are_known_in_an_export_that_begins_later(fast_model, claims):
    window = claims.filter(pl.col("time") >= datetime(2025, 5, 1))
    assert "NOT AN HONEST TEST" in fast_model.evaluate(window).method
    years_on = claims.with_columns(pl.col("time") + timedelta(days=700))
    assert "NOT AN HONEST TEST" not in fast_model.evaluate(years_on).method


total, first = pl.col("cost").sum().over("case"), pl.col("case").is_first_distinct()


@pytest.mark.parametrize(
    "values",
    [total + 0.01 * (pl.int_range(pl.len()) == 700), total * first],
    ids=["stray", "zeros"],
)
def test_an_untidy_total_is_still_a_total(claims, values):
    log = casecast.read_log(claims.with_columns(values.alias("^c$")))
    cost, tidy = fit_cost(log, "^c$"), fit_cost(log, "cost")
    assert not cost.per_event
    np.testing.assert_allclose(cost.totals(log), tidy.totals(log), atol=0.02)


def test_a_running_total_is_a_floor_under_the_cost(claims):
    export = claims.with_columns(pl.col("cost").fill_null(0).cum_sum().over("case"))
    table = casecast.train(export, cost="cost", preset="fast").predict(export, every_event=True)
    assert (table["cost_low"] >= casecast.read_log(export).events["cost"] - 1e-9).all()


def test_a_backlog_of_unfinished_cases_costs_no_target(claims):
    cases = claims["case"].unique(maintain_order=True)
    kept = pl.col("case").is_in(cases[:150].implode()) | pl.col("case").is_first_distinct()
    closed = 'F("Pay claim") | F("Reject claim")'
    model = casecast.train(claims.filter(kept), REJECTED, closed=closed, cost="cost", preset="fast")
    assert model.assessment.leaderboards.keys() == {
        "outcome",
        "remaining_days",
        "next_activity",
        "cost",
    }
    assert {"remaining_days", "next_activity", "cost"} <= set(model.predict(claims).columns)


def test_a_case_stuck_where_none_was_before_is_at_risk_before_its_deadline():
    random, rows = np.random.default_rng(0), []
    for case in range(300):
        step, days = ("Quick fix", 0.1) if case % 2 else ("Repair", random.exponential(14))
        began = datetime(2025, 1, 1) + timedelta(days=case)
        for activity, day in ("Open", 0), (step, 0.05), ("Close", 0.05 + days):
            rows.append({"case": case, "activity": activity, "time": began + timedelta(days=day)})
    model = casecast.train(pl.DataFrame(rows), "duration > 14d", preset="fast", closed="all")
    stuck = pl.DataFrame(rows[3:5])
    fresh, late = (
        model.predict(stuck, as_of=rows[3]["time"] + timedelta(days=day)).row(0, named=True)
        for day in (0.06, 13)
    )
    assert fresh["probability"] < 0.05
    assert late["probability"] > 0.8
    assert late["alarm"]
    assert fresh["remaining_days"] < 1 < 5 < late["remaining_days"]
    assert "idle for 13 days" in late["reasons"]
