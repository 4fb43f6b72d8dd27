import shlex

import numpy as np
import polars as pl
import pytest

from casecast.cohort.closing import fit_closing
from casecast.cohort.cure import BINS
from casecast.cohort.endings import fit_endings
from casecast.cohort.stops import fit_stops
from casecast.log.event_log import ACTIVITY, DAY, HOUR
from casecast.log.read import read_log
from casecast.log.simulate import simulate
from tests.logs import log_of
from tests.tickets import tickets

ENDINGS = ["Pay claim", "Reject claim", "Withdraw claim"]
YEARS = 3650 * DAY


def finished(log):
    return log.events[ACTIVITY].gather(log.last_rows).is_in(ENDINGS).to_numpy()


def all_closed(log):
    return np.ones(log.case_count, bool)


def judged(log, columns=()):
    """Which cases have ended, which are dormant, and what the user is told."""
    closing, closed = fit_closing(log, None)
    assert closing.endings.doubt is None
    closing = closing.with_dormancy(log, columns)
    return closed, closing.dormancy.passed(log, log.times.max()) & ~closed, closing.explanation


def last_is(log, activity):
    return (log.events[ACTIVITY].gather(log.last_rows) == activity).to_numpy()


@pytest.mark.parametrize("cases", [150, 400, 5000])
@pytest.mark.parametrize("seed", range(3))
def test_simulated_cases_are_told_apart(cases, seed):
    log = read_log(simulate(cases, seed))
    endings = fit_closing(log, None)[0].endings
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
    assert (endings.silences.of(log) == 0).all()


@pytest.mark.parametrize("count", [1, 2])
def test_a_last_activity_of_one_or_two_cases_is_no_ending(count):
    log = log_of(*["abx"] * count, *["abc"] * 500)
    for endings in fit_endings(log), fit_endings(log, all_closed(log)):
        assert endings.silences.of(log_of("abx"))[0] > YEARS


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


def test_a_point_from_which_many_go_on_ends_a_case_after_a_silence():
    # Of 500 cases at "b", 300 stop and 200 go on after 0.1 to 20 hours. After 10 hours 400 are
    # left, of which three in four have ended.
    waits = [wait / 10 for wait in range(1, 201)]
    hours = [hour for wait in waits for hour in (0, 1, 1 + wait)] + [0, 1] * 300 + [999]
    log = log_of(*["abc"] * 200, *["ab"] * 300, "a", hours=hours)
    assert 10 * HOUR <= fit_endings(log).silences.of(log_of("ab"))[0] <= 13 * HOUR


def test_cases_known_to_be_open_make_no_ending():
    log = log_of(*["abx"] * 30, *["abc"] * 30)
    endings = fit_endings(log, np.arange(60) >= 30)
    assert endings.ended(log, log.times.max() + YEARS).tolist() == [False] * 30 + [True] * 30


def test_cases_that_stop_anywhere_raise_a_doubt_with_a_rule_that_was_tried():
    random = np.random.default_rng(0)
    steps = [*"abcdefghijklmnopqrstuvwxyz"]
    tidied = [[*steps * 5, 'Won\'t "fix"', *random.choice(steps[:4], 5)] for _ in range(100)]
    doubt = fit_endings(log_of(*tidied)).doubt
    assert "--closed all" in doubt
    pasted = doubt[doubt.index("--closed") : doubt.index(", or give")]
    assert shlex.split(pasted) == ["--closed", 'F("Won\'t \\"fix\\"")']


def test_no_rule_is_suggested_that_would_hide_open_cases():
    random = np.random.default_rng(0)
    doubt = fit_endings(log_of(*(random.choice([*"abcdefgh"], 30) for _ in range(60)))).doubt
    assert 'F("ACTIVITY")' in doubt


def test_a_suggestion_names_the_transition_if_the_activity_alone_would_hide_open_cases():
    random = np.random.default_rng(0)
    steps = [*"abcdefghijklmnopqrstuvwxyz"]
    cases = [["Done", *steps * 5, "Done", *random.choice(steps[:4], 5)] for _ in range(100)]
    table = log_of(*cases).events.select(
        pl.when(pl.int_range(pl.len()).over("@case") > 0)
        .then(pl.lit("complete"))
        .otherwise(pl.lit("start"))
        .alias("lifecycle:transition"),
        case="@case",
        activity="@activity",
        time=pl.from_epoch("@time", "us"),
    )
    log = read_log(table)
    doubt = fit_endings(log).doubt
    _, rule = shlex.split(doubt[doubt.index("--closed") : doubt.index(", or give")])
    assert (fit_closing(log, rule)[0].trim(log).lengths == 132).all()


