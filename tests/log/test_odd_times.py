"""Placeholders, mistyped years and bare dates change nothing but their own rows."""

from datetime import date, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casecast
from casecast.log.event_log import ACTIVITY, CASE, START, TIME
from tests.log.samples import csv_text, noted, same_events

STEPS = ("Register", "Check", "Pay", "Archive")
EVENTS = pl.DataFrame(
    [
        (f"K{case}", step, datetime(2024, 1, 8, 9, 30) + timedelta(hours=21 * case + 5 * at))
        for case in range(60)
        for at, step in enumerate(STEPS)
    ],
    ["case", "activity", "time"],
    orient="row",
)
ROW, WHEN = pl.row_index(), pl.col("time")


def with_time(rows, time, table=EVENTS):
    return table.with_columns(time=pl.when(ROW.is_in(rows)).then(time).otherwise(WHEN))


@pytest.mark.parametrize(
    ("rows", "time"),
    [
        ([7], datetime(1970, 1, 1)),
        (list(range(7, 240, 4)), datetime(1969, 12, 31, 19)),
        ([7], datetime(2004, 1, 9)),
        ([7], datetime(2025, 12, 9)),
        ([7], datetime(2042, 1, 9)),
        (list(range(7, 240, 4)), datetime(2099, 12, 31)),
    ],
)
def test_a_stray_time_is_set_aside_and_named(rows, time, read):
    log = read(csv_text(with_time(rows, time)))
    same_events(log, casecast.read_log(EVENTS.filter(~ROW.is_in(rows))))
    noted(log, f"{time:%F} in row 9")


def test_a_stray_end_leaves_the_start(read):
    table = EVENTS.with_columns(start=WHEN - timedelta(hours=1))
    same_events(
        read(csv_text(with_time([7], datetime(2052, 1, 9), table))),
        read(csv_text(with_time([7], None, table))),
    )


@pytest.mark.parametrize(
    "table",
    [
        with_time([239], datetime(2024, 12, 1)),
        with_time([0], datetime(2019, 1, 1)),
        with_time([238, 239], datetime(2025, 12, 1)),
        with_time(list(range(8)), WHEN.dt.offset_by("-15y")),
        EVENTS[:12].with_columns(time=WHEN + pl.duration(days=ROW.cast(int) ** 2 * -50)),
        EVENTS.with_columns(time=WHEN.dt.offset_by("-54y7d")),
    ],
    ids=["late end", "old case", "reopened", "old batch", "sparse", "simulated from 1970"],
)
def test_an_honest_gap_loses_nothing(table):
    assert len(casecast.read_log(table)) == len(table)


def test_a_mistyped_year_changes_no_other_case(claims, fast_model):
    typo = claims[-1].with_columns(WHEN.dt.offset_by("27y"))
    assert_frame_equal(fast_model.predict(pl.concat([claims, typo])), fast_model.predict(claims))
    assert_frame_equal(
        fast_model.predict(pl.concat([claims[-2:], typo])), fast_model.predict(claims[-2:])
    )


@pytest.mark.parametrize(
    "zero",
    ["0000-00-00T00:00:00.000", "0000-00-00 00:00:00.000000Z", "00.00.0000 00:00", "00/00/00"],
)
def test_a_zero_date_is_no_time(zero, read):
    text = "case,activity,start,end\n1,a,2024-01-13 9:00,2024-01-13 10:00\n1,b,2024-01-14 9:00,"
    same_events(read(text + zero), read(text))


def with_bare_dates(activity, dates, times):
    is_bare = pl.col("activity") == activity
    return EVENTS.with_columns(
        time=pl.when(is_bare).then(WHEN.dt.strftime(dates)).otherwise(WHEN.dt.strftime(times))
    )


@pytest.mark.parametrize("activity", ["Register", "Check", "Archive"])
@pytest.mark.parametrize("is_backwards", [False, True])
@pytest.mark.parametrize(
    ("dates", "times"),
    [
        ("%F", "%F %T"),
        ("%d.%m.%Y", "%F %T"),
        ("%F", "%m/%d/%Y %R"),
        ("%F 00:00", "%F %T"),
        ("%F", "%FT%T+02:00"),
    ],
)
def test_bare_dates_keep_their_place_and_their_day(activity, is_backwards, dates, times):
    table = with_bare_dates(activity, dates, times)
    log = casecast.read_log(table.reverse() if is_backwards else table)
    assert log.events[ACTIVITY].to_list() == list(STEPS) * 60
    by_case = log.events.sort(pl.col(CASE).str.slice(1).cast(int), maintain_order=True)
    assert log.read_options.show_times(by_case[TIME]).dt.date().equals(EVENTS["time"].dt.date())
    assert log.events[START].equals(log.events[TIME])


def test_a_shuffled_file_says_nothing_of_a_time_at_midnight():
    table = with_bare_dates("Check", "%F 00:00", "%F %T")
    log = casecast.read_log(table.sample(fraction=1, shuffle=True, seed=1))
    checks = log.read_options.show_times(log.times).filter(log.events[ACTIVITY] == "Check")
    assert set(checks.dt.hour()) == {0}


def test_bare_dates_in_either_order_of_day_and_month_are_refused(refused):
    refused(csv_text(with_bare_dates("Check", "%d/%m/%Y", "%F %T")[:8]), "day and month")


@pytest.mark.parametrize("hour", range(9, 17))
def test_a_log_until_a_time_is_the_export_of_that_time(hour):
    rows = [("1", "a", 9, 15), ("2", "c", 10, 16), ("2", "b", 10, 13), ("1", "d", 11, 12)]
    on_the_day = pl.lit(date(2024, 3, 30)).cast(pl.Datetime) + pl.duration(hours=pl.col("start"))
    table = pl.DataFrame(rows, ["case", "activity", "start", "end"], orient="row").with_columns(
        start=on_the_day, end=on_the_day + pl.duration(hours=pl.col("end") - pl.col("start"))
    )
    table[0, "end"] += timedelta(days=2)  # after the clocks change
    now = datetime(2024, 3, 30, hour)
    export = table.filter(pl.col("start") <= now).with_columns(
        end=pl.when(pl.col("end") <= now).then("end")
    )
    options = {"time": "end", "start_time": "start", "time_zone": "Europe/Berlin"}
    options |= {"case": "case", "activity": "activity"}
    log = casecast.read_log(table, **options)
    assert_frame_equal(
        log.until(log.read_options.parse_time(now)).events,
        casecast.read_log(export, **options).events,
    )


def test_a_list_as_of_a_time_is_the_list_of_that_export(claims):
    table = claims.with_columns(start=WHEN - timedelta(hours=30))
    model = casecast.train(table, "duration > 10d", preset="fast")
    for now in table["time"].quantile(0.8), table["start"].min() + timedelta(hours=20):
        export = table.filter(pl.col("start") <= now).with_columns(pl.when(now >= WHEN).then(WHEN))
        assert_frame_equal(model.predict(table, as_of=now), model.predict(export, as_of=now))
