"""Train on one day's export of an invented process, and see whether its list comes true."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casecast
from casecast.cohort.labelling import label_log
from casecast.evaluation.assessment import TABLE, Assessment, Entry, ListQuality
from casecast.evaluation.verdict import verdict
from casecast.model.export_days import calibrate, past_lists
from casecast.rules.rule import UNDECIDED

START, CUT = datetime(2025, 1, 1), datetime(2025, 1, 1) + timedelta(days=200)
CLOSED = 'F("Fix") | F("Scrap")'
SCRAPPED = 'F("Scrap")'
DAY = pl.duration(days=1)


@cache
def repairs(cases=4000, reopened=0.0, slowing=1.0, seed=0):
    """Whole cases over 200 days. Big jobs take longer; those that are scrapped, longer again.

    From day 100 on, new cases take `slowing` times as long.
    """
    random, rows = np.random.default_rng(seed), []
    for case, day in enumerate(np.sort(random.uniform(0, 200, cases))):
        size, scrapped = random.choice(["small", "big"]), random.random() < 0.3
        pace = (8 if size == "big" else 2) * (1 + scrapped) * (slowing if day > 100 else 1)
        due = START + timedelta(days=day + random.choice([10, 30]))
        steps = [("Open", 0), ("Inspect", random.exponential(1))]
        steps.append(("Scrap" if scrapped else "Fix", random.gamma(3, pace)))
        if not scrapped and random.random() < reopened:
            steps += [("Reopen", random.exponential(1)), ("Fix", random.gamma(3, 10))]
        for activity, wait in steps:
            day += wait
            time = START + timedelta(days=day)
            rows.append((f"R{case}", activity, time, size, due, 10 + 5 * wait))
    return pl.DataFrame(rows, ["case", "activity", "time", "size", "due", "cost"], orient="row")


def export_of(whole, window=None):
    if window:
        whole = whole.filter(pl.col("time").max().over("case") > CUT - timedelta(days=window))
    return whole.filter(pl.col("time") <= CUT)


def listed(model, whole, **options):
    """The list, with what each case then did."""
    truth = whole.group_by("case").agg(
        left=(pl.col("time").max() - CUT) / DAY,
        took=(pl.col("time").max() - pl.col("time").min()) / DAY,
        scrapped=pl.col("activity").last() == "Scrap",
        total=pl.col("cost").sum(),
    )
    return model.predict(export_of(whole), as_of=CUT, **options).join(truth, "case")


def fit(export, outcome, **options):
    return casecast.train(export, outcome, **{"closed": CLOSED, "preset": "fast"} | options)


@cache
def scrap_model():
    return fit(export_of(repairs()), SCRAPPED, cost="cost")


def assert_dates_hold(rows):
    assert (rows["left"] < rows["remaining_days"]).mean() == pytest.approx(0.5, abs=0.07)
    inside = rows["left"].is_between(rows["remaining_days_low"], rows["remaining_days_high"])
    assert inside.mean() == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize(
    ("whole", "window", "options"),
    [
        ({}, None, {}),
        ({}, None, {"preset": "balanced"}),
        ({}, 40, {}),
        ({"reopened": 0.3}, None, {"closed": 'ends("Fix", "Scrap")'}),
    ],
    ids=["censoring", "with the LSTM", "window", "reopening"],
)
def test_dates_ranges_and_the_chance_of_being_late_come_true(whole, window, options):
    model = fit(export_of(repairs(**whole), window), "duration > 20d", **options)
    rows = listed(model, repairs(**whole | {"seed": 1, "cases": 12_000}))
    assert_dates_hold(rows)
    running = rows.filter(status="running")
    assert running["probability"].mean() == pytest.approx((running["took"] > 20).mean(), abs=0.05)
    assert any("seems to lack the cases" in note for note in model.notes) == bool(window)
    assert not any("too short a time" in note for note in model.notes)


def test_a_process_that_has_sped_up_is_followed():
    new_list = repairs(12_000, slowing=0.6, seed=1)
    stale, fresh = (
        listed(fit(export_of(it), "duration > 20d"), new_list)
        for it in (repairs(), repairs(slowing=0.6))
    )
    assert_dates_hold(fresh)
    running = (it.filter(status="running") for it in (stale, fresh))
    before, after = (it["probability"].mean() - (it["took"] > 20).mean() for it in running)
    assert abs(after) < min(before / 2, 0.07)


@pytest.mark.parametrize("window", [None, 60])
def test_another_outcome_and_the_cost_allow_for_censoring_and_a_window(window):
    model = fit(export_of(repairs(), window), SCRAPPED, cost="cost") if window else scrap_model()
    rows = listed(model, repairs(12_000, seed=1))
    assert rows["probability"].mean() == pytest.approx(rows["scrapped"].mean(), abs=0.05)
    assert (rows["total"] < rows["cost"]).mean() == pytest.approx(0.5, abs=0.08)


def test_in_a_window_cases_that_wait_for_a_batch_are_expected_to_meet_it():
    """Unpaid bills are written off twice a year. Of those since, only the paid ones have ended."""
    random, rows = np.random.default_rng(0), []
    for case, day in enumerate(np.sort(random.uniform(-700, 200, 4000))):
        paid = random.random() < 0.5
        end = day + random.exponential(20) if paid else np.ceil((day + 30) / 180) * 180 + 50
        for activity, at in ("Bill", day), ("Fix" if paid else "Scrap", end):
            rows.append((case, activity, START + timedelta(days=at), 100 + day // 60))
    whole = pl.DataFrame(rows, ["case", "activity", "time", "price"], orient="row")
    table = fit(export_of(whole, 400), SCRAPPED).predict(export_of(whole), as_of=CUT)
    written_off = whole.filter(activity="Scrap")["case"].cast(pl.String).implode()
    actual = table["case"].is_in(written_off).mean()
    assert table["probability"].mean() == pytest.approx(actual, abs=0.08)


def test_the_error_that_training_claims_is_the_real_one():
    model = scrap_model()
    rows = listed(model, repairs(12_000, seed=1))
    board = {it.name: it for it in model.assessment.leaderboards["remaining_days"]}
    claimed = next(it.metrics["mae"] for it in board.values() if it.used)
    assert claimed == pytest.approx((rows["left"] - rows["remaining_days"]).abs().mean(), rel=0.15)
    assert claimed < board["last activity"].metrics["mae"]
    ranking, dates, trust = model.verdict
    assert "a coin gets 50%" in ranking
    assert f"off by about {claimed:.0f} days on average, against" in dates
    assert "take them at face value" in trust


def test_abandoned_cases_do_not_swell_the_claimed_error():
    is_abandoned = pl.col("case").str.ends_with("7")
    happens = ~(is_abandoned & pl.col("activity").is_in(["Fix", "Scrap"]))
    model = fit(export_of(repairs()).filter(happens), None)
    rows = listed(model, repairs(seed=1).filter(happens)).filter(~is_abandoned)
    board = model.assessment.leaderboards["remaining_days"]
    claimed = next(it.metrics["mae"] for it in board if it.used)
    assert claimed == pytest.approx((rows["left"] - rows["remaining_days"]).abs().mean(), rel=0.5)


def test_where_the_model_misleads_the_table_is_used_and_that_is_said():
    """Big and small change places from day 130 on."""
    swapped = pl.col("size").replace({"big": "small", "small": "big"})
    is_late = pl.col("time").min().over("case") > START + timedelta(days=130)
    export = export_of(repairs()).with_columns(
        size=pl.when(is_late).then(swapped).otherwise("size")
    )
    model = fit(export, None)
    assert "from a table by last activity" in model.verdict[1]
    rows = model.predict(export).join(export.group_by("case").last(), "case")
    assert rows.group_by("activity").agg(n=pl.col("remaining_days").n_unique())["n"].max() == 1


@pytest.mark.parametrize(
    ("rule", "options"),
    [
        ("duration > 20d", {}),
        ("duration > 15d working", {}),
        ("end > due", {}),
        ("duration <= 20d", {}),
        ("duration > 20d", {"alarms": casecast.Alarms(smoothing=0.5)}),
    ],
)
def test_chance_and_date_never_disagree(rule, options):
    model = fit(export_of(repairs(1000)), rule, **options)
    rows = listed(model, repairs(), within="7d").filter(status="running")
    late = 1 - rows["probability"] if "<=" in rule else rows["probability"]
    to_deadline = rows.select((pl.col("deadline") - CUT) / DAY).to_series()
    assert 0.2 < (late > 0.5).mean() < 0.9
    for column, chance in ("remaining_days_high", 0.1), ("remaining_days", 0.5):
        assert ((rows[column] > to_deadline) == (late > chance)).all()
    assert ((rows["remaining_days_low"] > to_deadline) == (late > 0.9)).all()
    assert ((rows["ends_within"] > 0.5) == (rows["remaining_days"] < 7)).all()
    if "<=" not in rule:
        assert (rows["probability_within"] == late * (to_deadline <= 7)).all()


def test_the_chances_within_a_time_come_true():
    rows = listed(scrap_model(), repairs(12_000, seed=1), within=timedelta(days=10))
    ends = rows["left"] <= 10
    for column, truth in ("ends_within", ends), ("probability_within", ends & rows["scrapped"]):
        likelier = rows[column] > rows[column].median()
        for half in likelier, ~likelier:
            expected = rows[column].filter(half).mean()
            assert expected == pytest.approx(truth.filter(half).mean(), abs=0.05)
    assert (rows["probability_within"] <= rows["probability"]).all()
    assert (rows["probability_within"] <= rows["ends_within"]).all()


def test_an_outcome_that_needs_more_than_its_deadline_can_come_within_a_time():
    model = fit(export_of(repairs(2000)), 'duration > 10d & F("Scrap")')
    rows = listed(model, repairs(), within="15d").filter(status="running")
    soon = rows["scrapped"] & (rows["took"] > 10) & (rows["left"] <= 15)
    for part in rows["deadline"].is_null(), rows["deadline"].is_not_null():
        expected = rows["probability_within"].filter(part).mean()
        assert expected == pytest.approx(soon.filter(part).mean(), abs=0.07)


def test_a_deadline_that_is_part_of_a_rule_bounds_the_chance_within_a_time():
    export = export_of(repairs(1000))
    paused = fit(export, "duration > 20d", pause='"Open"')
    rows = paused.predict(export, within="7d")
    rows = rows.filter(pl.col("deadline") > CUT + timedelta(days=7))
    assert rows["probability_within"].max() == 0

    either = fit(export, 'duration > 20d | F("Scrap")')
    rows = either.predict(export, within="7d").filter(pl.col("days_left") < 7)
    assert rows.height
    assert (rows["probability_within"] == rows["probability"]).all()


def test_a_closed_case_has_no_time_left_and_no_chance_but_its_outcome():
    export = export_of(repairs(1000))
    rows = fit(export, "duration > 20d").predict(export, every_event=True, within="7d")
    closing = rows.filter(events=3)
    assert closing["remaining_days_high"].max() == 0
    assert closing["ends_within"].min() == 1
    assert (closing["probability_within"] == closing["probability"]).all()


def test_a_deadline_is_explained_by_a_model_without_a_clock():
    export = export_of(repairs(60))
    model = fit(export, "duration > 20d", preset="paper")
    assert model.explain(export_of(repairs(1000)))["effect"].is_finite().all()


def test_a_window_that_is_too_short_is_warned_of():
    model = fit(export_of(repairs(), window=3), "duration > 20d")
    assert any("too short a time" in note for note in model.notes)
    assert "The real error may be far larger" in model.verdict[1]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "take them at face value"),
        ({"expected": 0.01, "actual": 0.05}, "the chances ran low"),
        ({"expected": 0.01, "actual": 0.05, "running": 40}, "take them at face value"),
        ({"running": 8}, "Ranking: not tested, since too few"),
        ({"running": 0, "expected": None, "actual": None}, "too early to judge the chances"),
        ({"running": None, "expected": None, "actual": None}, "no outcome to rank by"),
    ],
)
def test_the_verdict_says_no_more_than_the_lists_show(changes, words):
    boards = {
        "outcome": (Entry("stack", {"auc": 0.9}, None, True),),
        "remaining_days": (Entry(TABLE, {"mae": 3.0, "coverage": 0.874}, None, True),),
    }
    lists = replace(ListQuality(8, 1000, 0.9, 1000, 0.4, 0.42, 0.9), **changes)
    assert words in " ".join(verdict(Assessment("", boards, None, None, None, lists)))


@pytest.mark.parametrize("within", ["soon", "7", "0d", "-3d", "1e9d", "7 years", timedelta(0)])
def test_a_bad_within_is_refused(within):
    with pytest.raises(casecast.InputError, match="such as 7d"):
        scrap_model().predict(export_of(repairs(1000)), within=within)


def test_events_after_the_day_change_no_list():
    model, whole = scrap_model(), repairs(1000)
    assert_frame_equal(
        *(model.predict(it, as_of=CUT, within="3d") for it in (whole, export_of(whole)))
    )


def test_no_past_list_is_calibrated_by_what_came_later():
    cohort = label_log(casecast.read_log(export_of(repairs())), SCRAPPED, closed=CLOSED).cohort
    lists = past_lists(scrap_model().predictor, cohort, int(np.median(cohort.began)))
    day = int(np.median(np.unique(lists.moments.time)))
    is_later = (cohort.decided_at > day) & (cohort.outcome != UNDECIDED)
    flipped = np.where(is_later, 1 - cohort.outcome, cohort.outcome)
    changed = replace(lists, cohort=replace(cohort, outcome=flipped.astype(np.int8)))
    (first, same), (second, other) = (
        calibrate(scrap_model().predictor, it) for it in (lists, changed)
    )
    assert first["outcome"] != second["outcome"]
    until = lists.moments.time <= day
    np.testing.assert_array_equal(*(it.facts["outcome/final"][until] for it in (same, other)))


def test_the_monitor_answers_as_the_batch():
    model, export = scrap_model(), export_of(repairs(1000)).sort("time").tail(300)
    monitor = casecast.Monitor(model, clock="events", within="5d")
    for event in export.iter_rows(named=True):
        monitor.observe([event])
    live = pl.DataFrame(monitor.cases()["cases"]).sort("case")
    batch = model.predict(export, within="5d").sort("case")
    columns = pl.selectors.starts_with("case", "remaining", "probability", "ends_within")
    assert_frame_equal(live.select(columns), batch.select(columns), rel_tol=1e-6)
