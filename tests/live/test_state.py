"""What is kept across restarts."""

import logging
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from casecast import InputError, Monitor
from casecast.cohort.endings import Endings
from casecast.cohort.silences import Silences
from casecast.log.event_log import DAY
from casecast.log.records import read_records
from tests.live.processes import COMMAND, kill_under_load, serving
from tests.live.streams import assert_same, stream_of

EVENT = {"case": "a", "activity": "Register claim", "time": "2030-01-07T09:00:00"}


def test_a_restart_goes_on_where_it_stopped(watchful, log, events, tmp_path):
    with Monitor(watchful, tmp_path, "events") as monitor:
        rows = monitor.observe(events[:400])
        alarms = monitor.alarms()
    with Monitor(watchful, tmp_path, "events") as monitor:
        assert monitor.alarms() == alarms
        rows += monitor.observe(events[390:])
        assert_same(rows, watchful.predict(log, every_event=True))
        monitor.close(closed := monitor.cases()["cases"][0]["case"])
    with Monitor(watchful, tmp_path, "events") as monitor:
        expected = watchful.predict(log)
        assert_same(monitor.cases()["cases"], expected.filter(expected["case"] != closed))
        raised = [alarm["case"] for alarm in monitor.alarms()["alarms"]]
        assert len(set(raised)) == len(raised) > len(alarms["alarms"]) > 0


def test_a_new_model_reads_the_events_again(watchful, fast_model, log, events, tmp_path):
    never_ends = replace(fast_model.closing, endings=Endings(Silences()))
    successor = replace(fast_model, closing=never_ends)
    with Monitor(watchful, tmp_path, "events") as monitor:
        monitor.observe(events)
        assert monitor.cases()["total"] < log.case_count
    with Monitor(successor, tmp_path, "events") as monitor:
        assert_same(monitor.cases()["cases"], successor.predict(log))

    other = replace(
        successor, read_options=replace(successor.read_options, case=("case", "channel"))
    )
    with pytest.raises(InputError, match="new --state"):
        Monitor(other, tmp_path, "events")
    with Monitor(watchful, tmp_path, "events") as monitor:
        assert_same(monitor.cases()["cases"], watchful.predict(log))


def test_it_starts_from_an_export_and_takes_only_the_news_of_another(monitor, watchful, log):
    earlier = log.until(int(log.times.mean()))
    assert monitor.load(earlier) == len(earlier)
    expected = watchful.predict(earlier)
    assert_same(monitor.cases()["cases"], expected)
    raised = {alarm["case"] for alarm in monitor.alarms()["alarms"] if alarm["cause"] == "risk"}
    assert raised == set(expected.filter("alarm")["case"])
    assert monitor.load(log) == len(log) - len(earlier)
    assert monitor.load(log) == 0
    assert_same(monitor.cases()["cases"], watchful.predict(log))


def test_an_export_fills_in_what_the_state_lacks_wherever_that_is(monitor, watchful):
    def event(case, activity, time):
        return {"case": case, "activity": activity, "time": f"2030-01-07T{time}"}

    export = [
        event("same time", "Register claim", "09:00:00"),
        *[event("same time", "Send reminder", "10:00:00")] * 2,
        event("no history", "Register claim", "09:00:00"),
        event("no history", "Check policy", "10:00:00"),
        event("closed", "Register claim", "09:00:00"),
        event("closed", "Check policy", "10:00:00"),
    ]
    export = read_records(export, watchful.read_options)[0]
    monitor.load(export.filter(np.arange(len(export)) < 2))
    monitor.observe([event(case, "Check policy", "10:00:41") for case in ("no history", "closed")])
    monitor.close("closed")
    assert (monitor.load(export), monitor.load(export)) == (3, 0)
    listed = {row["case"]: row["events"] for row in monitor.cases()["cases"]}
    assert listed == {"same time": 3, "no history": 2}
    assert (monitor.case("closed")["status"], monitor.case("closed")["events"]) == ("decided", 2)


def test_cases_that_ended_on_the_wall_clock_are_open_on_the_events(watchful, log, tmp_path):
    fading = replace(watchful.closing, endings=Endings(Silences(otherwise=100 * DAY)))
    model = replace(watchful, closing=fading)
    with Monitor(model, tmp_path, "wall", time_zone="UTC") as monitor:
        monitor.load(log)
        assert monitor.cases()["total"] == 0
    with Monitor(model, tmp_path, "events") as monitor:
        assert_same(monitor.cases()["cases"], model.predict(log))


def test_a_case_has_one_alarm_for_each_rule(watchful, fast_model, tmp_path):
    def raised_under(model):
        eager = replace(model, predictor=replace(model.predictor, threshold=0))
        with Monitor(eager, tmp_path, "events") as monitor:
            monitor.observe([EVENT])
            assert monitor.case("a")["alarms"] == monitor.alarms()["alarms"]
            return [(it["id"], it["case"], it["rule"]) for it in monitor.alarms()["alarms"]]

    first = (1, "a", watchful.outcome)
    assert raised_under(watchful) == raised_under(watchful) == [first]
    assert (
        raised_under(fast_model) == raised_under(watchful) == [first, (2, "a", fast_model.outcome)]
    )


