"""What time it is for the monitor, and which dates it refuses."""

import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from typer.testing import CliRunner

from casecast import InputError, Monitor
from casecast.cli import app
from casecast.log.records import read_records
from tests.live.streams import stream_of

TODAY = datetime.now(UTC).replace(tzinfo=None)


def opened(case, time):
    return {"case": case, "activity": "Register claim", "time": time}


def years(count):
    return TODAY + timedelta(days=365 * count)


@pytest.fixture
def server_in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("log_has_zone", [False, True])
@pytest.mark.parametrize("sent_in", [None, UTC])
def test_on_the_wall_clock_cases_are_listed_as_of_now(
    model, server_in_tokyo, log_has_zone, sent_in
):
    zone = "America/Phoenix"
    reading = replace(model.read_options, time_zone=zone if log_has_zone else None)
    model = replace(model, read_options=reading, predictor=replace(model.predictor, threshold=None))
    now = datetime.now(sent_in) if sent_in else datetime.now(ZoneInfo(zone)).replace(tzinfo=None)
    ages = {"old": 31, "recent": 10, "early": -1}
    with Monitor(model, time_zone=None if log_has_zone else zone) as monitor:
        rows = monitor.observe([opened(case, now - timedelta(days)) for case, days in ages.items()])
        assert [row["days_left"] for row in rows] == [30, 30, 30]
        left = {row["case"]: row["days_left"] for row in monitor.cases()["cases"]}
        assert left == {"old": None, "recent": pytest.approx(20, abs=0.01), "early": 30}
        assert [(it["case"], it["cause"]) for it in monitor.alarms()["alarms"]] == [
            ("old", "deadline")
        ]


def test_on_the_wall_clock_a_deadline_fires_before_the_score_is_old(model, monkeypatch):
    model = replace(model, predictor=replace(model.predictor, threshold=None))
    began = datetime.now(UTC) - timedelta(days=30, seconds=-20)
    with Monitor(model, time_zone="UTC") as monitor:
        monitor.observe([opened("a", began)])
        assert monitor.alarms()["alarms"] == []
        later = time.time_ns() + 21 * 10**9
        monkeypatch.setattr(time, "time_ns", lambda: later)
        assert [alarm["cause"] for alarm in monitor.alarms()["alarms"]] == ["deadline"]


def test_a_deadline_in_times_without_a_zone_needs_one_on_the_wall_clock(
    model, model_file, tmp_path
):
    def serve(*options):
        arguments = ["serve", str(model_file), "--state", str(tmp_path / "state"), "--port", "0"]
        CliRunner().invoke(app, [*arguments, *options], catch_exceptions=False)

    with pytest.raises(InputError, match="--time-zone"):
        serve()
    with pytest.raises(InputError, match="Europe/Berlin"):
        serve("--time-zone", "Europe/Berlim")
    assert not (tmp_path / "state").exists()
    with pytest.raises(InputError, match="Leave --time-zone out"):
        Monitor(
            replace(model, read_options=replace(model.read_options, utc_offset=0)),
            time_zone="Asia/Tokyo",
        )


def test_a_model_without_a_deadline_takes_the_machines_zone(fast_model, server_in_tokyo):
    with Monitor(fast_model) as monitor:
        assert abs(monitor.now - datetime.now()) < timedelta(minutes=5)


@pytest.mark.parametrize(
    ("clock", "usual", "wrong"),
    [("wall", 0, 27), ("wall", 0, 0.1), ("events", -1, 27), ("events", 0, 1)],
)
def test_an_event_far_ahead_is_refused_and_changes_no_case(model, clock, usual, wrong):
    with Monitor(model, clock=clock, time_zone="UTC") as monitor:
        batch = [opened("a", years(usual)), opened("typo", years(wrong))]
        message = f'Event 2: "time" of the case "typo" is on {years(wrong).date()}'
        with pytest.raises(InputError, match=message):
            monitor.observe(batch)
        monitor.observe(batch[:1])
        with pytest.raises(InputError, match="Event 1"):
            monitor.observe(batch[1:])
        assert [(it["case"], it["status"]) for it in monitor.cases()["cases"]] == [("a", "running")]


def test_neither_a_first_event_nor_an_export_or_its_replay_can_jump_ahead(monitor):
    log = read_records(
        [opened("a", years(-1)), opened("typo", years(27))], monitor.model.read_options
    )[0]
    for send in monitor.load, lambda it: monitor.observe(stream_of(it)):
        with pytest.raises(InputError, match='"typo"'):
            send(log)
    with pytest.raises(InputError, match='"typo"'):
        monitor.observe([opened("typo", years(27))])
    assert monitor.now is None


def test_a_jump_between_past_years_is_refused_unless_it_lands_in_those_of_the_training_log(monitor):
    began = datetime.fromisoformat(monitor.model.history.first_time)
    monitor.observe([opened("early", began - timedelta(7 * 365))])
    with pytest.raises(InputError, match="far ahead"):
        monitor.observe([opened("typo", began - timedelta(365))])
    monitor.observe([opened("a", began)])
    assert monitor.now == began


def test_one_first_event_in_a_year_to_come_is_refused_but_a_batch_of_them_is_not(monitor):
    with pytest.raises(InputError, match="far ahead"):
        monitor.observe([opened("typo", years(8))])
    monitor.observe([opened(case, years(8)) for case in "abc"])
    assert monitor.now == years(8)


@pytest.mark.parametrize("clock", ["wall", "events"])
@pytest.mark.parametrize("wrong", ["1970-01-01", "2005-03-04"])
@pytest.mark.parametrize("column", ["time", "began"])
def test_a_time_far_back_is_refused_and_makes_no_case_late(model, clock, wrong, column):
    model = replace(model, read_options=replace(model.read_options, start_time=("began",)))
    with Monitor(model, clock=clock, time_zone="UTC") as monitor:
        for _ in "as the first event", "as a later one":
            with pytest.raises(
                InputError, match=f'Event 1: "{column}" of the case "a" is on {wrong}'
            ):
                monitor.observe([opened("a", TODAY) | {column: wrong}])
            monitor.observe([opened("a", TODAY)])
        assert [(it["events"], it["status"]) for it in monitor.cases()["cases"]] == [(1, "running")]


def test_honest_gaps_pass(monitor):
    log = read_records(
        [opened(at, years(at)) for at in (-30, -20, -9)], monitor.model.read_options
    )[0]
    for event in [*stream_of(log), *(opened(at, years(at)) for at in (-5, -1, 0, 0.5))]:
        monitor.observe([event])
    assert monitor.now == years(0.5)
