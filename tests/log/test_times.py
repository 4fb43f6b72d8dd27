from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from babel.dates import format_datetime
from hypothesis import given
from hypothesis import strategies as st

import casecast
from casecast.log.event_log import UTC_OFFSET
from casecast.log.values.time_guess import AS_NUMBERS, DATES
from casecast.log.values.times import (
    NO_OFFSET,
    NO_TIME,
    Clocks,
    join_time,
    join_times,
    parse_time,
    parse_times,
)
from casecast.log.values.zones import Zone
from tests.log.samples import noted

MOMENTS = st.datetimes(datetime(1969, 1, 1), datetime(2068, 1, 1))


def micros(time):
    return (
        time.replace(tzinfo=time.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    ) // timedelta(microseconds=1)


def text_of(*times):
    return "case;activity;time\n" + "".join(f"1;a;{time}\n" for time in times)


@given(
    st.lists(MOMENTS, min_size=1, max_size=4),
    st.sampled_from(
        [
            *("%Y-%m-%d %H:%M:%S.%f", "%d/%m/%y %I:%M %p", "%m.%d.%Y", "%d %B %Y, %H:%M:%S"),
            *("%H:%M %d-%m-%Y", "%Y%m%d%H%M%S", "%d%m%Y", "%a %b %d %H:%M:%S %Y", "%Y-%m-%dT%H"),
        ]
    ),
)
def test_formats_are_read_as_strptime_reads_them(times, format):
    texts = [time.strftime(format) for time in times] * 129  # Fewer are read one at a time.
    expected = [micros(datetime.strptime(text, format)) for text in texts]
    assert parse_times(pl.Series(texts), format).wall.tolist() == expected
    assert [parse_time(text, format)[0] for text in texts[:4]] == expected[:4]


@given(MOMENTS, st.integers(-14 * 60, 14 * 60))
def test_offsets(time, minutes):
    text = time.replace(tzinfo=timezone(timedelta(minutes=minutes))).isoformat()
    assert parse_time(text, "%Y-%m-%d") == (micros(time), minutes * 60)


@given(st.integers(1890, 2110), st.integers(0, 13), st.integers(27, 32))
def test_only_real_days_are_read(year, month, day):
    try:
        expected = (micros(datetime(year, month, day)), NO_OFFSET)
    except ValueError:
        expected = None
    assert parse_time(f"{year}-{month}-{day}", "%Y-%m-%d") == expected


PIECES = ["2024-", "1", "02", "31", "-", "/", ".", " ", "T", ":", "12:30", "Z", "+01", "pm", "é\n"]


@given(
    st.lists(st.lists(st.sampled_from(PIECES)).map("".join), max_size=5),
    st.sampled_from(DATES + AS_NUMBERS),
)
def test_a_column_is_read_as_each_value_alone(texts, format):
    texts += [f"{day}{text}" for text in texts for day in ("2024-01-02", "1/2/24 1", "2 Mai 24 ")]
    texts *= 129  # Fewer are read one at a time.
    column = parse_times(pl.Series(texts, dtype=pl.String), format)
    expected = [parse_time(text, format) or (NO_TIME, NO_OFFSET) for text in texts]
    assert list(zip(*column, strict=True)) == expected


@pytest.mark.parametrize("needs_clock", [False, True])
def test_a_column_is_joined_as_each_value_alone(needs_clock):
    days = [None, "NULL", "2024-01-02", "2024-01-02 00:00:00"]
    clocks = [None, "nan", "9:00", "1899-12-31 09:00:00", "2024-01-02T09:00:00"]
    pairs = [(day, clock) for day in days for clock in clocks]
    columns = [pl.Series(part) for part in zip(*pairs, strict=True)]
    joined = join_times(columns, needs_clock=needs_clock)
    assert joined.to_list() == [join_time(pair, needs_clock=needs_clock) for pair in pairs]


@pytest.mark.parametrize("name", ["Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe"])
def test_zones_agree_with_the_standard_library(name):
    walls = [datetime(2017, 1, 1) + timedelta(minutes=47 * step) for step in range(12_000)]
    expected = [micros(wall.replace(tzinfo=ZoneInfo(name))) for wall in walls]
    clocks = Clocks(np.array([micros(it) for it in walls]), np.full(len(walls), NO_OFFSET))
    times, offsets = Zone(name, 0).place_all(clocks)
    assert times.tolist() == expected
    alone = [Zone(name, 0).place(int(wall), NO_OFFSET) for wall in clocks.wall]
    assert alone == list(zip(times, offsets, strict=True))


@pytest.mark.parametrize("language", ["de", "fr", "es", "pt", "nl", "sv", "pl", "cs", "ru", "tr"])
@pytest.mark.parametrize("pattern", ["EEE, dd MMM yyyy HH:mm:ss Z", "EEEE d MMMM yyyy H:mm"])
def test_names_in_other_languages(language, pattern, read):
    times = [datetime(2024, 1, 1, 8, 5) + timedelta(hours=43 * step) for step in range(200)]
    log = read(text_of(*(format_datetime(it, pattern, locale=language) for it in times)))
    assert log.times.tolist() == [micros(it) for it in times]


def test_a_word_that_is_no_weekday_makes_no_time(refused):
    refused(text_of("Mo, 08 Jan 2024", "before 09 Jan 2024"), "before 09 Jan 2024")


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("%a %b %d %H:%M:%S %z %Y", "Mon Jan 8 10:08:00 CET 2024"),
        ("%FT%T%.f%:z", "2024-01-08T10:08:00.000+01:00"),
        ("%-d/%-m/%Y %I:%M %p", "8/1/2024 10:08 AM +0100"),
        ("%H:%M %z %d.%m.%Y", "10:08 +0100 08.01.2024"),
        ("%Y%m%d %H%M%S", "20240108 100800+01"),
    ],
)
def test_notations_that_a_model_may_have_saved(format, text, read):
    log = read(text_of(*[text] * 200), time_format=format)
    assert set(log.times) == {micros(datetime(2024, 1, 8, 9, 8))}


