"""An identical event counts once, and a log's identical rows each count."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import polars as pl
import pytest

from casecast import InputError, Monitor
from casecast.live.scorer import Scorer
from casecast.log.records import read_records
from tests.live.streams import assert_same, in_batches, stream_of

FIRST = {"case": "a", "activity": "Register claim", "time": "2030-01-07T09:00:00", "amount": 900}
REMINDER = {"case": "a", "activity": "Send reminder", "time": "2030-01-08T09:00:00"}


def counts(monitor, *events):
    return [row["events"] for row in monitor.observe(events)]


def test_a_request_without_ids_may_be_retried(monitor):
    rows = monitor.observe([FIRST, REMINDER])
    respelt = {"CASE": "a ", "time": "2030-01-07 09:00", "activity": "Register claim"}
    assert monitor.observe([respelt | {"amount": "900.0", "channel": None}, REMINDER]) == rows
    assert counts(monitor, REMINDER | {"case": "b"}, REMINDER | {"case": "b"}) == [1, 1]
    assert monitor.counts["events"] == 3


@pytest.mark.parametrize("other", [{"amount": 901}, {"amount": None}, {"unread key": 1}])
def test_an_event_that_differs_in_any_value_counts(monitor, other):
    assert counts(monitor, FIRST) + counts(monitor, FIRST | other, FIRST) == [1, 2, 1]


@pytest.mark.parametrize("size", [1, 9])
def test_identical_events_with_different_ids_are_different_events(monitor, size):
    sent = [FIRST | {"event_id": id} for id in (None, 1, 2, "1", None, 2)]
    batches = (sent[at : at + size] for at in range(0, len(sent), size))
    assert [it for batch in batches for it in counts(monitor, *batch)] == [1, 1, 2, 1, 1, 2]
    assert counts(monitor, FIRST | {"event_id": 1}, FIRST | {"event_id": 1, "case": "b"}) == [1, 1]
    assert monitor.counts["events"] == 3


@pytest.mark.parametrize("id", ["", "NULL", "nan"])
def test_a_missing_event_id_is_no_id(monitor, id):
    assert counts(monitor, *(it | {"event_id": id} for it in (FIRST, REMINDER, FIRST))) == [1, 2, 1]


@pytest.mark.parametrize("other", [REMINDER, FIRST | {"amount": 901}])
def test_a_different_event_under_a_used_id_is_a_conflict(client, monitor, other):
    batch = [FIRST | {"event_id": 7}, other | {"event_id": 7}]
    assert client.post("/events", json=batch).status_code == 409
    assert client.post("/events", json=batch[:1]).status_code == 200
    response = client.post("/events", json=[FIRST | {"case": "b"}, batch[1]])
    assert (response.status_code, monitor.counts["events"]) == (409, 1)
    assert response.json()["detail"].startswith('Event 2: "event_id" "7"')


def test_an_event_id_column_of_the_log_need_not_be_unique(model):
    reading = replace(
        model.read_options, attributes=model.read_options.attributes | {"event_id": "number"}
    )
    with Monitor(replace(model, read_options=reading), clock="events") as monitor:
        sent = [it | {"event_id": 7} for it in (FIRST, REMINDER, REMINDER)]
        assert counts(monitor, *sent) == [1, 2, 2]


def test_an_event_of_the_export_counts_once_when_it_comes_live(monitor):
    monitor.load(export_of(monitor))
    assert counts(monitor, REMINDER, FIRST) == [2, 1]
    assert counts(monitor, *(REMINDER | {"event_id": id} for id in "xyx")) == [2, 3, 2]
    assert monitor.counts["events"] == 3
    assert counts(monitor, REMINDER | {"event_id": "z"}, REMINDER | {"channel": "Phone"}) == [4, 5]
    with pytest.raises(InputError, match="different event"):
        monitor.observe([FIRST | {"event_id": "y"}])


def export_of(monitor):
    """With a column that the live events lack, as one from a table of cases."""
    rows = [it | {"channel": "Web"} for it in (FIRST, REMINDER, REMINDER)]
    return read_records(rows, monitor.model.read_options)[0]


@pytest.mark.parametrize("starts_from_export", [False, True])
def test_a_logs_identical_rows_each_count_once(monitor, watchful, claims, starts_from_export):
    rows = claims.head(120).with_row_index()
    log = watchful.read(pl.concat([rows, rows[::4], rows[::8]]).sort("index").drop("index"))
    if starts_from_export:
        monitor.load(log.until(int(log.times.mean())))
    for _ in range(2):
        answers = [row for it in in_batches(stream_of(log), 40) for row in monitor.observe(it)]
        assert_same(answers, watchful.predict(log, every_event=True))
    assert (monitor.load(log), monitor.counts["events"]) == (0, 165)


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/events", [FIRST]),
        ("POST", "/events", [FIRST | {"time": "2030-01-07T10:00:00"}]),
        ("GET", "/cases/a", None),
    ],
    ids=["repeat", "late event", "timeline"],
)
def test_reading_a_case_again_holds_up_only_that_case(client, monkeypatch, method, path, body):
    client.post("/events", json=[FIRST, REMINDER])
    follow, begun, may_end = Scorer.follow, threading.Event(), threading.Event()

    def slow_for_a_whole_case(scorer, log, state):
        if len(log) > 1 and not begun.is_set():
            begun.set()
            assert may_end.wait(20)
        return follow(scorer, log, state)

    monkeypatch.setattr(Scorer, "follow", slow_for_a_whole_case)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(client.request, method, path, json=body)
        assert begun.wait(20)
        later = pool.submit(client.post, "/events", json=[REMINDER | {"time": "2030-01-09"}])
        assert client.post("/events", json=[FIRST | {"case": "b"}]).status_code == 200
        assert client.get("/cases").json()["total"] == 2
        assert not slow.done()
        may_end.set()
        assert slow.result().status_code == later.result().status_code == 200
    (listed,) = client.get("/cases?search=a").json()["cases"]
    assert listed["events"] == len(client.get("/cases/a").json()["timeline"])
