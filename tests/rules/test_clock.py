import itertools
import random
import re
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from casecast.errors import InputError
from casecast.log.event_log import DAY, HOUR, START, UTC_OFFSET
from casecast.rules.judge import judge
from casecast.rules.rule import NEVER, SATISFIED, UNDECIDED, VIOLATED, compile_rule
from tests.logs import MONDAY, log_of

BERLIN = ZoneInfo("Europe/Berlin")
MINUTE = timedelta(minutes=1)


def at(*hours):
    return MONDAY + np.array(hours) * HOUR


def day(number):
    return datetime(2024, 1, number, tzinfo=UTC)


def in_berlin(log):
    return replace(log, read_options=replace(log.read_options, time_zone="Europe/Berlin"))


def office(local):
    if local.weekday() < 5:
        return time(9) <= local.time() < time(12) or time(13) <= local.time() < time(17, 30)
    return local.weekday() == 5 and 9 <= local.hour < 13


@pytest.mark.parametrize("first", [date(2024, 3, 27), date(2024, 10, 24), date(2031, 10, 23)])
@pytest.mark.parametrize(
    ("hours", "is_open"),
    [
        ("Mon-Fri 09:00-12:00, 13:00-17:30; Sat 9-13", office),
        ("Mon-Sun 00:00-24:00", lambda local: True),
        ("Sat-Tue 22:00-06:00", lambda t: (t - timedelta(hours=22)).weekday() in (5, 6, 0, 1)
            and (t.hour >= 22 or t.hour < 6)),
    ],
)  # fmt: skip
def test_the_clock_equals_counting_minutes(first, hours, is_open):
    """Each stretch of days has a change of the clocks, public holidays and pauses."""
    rng = random.Random(0)
    days_off = {date(2024, 3, 29), date(2024, 4, 1), date(2024, 10, 28)}
    days_off |= {date(2024, 11, 1), date(2031, 11, 1)}
    minutes = [datetime.combine(first, time(), UTC) + n * MINUTE for n in range(20 * 1440)]
    local = [minute.astimezone(BERLIN).replace(tzinfo=None) for minute in minutes]
    working = [is_open(t) and t.date() not in days_off for t in local]
    micros = [round(minute.timestamp()) * 1_000_000 for minute in minutes]
    options = {"working_hours": hours, "holidays": ["DE-BY", "2024-10-28"], "pause": 's == "wait"'}
    training = in_berlin(log_of("a", s=["wait"]))
    rule = compile_rule("duration > 20h working", training, **options)

    for _ in range(12):
        marks = sorted(rng.sample(range(10 * 1440), 4))
        statuses = rng.choices(["wait", "work", "work", None], k=4)
        log = log_of("aaaa", hours=[(micros[m] - MONDAY) / HOUR for m in marks], s=statuses)
        status_from, status, runs = dict(zip(marks, statuses, strict=True)), "wait", []
        for minute, is_working in enumerate(working):
            status = status_from.get(minute, status)
            runs.append(is_working and status != "wait")
        used = [0, *itertools.accumulate(runs)]
        now = rng.randrange(marks[-1], 11 * 1440)
        passes = next((m for m in range(now) if used[m + 1] > 1200), None)

        judged = judge(rule, log, np.array([micros[now]]))
        assert judged.final.tolist() == [used[mark] > 1200 for mark in marks]
        assert judged.decided_at[0] == (NEVER if passes is None else micros[passes])
        assert judged.outcome[0] == (UNDECIDED if passes is None else SATISFIED)
        share = rule.pending(judged.state, np.array([micros[now]])).share_used
        assert share[0] == pytest.approx(used[now] / 1200)


def test_an_opening_time_that_the_clocks_skip_is_the_moment_of_the_jump():
    log = in_berlin(log_of("ab", hours=[89 * 24, 91 * 24]))  # Around Sunday 31 March
    rule = compile_rule("duration > 4h working", log, working_hours="Sun 02:30-05:00")
    assert rule.pending(judge(rule, log).state, log.times[1:]).share_used == 2 / 4


def test_without_a_zone_the_hours_are_those_of_the_logs_own_offsets():
    # Friday 16:00 at +01:00 to Monday 10:00 at +02:00
    log = log_of("ab", hours=[4 * 24 + 15, 7 * 24 + 8])
    log = replace(log, events=log.events.with_columns(pl.Series(UTC_OFFSET, [3600, 7200])))
    rule = compile_rule("duration >= 1d working", log)
    state = judge(rule, log).state
    assert rule.pending(state, log.times[1:]).days_left == 6 / 8
    assert rule.deadline(state) == at(7 * 24 + 14)


@pytest.mark.parametrize(
    ("span", "passes"), [("2d", 24 + 15), ("1 week", 5 * 24 + 11), ("90min", 10.5)]
)
def test_a_working_day_is_the_usual_days_hours(span, passes):
    log = log_of("a")
    hours = "Mon-Fri 09:00-15:00 Sat 09:00-11:00"
    rule = compile_rule(f"duration >= {span} working", log, working_hours=hours)
    assert rule.deadline(judge(rule, log).state) == at(passes)


@pytest.mark.parametrize(
    ("sign", "on_the_dot", "after"),
    [
        (">", UNDECIDED, SATISFIED),
        (">=", SATISFIED, SATISFIED),
        ("<=", UNDECIDED, VIOLATED),
        ("<", VIOLATED, VIOLATED),
    ],
)
def test_a_deadline_decides_without_an_event(sign, on_the_dot, after):
    log = log_of("ab")
    rule = compile_rule(f"duration {sign} 2d", log)
    judged = judge(rule, log, at(100))
    assert rule.verdict(judged.state, at(48) - 1) == UNDECIDED
    assert rule.verdict(judged.state, at(48)) == on_the_dot
    assert judged.outcome == after
    assert judged.decided_at == rule.deadline(judged.state) == at(48)
    assert rule.pending(judged.state, at(12)).days_left == 1.5
    assert np.isnan(rule.pending(judged.state, at(49)).days_left)
    assert judge(rule, log).decided_at == NEVER