def test_the_repeated_and_the_missing_hour(read):
    log = read(text_of("2024-03-31 02:30", "2024-10-27 02:30"), time_zone="Europe/Berlin")
    summary = log.summary()
    assert summary["first_time"] == "2024-03-31T03:30:00+02:00"
    assert summary["last_time"] == "2024-10-27T02:30:00+02:00"
    noted(log, "2 times", "repeats or skips")


def test_offsets_order_events_and_keep_the_local_time(read):
    times = text_of("2024-10-27T02:10:00+01:00", "2024-10-27T02:50:00.5+02:00")
    assert read(times).events[UTC_OFFSET].to_list() == [7200, 3600]
    assert read(times, time_zone="Asia/Tokyo").events[UTC_OFFSET].to_list() == [32400] * 2


def test_a_format_is_proven_on_all_rows(read):
    log = read(text_of(*["01/02/2024 10:00"] * 500, "01/13/2024", *["01/02/2024 9:00:01.25"] * 500))
    assert log.summary()["first_time"] == "2024-01-02T09:00:01.250000"


def test_another_column_or_an_option_settles_the_order(read):
    log = read("case,activity,time,due\n1,a,01/02/2024,13/02/2024\n1,b,02/02/2024,13/02/2024")
    assert log.summary()["first_time"] == "2024-02-01T00:00:00"
    log = read(text_of("01/02/2024 10:00", "01/03/2024 10:00:30"), time_format="%m/%d/%Y %H:%M")
    assert log.summary()["last_time"] == "2024-01-03T10:00:30"


@pytest.mark.parametrize(
    ("times", "options", "words"),
    [
        (["01/02/2024", "03/04/2024"], {}, ["day and month", "--time-format '%d/%m/%Y'", "row 2"]),
        (["24-01-15", "24-01-15"], {}, ["day and month", "%y-%m-%d"]),
        (
            ["13/02/2024", "14/02/2024", "02/15/2024"],
            {},
            ["mix day first", '"02/15/2024" in row 4'],
        ),
        (["2024-02-28", "2024-02-30", "soon"], {}, ["2 times", '"2024-02-30" in row 3']),
        (["2024-02-28", "13/02/2024"], {}, ["1 time"]),
        (["2024-02-28 25:00", "2024-02-28"], {}, ["1 time", "25:00"]),
        (["1", "2"], {}, ["2 times", '"time"']),
        (["2024-02-28", ""], {}, ["no time", "1 event", "row 3"]),
        (["2024-02-28", "9999-12-31"], {}, ["no time", "row 3"]),
        (["2024-02-28 10:00Z", "2024-02-28 11:00"], {}, ["offset", "--time-zone", "row 3"]),
        (["13/02/2024"] * 2, {"time_format": "%m/%d/%Y"}, ["13/02/2024", "%m/%d/%Y"]),
        (["2024-02-28"] * 2, {"time_format": "dd/MM/yyyy"}, ["not a time format"]),
        (["2024-02-28"] * 2, {"time_zone": "Europe/Berln"}, ['"Europe/Berlin"']),
    ],
)
def test_refused_times(times, options, words, refused):
    refused(text_of(*times), *words, **options)


def test_a_time_that_a_user_types(read):
    reading = read(text_of("13.01.2024", "14.01.2024"), time_zone="Europe/Berlin").read_options
    midnight = micros(datetime(2024, 2, 2, 23))
    for time in "03.02.2024", "2024-02-03", date(2024, 2, 3), "2024-02-02T23:00Z":
        assert reading.parse_time(time) == midnight
    assert str(reading.show_times(np.array([midnight]))[0]) == "2024-02-03 00:00:00+01:00"
    with pytest.raises(casecast.InputError, match="not a time"):
        reading.parse_time("yesterday")


def test_a_log_without_a_zone_is_shown_without_one(clean):
    assert clean.read_options.show_times(clean.times).dtype == pl.Datetime("us")
