"""The monitor's answers are those of batch scoring, however the events come."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import casecast
from casecast import InputError, Monitor
from tests.live.streams import assert_same, in_batches, stream_of, with_delays, with_repeats

START = datetime(2030, 1, 7, 9)


def event(case, activity, day, **more):
    return {"case": case, "activity": activity, "time": START + timedelta(days=day), **more}


def observe_all(monitor, events, largest=60):
    return [row for batch in in_batches(events, largest) for row in monitor.observe(batch)]


def listed(monitor):
    return [row["case"] for row in monitor.cases()["cases"]]


def alarms(monitor):
    return [(alarm["case"], alarm["cause"]) for alarm in monitor.alarms()["alarms"]]


def changed(model, **changes):
    return replace(model, predictor=replace(model.predictor, **changes))


@pytest.fixture
def calm(model):
    """A monitor whose only alarms are missed deadlines."""
    with Monitor(changed(model, threshold=None), clock="events") as monitor:
        yield monitor


@pytest.mark.parametrize("smoothing", [0, 0.5])
def test_each_answer_is_the_batch_answer_also_with_repeats(watchful, log, events, smoothing):
    model = changed(watchful, alarms=replace(watchful.predictor.alarms, smoothing=smoothing))
    with Monitor(model, clock="events") as monitor:
        sent = with_repeats(events, 0.05)
        rows = observe_all(monitor, sent)
        assert [row["case"] for row in rows] == [it["case"] for it in sent]
        assert_same(rows, model.predict(log, every_event=True))
        assert monitor.counts["events"] == len(events) < len(sent)
        assert_same(monitor.cases()["cases"], model.predict(log))
        assert listed(monitor) == model.predict(log)["case"].to_list()


def test_late_events_are_put_in_their_place(monitor, watchful, log):
    observe_all(monitor, with_delays(log, 0.2))
    assert_same(monitor.cases()["cases"], watchful.predict(log))
    name = log.case_ids[0]
    expected = watchful.predict(log, every_event=True).filter(case=name)
    assert_same(monitor.case(name)["timeline"], expected)


def test_a_sequence_column_orders_events_of_one_time(model):
    model = replace(model, read_options=replace(model.read_options, sequence="seq"))
    names = {1: "Register claim", 2: "Check policy", 3: "Assign handler", 10: "Assess claim"}
    with Monitor(model, clock="events") as monitor:
        rows = observe_all(monitor, [event("a", names[at], 0, seq=at) for at in (1, 3, 2, 10)], 1)
        assert [row["events"] for row in rows] == [1, 2, 2, 4]
        assert [step["activity"] for step in monitor.case("a")["timeline"]] == [*names.values()]


def test_threads_may_share_it(monitor, watchful, log):
    parts = [stream_of(log.cases(np.arange(log.case_count) % 3 == part)) for part in range(3)]
    with ThreadPoolExecutor(3) as pool:
        rows = [row for rows in pool.map(observe_all, [monitor] * 3, parts) for row in rows]
    assert_same(rows, watchful.predict(log, every_event=True))


def test_a_case_has_the_reasons_of_batch_scoring(monitor, watchful, log, events):
    monitor.observe(events)
    name = listed(monitor)[0]
    expected = watchful.explain(log).filter(case=name)
    assert [it["reason"] for it in monitor.case(name)["reasons"]] == expected["reason"].to_list()


def test_pages_search_and_filter_follow_the_whole_list(monitor, events):
    monitor.observe(events)
    whole = monitor.cases()["cases"]
    pages = [row for at in range(0, len(whole), 4) for row in monitor.cases(4, at)["cases"]]
    assert [row["case"] for row in pages] == [row["case"] for row in whole]
    at_risk = monitor.cases(at_risk=True)
    assert 0 < at_risk["total"] == sum(row["alarm"] for row in whole) < len(whole)
    found = monitor.cases(search=whole[3]["case"][1:].lower())["cases"]
    assert [row["case"] for row in found] == [whole[3]["case"]]


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"time": "soon"}, "time"),
        ({"case": None}, "case"),
        ({"case": "NULL"}, "case"),
        ({"case": "nan"}, "case"),
        ({"@occurrence": 0}, "@occurrence"),
        ({"amount": "much"}, "amount"),
        ({"amount": [1]}, "amount"),
        ({"event_id": {}}, "event_id"),
        ({"case": "x" * 1001}, "case"),
    ],
)
def test_a_bad_event_is_named_and_nothing_of_its_batch_is_taken(monitor, fault, named):
    batch = [event("a", "Register claim", 0), event("b", "Register claim", 0) | fault]
    with pytest.raises(InputError, match=rf'[Ee]vent 2\b.*"{named}"|"{named}".*[Ee]vent 2\b'):
        monitor.observe(batch)
    assert monitor.counts["events"] == monitor.counts["open"] == 0


def test_a_column_that_never_comes_is_pointed_out(monitor, events, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("casecast"), "handlers", [caplog.handler])
    monitor.observe([it | {"amount": None, "amuont": 1} for it in events])
    assert 'a value for "amount", which' in caplog.text


def test_values_may_be_those_of_numpy_pandas_or_a_database(monitor):
    plain = event("a", "Register claim", 0, amount=2.5, cost=3)
    typed = {"time": np.datetime64(START, "ns"), "amount": Decimal("2.5"), "cost": np.int8(3)}
    missing = {"channel": pd.NA, "claim_type": pd.NaT, "policy_months": np.nan}
    first, second = (
        monitor.observe([plain]),
        monitor.observe([plain | typed | missing | {"case": 7}]),
    )
    assert second == [first[0] | {"case": "7"}]


def test_ticks_go_round_a_list_that_is_never_up_to_date(calm):
    calm.observe([event(number, "Register claim", 0) for number in range(100)])
    first_band = calm.counts["by_risk"].index(100)
    for day in (29.1, 29.2, 29.3, 29.4):  # So near the deadline, the risk is another.
        calm.observe([event("other", "Send reminder", day)])
        assert calm.tick()
    assert calm.counts["by_risk"][first_band] <= 1


def test_a_closed_case_leaves_and_only_a_later_event_reopens_it(calm):
    first = event("a", "Register claim", 0, event_id=1)
    calm.observe([first, event("a", "Assign handler", 2), event("b", "Register claim", 40)])
    closed = calm.close("a")
    assert (closed["status"], closed["probability"], listed(calm)) == ("decided", 0, ["b"])
    calm.observe([first, event("a", "Check policy", 1)])
    assert listed(calm) == ["b"]
    assert (calm.case("a")["status"], calm.case("a")["events"]) == ("decided", 3)
    assert calm.observe([event("a", "Request documents", 3)])[0]["events"] == 4
    assert set(listed(calm)) == {"a", "b"}
    with pytest.raises(InputError, match='"c"'):
        calm.close("c")


def test_an_inferred_ending_takes_a_case_off_the_list_but_decides_nothing(monitor, watchful, log):
    last = watchful.predict(log, every_event=True).group_by("case", maintain_order=True).last()
    ended = last.filter(status="running").join(watchful.predict(log), "case", "anti")["case"][0]
    monitor.observe(stream_of(log))
    assert ended not in listed(monitor)
    assert (monitor.case(ended)["open"], monitor.case(ended)["status"]) == (False, "running")


def test_a_case_at_risk_raises_one_alarm_at_its_first_such_event(monitor, watchful, log, events):
    observe_all(monitor, events + events[:50])
    raised = pl.DataFrame(monitor.alarms()["alarms"])
    assert raised["case"].is_unique().all()
    first = watchful.predict(log, every_event=True).filter("alarm").group_by("case").first()
    both = first.join(raised, "case")
    assert 0 < both.height == first.height < log.case_count
    assert both["time"].equals(both["time_right"])
    page = monitor.alarms(cursor=2, limit=3)
    assert ([alarm["id"] for alarm in page["alarms"]], page["cursor"]) == ([3, 4, 5], 5)


def test_a_deadline_fires_without_an_event_of_its_case(calm):
    calm.observe([event("a", "Register claim", 0), event("b", "Register claim", 30)])
    assert alarms(calm) == []
    calm.observe([event("b", "Check policy", 30.001)])
    while calm.tick():
        pass
    assert calm.counts["alarms"] == 1
    assert alarms(calm) == [("a", "deadline")]
    assert calm.case("a")["probability"] == 1


def test_a_deadline_fires_between_two_events_but_a_deciding_event_is_no_alarm(calm):
    late = [event("late", "Register claim", 0), event("late", "Check policy", 31)]
    rejected = [event("rejected", "Register claim", 0), event("rejected", "Reject claim", 2)]
    calm.observe([*late, *rejected, event("rejected", "Send reminder", 31)])
    assert alarms(calm) == [("late", "deadline")]


@pytest.mark.parametrize("outcome", [None, 'returns(resource) & F("Reject claim")'])
def test_a_closing_rule_with_any_outcome_or_none(claims, log, events, outcome):
    closed = 'F("Reject claim") | F("Pay claim")'
    model = casecast.train(claims.head(1500), outcome, closed=closed, preset="fast")
    with Monitor(model, clock="events") as monitor:
        assert_same(observe_all(monitor, events, 200), model.predict(log, every_event=True))
        assert_same(monitor.cases()["cases"], model.predict(log))
        assert monitor.case(listed(monitor)[0])["open"]