def scattered(share, spread, steps, seed):
    """A year's export in which a share of the cases stop at any step, and which cases are open.

    A whole case takes 25 days on average, and `spread` is the deviation of the waits' logarithms.
    """
    random, traces, days = np.random.default_rng(seed), [], []
    for start in np.sort(random.uniform(0, 365, 1000)):
        length = random.integers(1, steps) if random.random() < share else steps
        waits = random.lognormal(-(spread**2) / 2, spread, length - 1) * 25 / steps
        traces.append([f"step {number}" for number in range(length)])
        days += [start, *(start + waits.cumsum())]
    log = log_of(*traces, hours=[24 * day for day in days])
    return cut_at_start(log, 1)


def cut_at_start(log, share):
    """The log up to the start of the case this share of the way through, and which are open."""
    time = int(np.quantile(log.times[log.first_rows], share, method="lower"))
    cut, going_on = log.until(time), log.case_ids.filter(log.times[log.last_rows] > time)
    return cut, cut.case_ids.is_in(going_on.implode()).to_numpy()


@pytest.mark.parametrize("seed", range(3))
def test_where_many_cases_stop_at_any_step_they_have_ended(seed):
    log, is_open = scattered(0.3, 0.5, 40, seed)
    closed, dormant, _ = judged(log)
    assert not dormant.any()
    assert (~closed)[is_open].mean() >= 0.95
    assert is_open[~closed].mean() >= 0.88


@pytest.mark.parametrize("seed", range(3))
def test_a_few_cases_that_stop_at_different_steps_are_dormant(seed):
    log, is_open = scattered(0.03, 0.5, 40, seed)
    closed, dormant, _ = judged(log)
    listed = ~closed & ~dormant
    assert (closed == last_is(log, "step 39")).all()
    assert min(listed[is_open].mean(), is_open[listed].mean()) >= 0.95


@pytest.mark.parametrize("seed", range(3))
def test_where_a_stop_looks_like_a_wait_for_long_the_past_raises_a_doubt(seed):
    log, is_open = scattered(0.4, 1.5, 6, seed)
    closing, closed = fit_closing(log, None)
    assert is_open[~closed].mean() < 0.8
    assert "on past days of this log" in closing.endings.doubt


def test_a_column_with_hindsight_does_not_lift_the_doubt():
    log, is_open = scattered(0.4, 1.5, 6, 0)
    status = pl.Series("status", np.where(is_open, "Open", "Done")[log.case_of_row])
    events = log.events.select(
        case="@case", activity="@activity", time=pl.from_epoch("@time", "us")
    )
    assert fit_closing(read_log(events.with_columns(status)), None)[0].endings.doubt


@pytest.mark.parametrize("name", ["sepsis", "bpic2015_3"])
def test_real_logs_whose_list_would_be_mostly_wrong_raise_a_doubt(data, name):
    log = read_log(data / "logs" / f"{name}.xes.gz")
    for share in 0.35, 0.55, 0.75, 1:
        assert "--closed" in fit_closing(cut_at_start(log, share)[0], None)[0].endings.doubt


def test_waits_longer_than_the_export_are_not_taken_for_stops(data):
    log = read_log(data / "logs" / "hospital_billing.parquet")
    cut, is_open = cut_at_start(log.cases(np.arange(log.case_count) % 5 == 0), 0.22)
    closed, dormant, _ = judged(cut, ["casetype"])
    listed = ~closed & ~dormant
    assert min(listed[is_open].mean(), is_open[listed].mean()) >= 0.95


def test_cases_without_any_wait_pass_the_test_on_the_past():
    closing, closed = fit_closing(log_of(*["a"] * 30), None)
    assert closing.endings.doubt is None
    assert closed.all()


def test_a_log_too_young_for_any_ending_raises_a_doubt():
    log = read_log(simulate(5000))
    assert "too few" in fit_endings(log.until(log.times.min() + 3 * DAY)).doubt


def test_a_log_without_events_has_no_ended_case():
    log = read_log(simulate(300))
    assert fit_endings(log).ended(log.until(0), 0).shape == (0,)


@pytest.mark.parametrize("name", ["bpic2012", "bpic2014_filtered", "helpdesk"])
def test_real_logs_cut_at_past_dates(data, name):
    log = read_log(data / "logs" / f"{name}.xes.gz")
    began, last = log.times[log.first_rows], log.times[log.last_rows]
    for cut_at in np.quantile(began, [0.1, 0.25, 0.45]).astype(np.int64):
        cut, was_open = log.until(cut_at), (last > cut_at)[began <= cut_at]
        endings = fit_closing(cut, None)[0].endings
        listed = ~endings.ended(cut, cut_at)
        assert endings.doubt is None
        assert min(listed[was_open].mean(), was_open[listed].mean()) >= 0.95


