"""Working time on the days that a country moves, and calendars that cannot be right."""

from datetime import date, datetime, timedelta

import holidays
import numpy as np
import polars as pl
import pytest

import casecast
from casecast.log.event_log import DAY, HOUR
from casecast.rules.calendar import Calendar
from casecast.rules.rule import compile_rule


def hours_on(days, *entries, hours="Mon-Fri 09:00-17:00"):
    midnights = np.array(days, "datetime64[us]").astype(np.int64)
    calendar = Calendar(hours, entries)
    return ((calendar.worked(midnights + DAY) - calendar.worked(midnights)) // HOUR).tolist()


def log_in(year):
    times = [datetime(year, 3, 4), datetime(year, 3, 5)]
    return casecast.read_log(pl.DataFrame({"case": "a", "activity": "x", "time": times}))


@pytest.mark.parametrize("entry", ["CN", "HU", "RU", "TW", "DE-BY", "GB-SCT", "US-CA"])
def test_the_working_days_are_those_of_the_library(entry):
    days = [date(2021, 1, 1) + timedelta(it) for it in range(4 * 365)]
    known = holidays.country_holidays(*entry.split("-"), years=range(2020, 2026))
    assert hours_on(days, entry) == [8 * known.is_working_day(day) for day in days]


@pytest.mark.parametrize(
    ("entries", "day", "expected"),
    [
        (["CN"], "2024-10-12", 8),  # a Saturday that makes up for National Day
        (["CN", "2024-10-12"], "2024-10-12", 0),
        (["CN"], "2024-10-19", 4),
        (["SE"], "2024-12-24", 0),
        (["DE-Augsburg"], "2024-08-08", 0),
        (["DE-BY"], "2024-08-08", 8),
        (["NZ-South-Canterbury"], "2024-09-23", 0),
    ],
)
def test_single_days(entries, day, expected):
    assert hours_on([day], *entries, hours="Mon-Fri 09:00-17:00; Sat 09:00-13:00") == [expected]


@pytest.mark.parametrize(
    ("entry", "year"), [("ES", 2005), ("IN", 2000), ("IN", 2036), ("NP", 2060), ("US", 1965)]
)
def test_years_without_their_holidays_are_refused(entry, year):
    compile_rule("duration > 2d working", log_in(2024), holidays=[entry])
    with pytest.raises(casecast.InputError, match=f"{entry} are known from .* runs from {year}"):
        compile_rule("duration > 2d working", log_in(year), holidays=[entry])


def test_a_model_refuses_such_years_too(claims):
    model = casecast.train(claims, "duration > 8d working", holidays=["ES"], preset="fast")
    with pytest.raises(casecast.InputError, match="ES are known from"):
        model.predict(claims.with_columns(pl.col("time").dt.offset_by("-20y")))


def test_another_weekend_needs_its_hours():
    with pytest.raises(casecast.InputError, match="Friday is a day of rest in IL"):
        compile_rule("duration > 2d working", log_in(2024), holidays=["IL"])
    options = {"holidays": ["IL"], "working_hours": "Mon-Fri 09:00-17:00"}
    assert compile_rule("duration > 2d working", log_in(2024), **options).calendar.holidays
