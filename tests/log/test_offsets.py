"""A log with offsets and no named zone is still read and shown on its own clock."""

from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

import casecast
from casecast.log.event_log import HOUR
from casecast.rules.calendar import Calendar
from casecast.rules.judge import judge
from casecast.rules.rule import SATISFIED, compile_rule


def log_at(*times, **columns):
    return casecast.read_log(pl.DataFrame({"case": "a", "activity": "x", "time": times, **columns}))


@pytest.mark.parametrize(
    ("winter", "summer"), [("+01:00", "+02:00"), ("-05:00", "-04:00"), ("+08:00", "+08:00")]
)
def test_a_time_without_an_offset_is_on_the_clock_of_that_day(winter, summer):
    times = [f"2025-01-{day}T09:00{winter}" for day in (13, 14)] + [f"2025-04-16T08:30{summer}"]
    log = log_at(*times)
    assert log.read_options.parse_time("2025-04-16 08:30") == log.times[-1]
    shown = log.read_options.show_times(log.times).dt.to_string("%Y-%m-%dT%H:%M%:z")
    assert shown.to_list() == times


def test_a_date_in_a_rule_is_on_that_clock_too():
    times = ["2025-01-13T09:00+08:00", "2025-01-13T10:00+08:00"]
    log = log_at(*times, sent=times)
    rule = compile_rule('F(sent >= "2025-01-13 10:00")', log)
    assert judge(rule, log).outcome == SATISFIED


@pytest.mark.parametrize("zone", ["America/Vancouver", "Africa/Casablanca", "Europe/Berlin"])
def test_a_zone_whose_rules_changed_lately_is_shown_by_the_same_rules(zone):
    times = [datetime(2027, month, 15, 9) for month in (1, 7)]
    table = pl.DataFrame({"case": "a", "activity": "x", "time": times})
    log = casecast.read_log(table, time_zone=zone)
    expected = [it.replace(tzinfo=ZoneInfo(zone)).isoformat() for it in times]
    shown = log.read_options.show_times(log.times)
    assert [it.isoformat() for it in shown] == expected
    assert shown.dt.to_string("%FT%T%:z").to_list() == expected
    calendar = Calendar("Mon-Sun 09:00-17:00", zone=zone)
    before, at, after = (calendar.worked(log.times + step * HOUR) for step in (-1, 0, 1))
    assert (at - before).tolist() == [0, 0]
    assert (after - at).tolist() == [HOUR, HOUR]
