"""A target that no other code has heard of reaches every list."""

import os
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import schemathesis
from playwright.sync_api import expect

import casecast
from casecast.cli.tables import print_list
from casecast.cohort.labelling import label_log
from casecast.evaluation.assessment import Entry
from casecast.learners.metalearner import Metalearner
from casecast.model import examples
from casecast.model.fit import Plan, make_tracker
from casecast.model.presets import PRESETS
from casecast.report import wording
from casecast.report.table_file import write_table
from casecast.storage.parts import from_data, to_data
from casecast.targets.outcome import Outcome
from casecast.targets.target import Labels
from tests.live.conftest import serve  # noqa: F401
from tests.live.streams import assert_same, stream_of


class Effort:
    """A number with a range, a text and a flag."""

    name, title = "effort", "Hours of work"

    def predict(self, readings):
        return {"final": readings["events"] + 0.5}

    def settle(self, forecast):
        return {}

    def columns(self, answers, facts):
        hours = answers["final"]
        desk = np.array([f"desk <{it}>" for it in facts["events"]], object)
        ends = {"effort_low": hours - 0.5, "effort_high": hours + 1}
        return {"effort": hours, **ends, "next_desk": desk, "is_long": hours > 3}


@pytest.fixture(scope="module")
def extended(fast_model):
    targets = fast_model.predictor.targets | {"effort": Effort()}
    return replace(fast_model, predictor=replace(fast_model.predictor, targets=targets))


def test_in_files_report_and_terminal(extended, claims, tmp_path, page, capsys, monkeypatch):
    table = extended.predict(claims)
    events = table["events"][0]
    for name, read in (("list.csv", pl.read_csv), ("list.xlsx", pl.read_excel)):
        write_table(table, tmp_path / name)
        written = read(tmp_path / name).select("effort", "next_desk", "is_long")
        assert written.row(0) == (events + 0.5, f"desk <{events}>", events >= 3)

    casecast.write_report(tmp_path / "report.html", extended, claims)
    page.goto((tmp_path / "report.html").as_uri())
    outlook = page.locator("td.outlook").first
    expect(outlook).to_contain_text(f"Hours of work: {events}.5 ({events}.0 to {events + 1}.5)")
    expect(outlook).to_contain_text(f"Next desk: desk <{events}>")

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setitem(os.environ, "COLUMNS", "200")
    print_list(extended, table)
    shown = capsys.readouterr().out
    assert all(it in shown for it in ("hours of work", f"{events}.5", f"desk <{events}>"))


def test_in_the_service(extended, claims, tmp_path, serve, page):  # noqa: F811
    whole = extended.read(claims)
    log = whole.cases(np.arange(whole.case_count) >= whole.case_count - 40)
    with casecast.Monitor(extended, tmp_path, clock="events") as monitor:
        assert_same(monitor.observe(stream_of(log)), extended.predict(log, every_event=True))
    with casecast.Monitor(extended, tmp_path, clock="events") as monitor:
        client = serve(monitor)
        answer = client.get("/cases")
        assert_same(rows := answer.json()["cases"], extended.predict(log))
        schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
        schema["/cases"]["GET"].validate_response(answer)

        page.goto(f"{client.base_url}#{rows[0]['case']}")
        events = rows[0]["events"]
        expect(page.locator(".facts")).to_contain_text(f"Hours of work{events}.5", timeout=30_000)
        expect(page.locator("#cases tbody tr").first).to_contain_text(f"desk <{events}>")
        page.close()


def test_labels_may_be_booleans(claims, monkeypatch):
    class Flag(Outcome):
        @classmethod
        def labels(cls, prefixes):
            value, weight = Outcome.labels(prefixes)
            return Labels(value == 1, weight)

    labelled = label_log(casecast.read_log(claims), 'F("Reject claim")')
    plan = Plan(labelled.audit(), labelled.rule, None, None, PRESETS["fast"], 0)
    tracker, preset = make_tracker(labelled.cohort, plan), replace(plan.preset, most_cells=0)

    def sampled(target):
        monkeypatch.setattr(examples, "TARGETS", (target,))
        made = examples.make_examples(labelled.cohort, tracker, preset, np.random.default_rng(0))
        return made.samples["outcome"].rows.weight

    np.testing.assert_array_equal(sampled(Flag), sampled(Outcome))


def test_a_fit_may_hold_numpy_numbers():
    fit = Metalearner(tuple(np.array([0.25, 0.75])), np.float64(-1))
    assert from_data(to_data(fit), Metalearner) == Metalearner((0.25, 0.75), -1)


def test_a_new_metric_is_headed_by_its_name():
    entry = Entry("trees", {"auc": 0.7, "log_loss": 0.2}, None, True)
    assert wording.leaderboard("outcome", (entry,))[1] == ["AUC", "log loss", "seconds"]
