from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from scipy import stats

import casecast
from casecast import InputError
from casecast.cohort.labelling import label_log
from casecast.cohort.maturity import case_weights, old_enough, validation_cases
from casecast.cohort.moments import with_idle_moments
from casecast.cohort.split import require_enough, split_by_time
from casecast.log.event_log import DAY, HOUR
from tests.logs import MONDAY, log_of


def test_an_open_case_is_labelled_only_where_no_continuation_could_change_it():
    log = log_of("axz", "az", "ax", "a")
    labels = label_log(log, 'F("x")', closed='F("z")').labels()
    assert labels["outcome"].to_list() == [True, False, True, None]
    assert labels["decided_at"].dt.hour().to_list() == [1, 4, 6, None]


def test_a_deadline_decides_an_open_case_but_not_a_closed_one():
    log = log_of("az", "a", "a", hours=[0, 1, 2, 100])
    labels = label_log(log, "duration > 2d", closed='F("z")').labels()
    assert labels["outcome"].to_list() == [False, True, None]


@pytest.mark.parametrize(
    "table", [{"c0": True, "c1": 0}, pl.DataFrame({"id": ["c1", "c0"], "late": [False, True]})]
)
def test_the_outcome_may_be_a_table(table):
    labels = label_log(log_of("az", "az", "a"), table).labels()
    assert labels["outcome"].to_list() == [True, False, None]


def test_a_rule_with_one_class_is_refused_with_the_counts():
    cohort = label_log(log_of(*["axz"] * 30, "a"), 'F("x")', closed='F("z")').cohort
    with pytest.raises(InputError, match="true for 30 cases, false for 0 and not yet known for 1"):
        require_enough(cohort, with_outcome=True)


@pytest.fixture(scope="module")
def slow_cases_are_true():
    """Half of the cases are true and take 40 days or more; the false ones take a day."""
    random = np.random.default_rng(0)
    began, true = np.sort(random.uniform(0, 120, 4000)), random.random(4000) < 0.5
    ended = began + np.where(true, random.uniform(40, 70, 4000), 1)
    log = log_of(*np.where(true, "ax", "ay"), hours=list(np.ravel([began, ended], "F") * 24))
    return label_log(log.until(MONDAY + 120 * DAY), 'F("x")', closed='F("x") | F("y")').cohort


def test_quick_recent_cases_do_not_skew_the_training_set(slow_cases_are_true):
    cohort = slow_cases_are_true
    weights = case_weights(cohort, cohort.decided_at)
    assert np.mean(cohort.outcome[cohort.outcome >= 0]) < 0.4
    assert np.average(cohort.outcome, weights=weights) == pytest.approx(0.5, abs=0.03)


def test_the_earlier_cases_know_nothing_from_after_the_cut(slow_cases_are_true):
    split = split_by_time(slow_cases_are_true, with_outcome=True)
    earlier, cut = split.earlier, split.later.began.min()
    assert earlier.log.times.max() < cut
    assert earlier.listed_until.max() < cut
    assert ((earlier.outcome >= 0) == (earlier.log.lengths == 2)).all()
    assert (earlier.closed == (earlier.log.lengths == 2)).all()
    assert set(earlier.log.case_ids).isdisjoint(split.later.log.case_ids)


def test_idle_moments_fall_in_silences_at_a_rate_that_does_not_foretell_their_length():
    hours = [hour for case in range(4000) for hour in (case, case + (10 if case % 2 else 100))]
    cohort = label_log(log_of(*["az"] * 4000, hours=hours), None, closed="all").cohort
    moments = with_idle_moments(cohort, 5, np.random.default_rng(0))
    idle = moments.time - cohort.log.times[moments.row]
    short = cohort.log.case_of_row[moments.row] % 2 == 1
    assert (idle < np.where(moments.row % 2, 1, np.where(short, 10, 100) * HOUR)).all()
    assert short[(idle > 0) & (idle < 10 * HOUR)].mean() == pytest.approx(0.5, abs=0.03)


def test_an_export_of_the_cases_that_ended_in_one_period_is_noticed():
    claims = casecast.simulate(2000)
    last = pl.col("time").max().over("case")
    ended = claims.filter(
        pl.col("activity").is_in(["Pay claim", "Reject claim"]).any().over("case")
    )
    whole, window = (
        label_log(casecast.read_log(it), None, closed="all").cohort
        for it in (ended, ended.filter(last >= datetime(2025, 6, 2)))
    )
    assert whole.window_start is None
    assert window.log.read_options.show_times([window.window_start]).dt.date()[0] == date(
        2025, 6, 2
    )


def test_validation_cases_are_as_slow_as_all_cases():
    cohort = label_log(casecast.read_log(casecast.simulate(20_000)), None).cohort
    cohort = cohort.as_known_at(int(np.median(cohort.began)))
    weights, took = case_weights(cohort, cohort.closed_at), cohort.closed_at - cohort.began
    validation = validation_cases(cohort, np.random.default_rng(0))
    slow = took > 40 * DAY
    shares = [np.average(slow, weights=weights * chosen) for chosen in (1, validation)]
    assert shares[0] > 0.02
    assert shares[1] == pytest.approx(shares[0], rel=0.3)


def test_the_weights_of_ended_cases_give_kaplan_meier():
    cohort = label_log(casecast.read_log(casecast.simulate(3000)), None).cohort
    cohort = cohort.as_known_at(int(np.median(cohort.began)))
    weights, kept = case_weights(cohort, cohort.closed_at), old_enough(cohort, cohort.closed_at)
    days = (np.minimum(cohort.closed_at, cohort.end) - cohort.began) / DAY
    oracle = stats.ecdf(stats.CensoredData.right_censored(days[kept], ~cohort.closed[kept])).cdf
    assert weights.max() > 1.1
    for limit in 10, 30, 45:
        assert weights[days <= limit].sum() / kept.sum() == pytest.approx(oracle.evaluate(limit))
