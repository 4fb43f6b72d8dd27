"""A case ends at the first event at which `--closed` holds: in training, in batch and live."""

from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casecast
from casecast.cohort.labelling import label_log
from tests.live.streams import assert_same, in_batches, stream_of
from tests.logs import log_of

OUTCOME = 'F("Reject claim") | duration > 30d'
CLOSED = 'F("Pay claim") | F("Reject claim")'


@pytest.mark.parametrize("closed", ['F("z")', 'F("z") & !F("x")'])
def test_events_after_the_closing_event_count_for_no_label(closed):
    study = label_log(log_of("azx", "azxz", "az", "a"), 'F("x")', closed=closed)
    assert study.labels()["outcome"].to_list() == [False, False, False, None]
    assert study.cohort.log.lengths.tolist() == [2, 2, 2, 1]
    assert "2 cases have later events" in study.closing.explanation


def test_an_event_after_the_closing_event_still_tells_when_the_export_was_made():
    log = log_of("azx", "a", hours=[0, 1, 100, 2])
    labels = label_log(log, "duration > 2d", closed='F("z")').labels()
    assert labels["outcome"].to_list() == [False, True]


@pytest.fixture(scope="module")
def appealed(claims):
    """Paid claims get a costly rejection 40 days later, where that is within the log."""
    later = claims.filter(activity="Pay claim").with_columns(
        pl.col("time") + timedelta(days=40),
        activity=pl.lit("Reject claim"),
        cost=pl.lit(9000, claims.schema["cost"]),
    )
    return pl.concat([claims, later.filter(pl.col("time") < claims["time"].max())])


def trained(log):
    return casecast.train(log, OUTCOME, closed=CLOSED, cost="cost", preset="fast")


@pytest.fixture(scope="module")
def model(claims):
    return trained(claims)


def test_later_events_change_neither_the_model_nor_its_measures(model, claims, appealed):
    assert len(appealed) > len(claims) + 50
    expected = model.predict(claims).drop("unseen")
    assert_frame_equal(trained(appealed).predict(appealed).drop("unseen"), expected)
    assert model.evaluate(appealed).leaderboards == model.evaluate(claims).leaderboards


def test_a_later_event_repeats_the_answer_of_the_closing_event(model, claims, appealed):
    before, after = (model.predict(it, every_event=True) for it in (claims, appealed))
    assert after.height == appealed.height
    last = [it.group_by("case", maintain_order=True).last() for it in (before, after)]
    assert_frame_equal(*(it.drop("events", "time") for it in last))
    assert (last[1]["events"] - last[0]["events"]).sum() == len(appealed) - len(claims)


def test_a_later_event_changes_no_live_answer_and_raises_no_alarm(model, claims, appealed):
    names = appealed[len(claims) :]["case"].head(10)
    log = model.read(appealed.filter(pl.col("case").is_in(names.implode())))
    expected = model.predict(log, every_event=True)
    in_time = expected.group_by("case").last().filter(probability=0)["case"]
    assert len(in_time) > 3
    with casecast.Monitor(model, clock="events") as monitor:
        rows = [row for batch in in_batches(stream_of(log), 5) for row in monitor.observe(batch)]
        assert_same(rows, expected)
        assert monitor.cases()["cases"] == []
        for name in in_time:
            case = monitor.case(name)
            assert case["probability"] == monitor.close(name)["probability"] == 0
            assert "deadline" not in [alarm["cause"] for alarm in case["alarms"]]