def test_a_stored_value_that_a_new_model_cannot_read_is_missing(
    watchful, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(logging.getLogger("casecast"), "handlers", [caplog.handler])
    attributes = watchful.read_options.attributes | {"quote": "number", "due": "time"}
    successor = replace(
        watchful, read_options=replace(watchful.read_options, attributes=attributes)
    )
    with Monitor(watchful, tmp_path, "events") as monitor:
        monitor.observe(
            [EVENT | {"quote": "tbd", "due": "soon"}, EVENT | {"case": "b", "quote": 5}]
        )
    with Monitor(successor, tmp_path, "events") as monitor:
        assert monitor.counts["open"] == 2
        assert [monitor.case(it)["timeline"][0].get("attributes") for it in "ab"] == [
            None,
            {"quote": 5},
        ]
        with pytest.raises(InputError, match="not a number"):
            monitor.observe([EVENT | {"case": "c", "quote": "tbd"}])
    assert '"quote" is "tbd", not a number: read as missing.' in caplog.text


def test_a_repeat_is_known_under_a_model_that_reads_times_otherwise(watchful, tmp_path):
    zoned = replace(watchful, read_options=replace(watchful.read_options, time_zone="Asia/Tokyo"))
    sent = [EVENT, EVENT | {"case": "closed"}]
    with Monitor(watchful, tmp_path, "events") as monitor:
        monitor.observe(sent)
        monitor.close("closed")
    with Monitor(zoned, tmp_path, "events") as monitor:
        monitor.observe(sent)
        assert (monitor.counts["events"], monitor.counts["open"]) == (2, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_the_state_is_private_in_a_folder_that_others_can_read(watchful, tmp_path):
    def modes():
        return {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}

    private = {"monitor.sqlite": 0o600, "monitor.sqlite-wal": 0o600}
    tmp_path.chmod(0o755)
    with Monitor(watchful, tmp_path, "events") as monitor:
        monitor.observe([EVENT])
        assert modes() == private
        as_after_a_crash = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for file, content in as_after_a_crash.items():
        file.write_bytes(content)
        file.chmod(0o644)
    with Monitor(watchful, tmp_path, "events") as monitor:
        assert (modes(), monitor.counts["events"]) == (private, 1)
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_health_and_writes_fail_when_the_state_has_been_removed(watchful, tmp_path, serve):
    with Monitor(watchful, tmp_path, "events") as monitor:
        client = serve(monitor)
        assert client.get("/health").status_code == 200
        (tmp_path / "monitor.sqlite").unlink()
        assert client.get("/health").status_code == 503
        assert client.post("/events", json=[EVENT]).status_code == 507


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 3", r"version 3.*Upgrade"),
        ("PRAGMA application_id = 7", "another program"),
        ("ALTER TABLE alarms ADD note", "alarms.note is unknown"),
        ("ALTER TABLE alarms DROP cause", "alarms.cause is missing"),
    ],
)
def test_a_newer_foreign_or_altered_state_is_refused_untouched(watchful, tmp_path, change, message):
    Monitor(watchful, tmp_path, "events").stop()
    file = tmp_path / "monitor.sqlite"
    with closing(sqlite3.connect(file)) as database:
        database.execute(change)
    before = file.read_bytes()
    with pytest.raises(InputError, match=message):
        Monitor(watchful, tmp_path, "events")
    assert file.read_bytes() == before


def test_a_file_that_is_no_state_is_refused(watchful, tmp_path):
    (tmp_path / "monitor.sqlite").write_text("case,activity,time\n" * 100)
    for state in (tmp_path, tmp_path / "monitor.sqlite"):
        with pytest.raises(InputError, match="Cannot open the state"):
            Monitor(watchful, state, "events")


def test_a_damaged_state_is_refused(watchful, events, tmp_path):
    with Monitor(watchful, tmp_path, "events") as monitor:
        monitor.observe(events)
    whole = (file := tmp_path / "monitor.sqlite").read_bytes()
    file.write_bytes(whole[:40_000].ljust(len(whole), b"?"))
    with pytest.raises(InputError, match=r"Cannot open the state.*malformed"):
        Monitor(watchful, tmp_path, "events")


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_second_process_is_refused_and_a_full_disk_acknowledges_nothing(
    watchful, model_file, log, events, tmp_path
):
    import resource

    with serving(model_file, tmp_path, "--clock", "events") as (process, client):
        with pytest.raises(InputError, match="in use"):
            Monitor(watchful, tmp_path, "events")

        rows = client.post("/events", json=events[:100]).json()
        usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, usual[1]))
        assert client.get("/health").status_code == 503
        assert client.post("/events", json=events[100:]).status_code == 507
        assert client.post(f"/cases/{rows[-1]['case']}/close").status_code == 507
        assert client.get("/cases").json()["counts"]["events"] == 100

        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)
        assert client.get("/health").status_code == 200
        rows += client.post("/events", json=events[100:]).json()
        assert_same(rows, watchful.predict(log, every_event=True))
    with Monitor(watchful, tmp_path, "events") as monitor:
        assert_same(monitor.cases()["cases"], watchful.predict(log))


def test_sigkill_loses_no_acknowledged_event_and_repeats_no_alarm(
    watchful, model_file, claims, tmp_path
):
    events = stream_of(watchful.read(claims))
    acknowledged, alarms = kill_under_load(model_file, tmp_path, events, kills=2)
    assert acknowledged > 0 and alarms > 0


def test_another_address_needs_a_token(model_file, tmp_path, monkeypatch):
    monkeypatch.setenv("CASECAST_TOKEN", " ")
    command = [*COMMAND, "serve", model_file, "--state", tmp_path / "state", "--host", "0.0.0.0"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2 and "CASECAST_TOKEN" in result.stderr
    assert not (tmp_path / "state").exists()
