import shlex

import numpy as np
import polars as pl
import pytest
from pydantic import TypeAdapter

from benchmarks.open_cases import cuts, recall_and_precision
from casecast.cohort.endings import Endings, fit_endings
from casecast.log.event_log import ACTIVITY, DAY, HOUR
from casecast.log.read import read_log
from casecast.log.simulate import simulate
from tests.logs import log_of

ENDINGS = ["Pay claim", "Reject claim", "Withdraw claim"]
YEARS = 3650 * DAY


def finished(log):
    return log.events[ACTIVITY].gather(log.last_rows).is_in(ENDINGS).to_numpy()


def all_closed(log):
    return np.ones(log.case_count, bool)


@pytest.mark.parametrize("cases", [150, 400, 5000])
@pytest.mark.parametrize("seed", range(3))
def test_simulated_cases_are_told_apart(cases, seed):
    log = read_log(simulate(cases, seed))
    endings = fit_endings(log)
    ended = endings.ended(log, log.times.max())
    assert endings.doubt is None
    assert '"Pay claim"' in endings.explanation
    assert not (ended & ~finished(log)).any()
    assert (~ended & finished(log)).sum() <= 3  # withdrawals, where there are only a few


@pytest.mark.parametrize("cases", [150, 2000])
def test_closed_all_makes_no_ending_of_where_a_few_open_cases_stand(cases):
    log = read_log(simulate(cases))
    ended = fit_endings(log, all_closed(log)).ended(log, log.times.max() + YEARS)
    assert not ended[~finished(log)].any()
    assert ended[finished(log)].mean() > 0.98


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("activity", ["Request documents", "Investigate fraud"])
def test_stuck_cases_stay_open_however_long_their_silence(activity, told):
    events = simulate()
    stuck = events.filter(activity=activity).unique("case", keep="first").sort("time").head(12)
    stopped = events.join(stuck.select("case", until="time"), on="case", how="left")
    log = read_log(
        stopped.filter((pl.col("time") <= pl.col("until")).fill_null(True)).drop("until")
    )
    endings = fit_endings(log, all_closed(log) if told else None)
    assert endings.doubt is None
    assert (endings.ended(log, log.times.max() + YEARS) == finished(log)).all()


def test_an_unseen_activity_is_no_ending_but_a_known_ending_is_one_after_anything():
    endings = fit_endings(log_of(*["abc"] * 30))
    log = log_of("abx", "x", "xc", "c", "ab")
    assert endings.ended(log, log.times.max() + YEARS).tolist() == [False, False, True, True, False]


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("count", [2, 5, 40])
def test_a_clean_log_of_finished_cases_raises_no_doubt(count, told):
    log = log_of(*["abc", "abd"] * count, hours=[0, 1, 2] * 2 * count)
    endings = fit_endings(log, all_closed(log) if told else None)
    assert endings.doubt is None
    assert (endings.silence(log) == 0).all()


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_rare_last_activity_is_no_immediate_ending(count):
    log = log_of(*["abc"] * 500, *["abx"] * count)
    assert fit_endings(log, all_closed(log)).silence(log_of("abx"))[0] > 0


def test_the_activity_before_the_last_counts():
    endings = fit_endings(log_of(*["anbn"] * 50))
    log = log_of("an", "anbn")
    assert endings.ended(log, log.times.max() + YEARS).tolist() == [False, True]


def test_the_lifecycle_counts():
    def work(*transitions):
        events = log_of(*["w" * len(case) for case in transitions]).events
        table = events.select(case="@case", activity="@activity", time=pl.from_epoch("@time", "us"))
        steps = pl.Series("lifecycle:transition", [step for case in transitions for step in case])
        return read_log(table.with_columns(steps))

    endings = fit_endings(work(*[["start", "complete"]] * 30))
    log = work(["start"], ["complete"], ["complete", "start"])
    assert endings.ended(log, log.times.max() + YEARS).tolist() == [False, True, False]


def test_a_point_from_which_half_go_on_ends_a_case_after_a_silence():
    # Of 40 cases at "b", 20 stop and 20 go on after 1 to 20 hours. After 14 hours 26 are left,
    # so 20 in 26 have ended: the first time that this passes three quarters.
    hours = [hour for wait in range(1, 21) for hour in (0, 1, 1 + wait)] + [0, 1] * 20
    log = log_of(*["abc"] * 20, *["ab"] * 20, hours=hours)
    assert fit_endings(log, all_closed(log)).silence(log_of("ab")).tolist() == [14 * HOUR]


def test_cases_known_to_be_open_make_no_ending():
    log = log_of(*["abx"] * 30, *["abc"] * 30)
    endings = fit_endings(log, np.arange(60) >= 30)
    assert endings.ended(log, log.times.max() + YEARS).tolist() == [False] * 30 + [True] * 30


def test_cases_that_fade_out_anywhere_raise_a_doubt_with_a_rule_to_paste():
    random = np.random.default_rng(0)
    fading = [list("abcdefghijklmnopqrst"[: random.integers(1, 12)]) for _ in range(100)]
    done = [[*"abcdefghijklmnopqrst", 'Won\'t "fix"']] * 200
    doubt = fit_endings(log_of(*fading, *done)).doubt
    assert "--closed all" in doubt
    pasted = doubt[doubt.index("--closed") : doubt.index(", or give")]
    assert shlex.split(pasted) == ["--closed", 'F("Won\'t \\"fix\\"")']


def test_a_log_too_young_for_any_ending_raises_a_doubt():
    log = read_log(simulate(5000))
    assert "too few" in fit_endings(log.until(log.times.min() + 3 * DAY)).doubt


def test_endings_survive_saving():
    log = read_log(simulate(300))
    endings, adapter = fit_endings(log), TypeAdapter(Endings)
    assert adapter.validate_json(adapter.dump_json(endings), strict=True) == endings
    assert endings.ended(log.until(0), 0).shape == (0,)


@pytest.mark.parametrize("name", ["bpic2012", "helpdesk"])
def test_real_logs_cut_at_past_dates(data, name):
    log = read_log(data / "logs" / f"{name}.xes.gz")
    whole = fit_endings(log)
    assert whole.doubt is None
    for cut, was_open in cuts(log, name, (0.2, 0.4, 0.6, 0.7)):
        own = fit_endings(cut)
        assert own.doubt is None
        for endings in own, whole, fit_endings(log, all_closed(log)):
            assert min(recall_and_precision(endings, cut, was_open)) >= 0.95


def test_a_real_log_without_clear_endings_raises_a_doubt(data):
    assert 'F("Release A")' in fit_endings(read_log(data / "logs" / "sepsis.xes.gz")).doubt


def test_where_finished_cases_stop_anywhere_a_long_silence_ends_one():
    random = np.random.default_rng(0)
    traces = ["".join(random.choice(list("abc"), 20)) for _ in range(60)]
    endings = fit_endings(log_of(*traces), np.ones(60, bool))
    log = log_of("abc")
    assert not endings.ended(log, log.times[-1] + HOUR // 2).any()
    assert endings.ended(log, log.times[-1] + 2 * HOUR).all()