def test_the_deadline_that_decides_is_found_among_several():
    log = log_of("ab", "ac", "ac", hours=[0, 1, 0, 1, 0, 200])
    rule = compile_rule('duration > 1d & F("b") | duration > 3d | end > "2024-01-06"', log)
    assert judge(rule, log, at(300, 300, 300)).decided_at.tolist() == at(24, 72, 72).tolist()


def test_the_duration_runs_from_the_earliest_start_seen():
    log = log_of("abc", hours=[10, 11, 12])
    log = replace(log, events=log.events.with_columns(pl.Series(START, at(9, 11, 2))))
    judged = judge(compile_rule("duration > 5h", log), log)
    assert judged.verdict.tolist() == [UNDECIDED, UNDECIDED, SATISFIED]
    assert judged.decided_at == at(12)


@pytest.mark.parametrize(
    ("dues", "late", "in_time", "decided_at"),
    [
        ([day(9), None, None], 0, 1, NEVER),
        ([day(4), None, None], 1, 0, at(72)[0]),
        ([day(4), day(9), None], 0, 1, NEVER),  # Put off in time
        ([day(2), day(9), None], 1, 0, at(24)[0]),  # Put off too late
        ([None, day(2), day(9)], 1, 0, at(48)[0]),  # Past when first known
        ([None, None, None], 0, 0, NEVER),
    ],
)
def test_a_due_date_may_be_missing_or_change(dues, late, in_time, decided_at):
    log = log_of("abc", "a", hours=[0, 48, 96, 0], due=[*dues, day(1)])
    judged = judge(compile_rule("end > due", log), log)
    assert (judged.final[2], judged.decided_at[0]) == (late, decided_at)
    assert judge(compile_rule("end <= due", log), log).final[2] == in_time


def test_a_due_date_with_grace():
    log = log_of("a", due=[day(3)])
    rule = compile_rule("end > due + 1d", log)
    assert rule.deadline(judge(rule, log).state) == MONDAY + 3 * DAY


def test_an_allowance_from_a_column():
    log = log_of("a", "a", "a", "a", hours=[10] * 4, **{"SLA hours": [4, 12, None, 1e300]})
    rule = compile_rule("duration > `SLA hours` h working", log)
    judged = judge(rule, log, at(15, 15, 15, 15))
    assert rule.columns == rule.deadline_columns == ("SLA hours",)
    assert judged.outcome.tolist() == [SATISFIED, UNDECIDED, UNDECIDED, UNDECIDED]
    assert rule.deadline(judged.state).tolist() == [*at(14, 24 + 14), NEVER, NEVER]


def test_a_paused_case_keeps_its_time_and_has_no_deadline():
    log = log_of("ab", hours=[0, 6], s=["work", "wait"])
    rule = compile_rule("duration > 1d", log, pause='s == "wait"')
    judged = judge(rule, log, at(500))
    assert judged.outcome == UNDECIDED
    assert rule.deadline(judged.state) == NEVER
    assert rule.progress(judged.state, at(500)).tolist() == [[0.75, 0.25, 1]]


@pytest.mark.parametrize("text", ["duration > {}h", "duration > {}h working"])
def test_a_row_with_a_start_and_an_end_pauses_the_time_between_them(text):
    # Work from 9 to 10, a hold to 15, and work to 17: three hours count.
    log = log_of("whw", hours=[10, 15, 17])
    log = replace(log, events=log.events.with_columns(pl.Series(START, at(9, 10, 15))))
    rules = (compile_rule(text.format(hours), log, pause='"h"') for hours in (2.9, 3.1))
    assert [judge(rule, log).final[-1] for rule in rules] == [SATISFIED, VIOLATED]


def test_a_pause_on_the_status_of_the_export_day_is_refused():
    log = log_of("ab", "ab", s=["wait", "wait", "work", "work"])
    with pytest.raises(InputError, match="export day's value"):
        compile_rule("duration > 2d", log, pause='s == "wait"')


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("duration > 2d", {"working_hours": "Mon 9-17"}, "only to a duration in working time"),
        ("duration > 2d", {"holidays": ["DE"]}, "only to a duration in working time"),
        ("end > due", {"pause": '"a"'}, "the rule has none"),
        ("duration > 2d", {"pause": 's == "idle"'}, "no event in the log"),
        ("duration > 2d", {"pause": 'F("a")'}, "--pause: In the rule"),
        ("duration > 2h working", {"working_hours": "09:00-17:00"}, "days and then"),
        ("duration > 2h working", {"working_hours": "Mon-Fri"}, "hours are missing"),
        ("duration > 2h working", {"working_hours": "Mon-Fri 9-5"}, "ends before it starts"),
        ("duration > 2h working", {"working_hours": "Mon 9-25"}, "not a stretch"),
        ("duration > 2h working", {"holidays": ["Germany!"]}, "no country"),
        ("duration > 2h working", {"holidays": ["DE-BYY"]}, 'Did you mean "BY"'),
        ("duration > 2h working", {"holidays": ["2024-13-01"]}, "not a date"),
    ],
)
def test_an_option_that_is_wrong_or_unused_is_refused(text, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        compile_rule(text, log_of("a", s=["work"], due=[day(2)]), **options)
