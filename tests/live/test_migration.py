"""A state of format 1 opens whole.

`mixed_state` was written by that release: it has an export's events, events with and without ids,
identical ones, a case closed by hand, and the ids "NULL" and "1001.0". `expected.json` is what
that release listed.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import casecast
from casecast import InputError, Monitor
from tests.live.streams import stream_of

STORED = Path(__file__).parents[1] / "stored" / "1"
EXPECTED = json.loads((STORED / "mixed_state" / "expected.json").read_text())
RENAMED = {"NULL": "no id (NULL)", "1001.0": "1001"}


@pytest.fixture(scope="module")
def model():
    return casecast.load(STORED / "model.casecast")


@pytest.fixture
def state(tmp_path):
    return shutil.copytree(STORED / "mixed_state", tmp_path / "state")


def renamed(row):
    return row | {"case": RENAMED.get(row["case"], row["case"])}


def run(state, script):
    with closing(sqlite3.connect(state / "monitor.sqlite")) as database:
        database.executescript(script)
        return list(database.iterdump()), database.execute("PRAGMA user_version").fetchone()


def test_its_cases_closes_and_alarms_are_kept(model, state):
    for _ in "migrating", "migrated":
        with Monitor(model, state, "events") as monitor:
            listed = {row["case"]: row for row in monitor.cases()["cases"]}
            assert len(listed) == len(EXPECTED["cases"])
            for row in map(renamed, EXPECTED["cases"]):
                assert {key: listed[row["case"]][key] for key in row} == pytest.approx(
                    row, abs=1e-4
                )
            alarms = [it | {"time": it["time"].isoformat()} for it in monitor.alarms()["alarms"]]
            assert alarms == [renamed(it) | {"rule": model.outcome} for it in EXPECTED["alarms"]]
            assert monitor.case("closed")["status"] == "decided"
            assert monitor.counts["events"] == EXPECTED["events"]


def test_its_events_are_known_when_they_come_again(model, state):
    export = model.read(STORED / "events.csv")
    export = export.cases(np.arange(export.case_count) < 3)
    checked = {"case": "with ids", "activity": "Check policy", "time": "2025-06-03T09:00:00"}
    closed = {"case": "closed", "activity": "Register claim", "time": "2025-06-02T11:00:00"}
    with Monitor(model, state, "events") as monitor:
        monitor.observe([it | {"event_id": at} for at, it in enumerate(stream_of(export))])
        monitor.observe([checked | {"event_id": "b"}, closed])
        assert (monitor.load(export), monitor.counts["events"]) == (0, EXPECTED["events"])
        with pytest.raises(InputError, match="different event"):
            monitor.observe([checked | {"event_id": 1}])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("ALTER TABLE closes ADD note", "closes.note is unknown"),
        ("UPDATE events SET record = '{' WHERE name = 'NULL'", "state"),  # fails half way
    ],
)
def test_a_migration_that_fails_changes_nothing(model, state, damage, message):
    before = run(state, damage)
    with pytest.raises(InputError, match=message):
        Monitor(model, state, "events")
    assert run(state, "") == before