@pytest.mark.parametrize(("name", "ended"), [("late_reopen_pair", 103), ("backlog_at_step", 175)])
def test_the_reported_inputs(data, name, ended):
    closed, dormant, _ = judged(read_log(data / "inputs" / f"{name}.csv"))
    assert (closed.sum(), dormant.sum()) == (ended, 0)


def test_a_real_log_is_asked_about_only_while_it_is_unclear(data):
    log = read_log(data / "logs" / "bpic2013_incidents.xes.gz")
    assert fit_closing(log, None)[0].endings.doubt is None
    doubt = fit_endings(log.until(int(np.median(log.times[log.first_rows])))).doubt
    assert "--closed" in doubt
    assert 'F("Completed")' not in doubt


def test_where_finished_cases_stop_anywhere_a_long_silence_ends_one():
    random = np.random.default_rng(0)
    traces = ["".join(random.choice(list("abc"), 20)) for _ in range(60)]
    endings = fit_endings(log_of(*traces), np.ones(60, bool))
    log = log_of("abc")
    assert not endings.ended(log, log.times[-1] + HOUR // 2).any()
    assert endings.ended(log, log.times[-1] + 2 * HOUR).all()


each_seed = pytest.mark.parametrize("seed", range(3))
each_size = pytest.mark.parametrize("cases", [150, 3000])


@each_seed
@each_size
@pytest.mark.parametrize("window", [None, 60])
def test_late_reopenings_leave_an_ending_one(cases, seed, window):
    """In a window export, the oldest cases are there only because they reopened."""
    log, _ = tickets(cases * (5 if window else 1), seed, reopened=0.03, window=window)
    closed, dormant, _ = judged(log)
    assert (closed == last_is(log, "Close")).all()
    assert not dormant.any()


@each_seed
@each_size
@pytest.mark.parametrize("days", [30, 150])
@pytest.mark.parametrize("window", [None, 250])
def test_a_backlog_is_neither_ended_nor_dormant(cases, seed, days, window):
    log, _ = tickets(cases, seed, backlog=days, window=window)
    closed, dormant, told = judged(log)
    assert (closed == last_is(log, "Close")).all()
    assert not dormant.any()
    assert 'backlog, after "Review"' in told


@each_seed
@each_size
@pytest.mark.parametrize("share", [0.1, 0.35])
def test_abandoned_cases_are_dormant(cases, seed, share):
    log, abandoned = tickets(cases, seed, abandoned=share)
    closed, dormant, told = judged(log)
    assert (closed == last_is(log, "Close")).all()
    assert dormant[abandoned].mean() > 0.8
    assert abandoned[dormant].mean() > 0.9
    assert f'{dormant.sum():,} cases, after "Ask"' in told


@each_seed
def test_all_three_at_once(seed):
    log, abandoned = tickets(2000, seed, abandoned=0.15, backlog=60, reopened=0.03)
    closed, dormant, _ = judged(log)
    assert (closed == last_is(log, "Close")).all()
    assert min(dormant[abandoned].mean(), abandoned[dormant].mean()) > 0.9


def test_a_column_tells_sooner_who_is_dormant():
    log, abandoned = tickets(3000, 0, abandoned=0.2, by_channel=True, reply_days=60)
    _, without, _ = judged(log)
    _, dormant, _ = judged(log, ["team", "channel"])
    assert without[abandoned].mean() < 0.8
    assert min(dormant[abandoned].mean(), abandoned[dormant].mean()) > 0.97


def test_a_column_that_tells_nothing_is_not_used():
    log, _ = tickets(3000, 0, abandoned=0.2)
    closing = fit_closing(log, None)[0].with_dormancy(log, ["team", "channel"])
    assert closing.dormancy.after
    assert closing.dormancy.column is None


@each_seed
def test_where_every_case_has_moved_on_none_ever_becomes_dormant(seed):
    log, _ = tickets(3000, seed, reply_days=40)
    closing = fit_closing(log, None)[0].with_dormancy(log, ["team", "channel"])
    assert not closing.dormancy.passed(log, log.times.max() + YEARS).any()


@pytest.mark.parametrize("cure", [0.1, 0.5, 0.9])
def test_the_chance_is_that_of_the_true_mixture(cure):
    log, _ = tickets(20_000, 0, abandoned=cure, reply_days=10)
    none = np.zeros(log.case_count, bool)
    steps = fit_stops(log, log.times.max(), none, none)[1]
    point = steps.point[log.events[ACTIVITY].gather(steps.rows).index_of("Ask")]
    true = cure / (cure + (1 - cure) * np.exp(-BINS / (10 * DAY)))
    assert np.abs(steps.chance[point] - true).max() < 0.06
