"""A case ends at the first event at which `--closed` holds: in training, in batch and live."""

from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casecast
from casecast.cohort.labelling import label_log
from casecast.errors import InputError
from casecast.log.event_log import DAY
from casecast.log.read import read_log
from tests.live.streams import assert_same, in_batches, stream_of
from tests.logs import log_of
from tests.tickets import tickets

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


def test_the_clock_stops_at_the_closing_event_of_a_real_log(data):
    log = read_log(data / "logs" / "helpdesk.xes.gz")
    labels = label_log(log, "duration > 10d", closed='F("Resolve ticket")').labels()
    time = pl.col("@time")
    took = time.filter(pl.col("@activity") == "Resolve ticket").min() - time.min()
    by_hand = log.events.group_by(case="@case").agg(late=took > 10 * DAY).drop_nulls()
    both = labels.join(by_hand, on="case")
    assert both.height > 4500
    assert (both["outcome"] == both["late"]).all()


@pytest.mark.parametrize("closed", ['ends("z", "y, \\"or\\"")', """ ends ( 'y, "or"','z' ) """])
def test_under_ends_a_case_has_ended_while_its_last_event_is_named(closed):
    log = log_of("az", "azx", "azxz", ["a", 'y, "or"'], "a")
    study = label_log(log, 'F("x")', closed=closed)
    assert study.cohort.closed.tolist() == [True, False, True, True, False]
    assert study.labels()["outcome"].to_list() == [False, True, True, False, None]
    assert len(study.cohort.log) == len(log)


@pytest.mark.parametrize(
    ("closed", "problem"),
    [
        ("ends()", "activities in quotes"),
        ("ends(z)", "activities in quotes"),
        ('F("a") & ends("z")', "stands alone"),
        ('ends("zz")', 'no activity "zz"'),
        ('ends("a")', "No case meets"),
    ],
)
def test_a_wrong_ends_is_refused(closed, problem):
    with pytest.raises(InputError, match=problem):
        label_log(log_of("az"), None, closed=closed)


def test_a_column_may_be_called_ends():
    log = log_of("az", "a", ends=["", "ends(", ""])
    assert label_log(log, None, closed='F(ends == "ends(")').cohort.closed.tolist() == [True, False]


def test_an_outcome_that_follows_the_closing_event_is_offered_ends():
    log, _ = tickets(400, 0, reopened=0.4)
    with pytest.raises(InputError, match=r"""only after --closed .* 'ends\("Close"\)'"""):
        casecast.train(log, 'F("Reopen")', closed='F("Close")', preset="fast")
    assert "ends(" not in label_log(log, 'F("Escalate")', closed='F("Close")').closing.explanation

    model = casecast.train(log, 'F("Reopen")', closed='ends("Close")', preset="fast")
    at_close = log.events["@activity"] == "Close"
    answers = model.predict(log, every_event=True).filter(at_close)
    assert (answers.unique("case", keep="first")["status"] == "running").all()
    assert set(model.predict(log)["case"]) == set(log.case_ids.filter(~at_close[log.last_rows]))


def test_the_offered_ends_omit_a_closing_activity_that_nearly_all_cases_leave():
    log = log_of(*["abc"] * 50, "ab")
    assert label_log(log, 'F("c")', closed='F("b")').advice.endswith("""'ends("c")'.""")
