"""A dormant case sorts last, raises no alarm and is counted apart: in batch, in words and live."""

from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casecast
from casecast.cli.tables import print_list
from casecast.log.event_log import DAY
from casecast.report.page import write_report
from tests.live.streams import assert_same, in_batches, stream_of
from tests.tickets import tickets


@pytest.fixture(scope="module")
def export():
    return tickets(500, 0, abandoned=0.2, by_channel=True, reply_days=15, reopened=0.05)


@pytest.fixture(scope="module", params=[None, 'F("Close")', 'ends("Close")'])
def model(export, request):
    model = casecast.train(export[0], "duration > 20d", closed=request.param, preset="fast")
    assert model.closing.dormancy.column == "channel"
    return replace(model, predictor=replace(model.predictor, threshold=0))


def test_the_list(model, export, tmp_path):
    log, abandoned = export
    model.save(tmp_path / "model.casecast")
    table = casecast.load(tmp_path / "model.casecast").predict(log)
    dormant = table.filter("dormant")
    assert len(set(dormant["case"]) ^ set(log.case_ids.filter(abandoned))) <= 2
    assert table["dormant"].is_sorted()
    assert "running" in dormant["status"]
    assert not dormant["alarm"].any()
    assert table.filter(dormant=False, status="running")["alarm"].all()
    assert f"never move again: {dormant.height} cases" in model.notes[0]


def test_the_terminal_and_the_report_count_them_apart(model, export, capsys, tmp_path):
    table = model.predict(export[0])
    dormant = table["dormant"].sum()
    print_list(model, table)
    write_report(tmp_path / "report.html", model, export[0], predictions=table)
    page = (tmp_path / "report.html").read_text()
    for text in capsys.readouterr().out, page:
        assert f"of {table.height - dormant} open cases need attention now. {dormant} more" in text
    assert page.index(f"<b>{table.filter('dormant')['case'][0]}</b>") > page.index('id="dormant"')


def test_nothing_after_the_cut_is_used(model, export):
    log = export[0]
    now = int(log.times.max()) - 100 * DAY
    as_of = log.read_options.show_times(log.times[:1] * 0 + now)[0]
    table = model.predict(log, as_of=as_of)
    assert 0 < table["dormant"].sum() < table.height
    assert_frame_equal(table, model.predict(log.until(now), as_of=as_of))


def test_batch_equals_live(model, export):
    log = export[0]
    expected = model.predict(log)
    with casecast.Monitor(model, clock="events") as monitor:
        rows = [row for batch in in_batches(stream_of(log), 500) for row in monitor.observe(batch)]
        assert_same(rows, model.predict(log, every_event=True))
        listed, active = monitor.cases(), expected.filter(dormant=False)
        assert_same(listed["cases"], expected)
        assert [row["dormant"] for row in listed["cases"]] == expected["dormant"].to_list()
        assert {row["case"] for row in monitor.cases(active.height)["cases"]} == set(active["case"])
        assert listed["counts"]["dormant"] == expected["dormant"].sum()
        assert listed["counts"]["running"] == active.filter(status="running").height


def test_a_missed_deadline_raises_no_alarm_until_the_case_moves(model, export):
    log = export[0]
    dormant = model.predict(log).filter("dormant", pl.col("status") == "decided")["case"]
    with casecast.Monitor(model, clock="events") as monitor:
        monitor.load(log)
        raised = {alarm["case"] for alarm in monitor.alarms()["alarms"]}
        assert raised
        assert raised.isdisjoint(dormant)
        monitor.observe([{"case": dormant[0], "activity": "Reply", "time": "2025-01-01T00:00"}])
        case = monitor.case(dormant[0])
        assert (case["dormant"], case["alarms"][0]["cause"]) == (False, "deadline")
