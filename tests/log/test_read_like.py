"""Later files and live records are read as the training log was."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casecast
from casecast.log.event_log import TIME
from casecast.log.read import read_like
from casecast.log.read_options import ReadOptions
from casecast.log.records import read_records, to_records
from casecast.storage.parts import from_data, to_data
from tests.log.samples import CLEAN, csv_text, noted, same_events, xes_text
from tests.logs import log_of

HEADER = "Case;Activity;Time;Code;Amount;Due\n"
TRAINING = HEADER + "1;a;13/01/2024 10:00;A7;1.234,5;20/01/2024\n1;b;14/01/2024 10:00;B;2;\n"
EVENT = {"Case": 9, "Activity": "a", "Time": "03/02/2024 10:00", "Code": "007"}
EXPECTED = ("9", "a", 1706950800000000, 1706950800000000, 3600, "007", 1234)


@pytest.fixture
def reading(read):
    saved = json.dumps(to_data(read(TRAINING, time_zone="Europe/Berlin").read_options))
    return from_data(json.loads(saved), ReadOptions)


def test_a_small_file_from_the_third_of_a_month(reading, save):
    log = read_like(save(HEADER + "9;a;03/02/2024 10:00;007;1.234;04/02/2024"), reading)
    assert log.events.row(0) == (*EXPECTED, datetime(2024, 2, 3, 23, tzinfo=UTC))
    assert log.read_options == reading


def test_a_log_that_was_read_on_its_own_is_read_again(reading, read):
    rows = "9,a,2024-02-03 10:00,1.50,1.234,04/02/2024\n9,b,2024-02-04 10:00,7,2.345,\n"
    log = read(HEADER.replace(";", ",") + rows)
    assert log.read_options.attributes == {"Code": "number", "Amount": "number", "Due": "text"}
    again = read_like(log.filter(np.array([True, False])), reading)
    due = datetime(2024, 2, 3, 23, tzinfo=UTC)
    assert again.events.rows() == [(*EXPECTED[:5], "1.50", 1234, due)]
    assert read_like(again, reading) is again


def test_a_log_that_was_changed_by_hand_keeps_its_changes(clean):
    changed = replace(clean, events=clean.events.with_columns(clean.events["cost"] * 2))
    other = replace(clean.read_options, attributes={"cost": "number"})
    assert read_like(changed, other).events["cost"].equals(changed.events["cost"])
    made = log_of("ab", "c", n=[7, 8, None])
    as_text = read_like(made, replace(made.read_options, attributes={"n": "text"}))
    assert as_text.events["n"].to_list() == ["7", "8", None]
    assert as_text.events[TIME].equals(made.events[TIME])


def test_a_proven_change_of_format_reaches_the_other_columns(reading, save):
    log = read_like(save(HEADER + "9;a;02/13/2024 10:00;x;1.5;03/04/2024"), reading)
    assert log.summary()["first_time"] == "2024-02-13T10:00:00+01:00"
    assert log.events.row(0)[-2:] == (1.5, datetime(2024, 3, 3, 23, tzinfo=UTC))
    noted(log, "%m/%d/%Y")


def test_a_json_number_has_a_decimal_point_whatever_training_had(reading, save):
    log = read_like(save(json.dumps(EVENT | {"Amount": 1.234})), reading)
    assert log.events["Amount"][0] == 1.234


def test_values_that_no_longer_fit_are_counted(reading, save):
    log = read_like(save(HEADER + "9;a;03/02/2024;x;lots;soon\n8;a;03/02/2024;x;2,5;"), reading)
    assert log.events["Amount"].to_list() == [None, 2.5]
    noted(log, '"Amount" has 1 value', '"lots"', "missing")
    noted(log, '"Due" has 1 value', '"soon"', "missing")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEADER, "no events"),
        (HEADER + "9;a;03.02.2024;x;1;", "03.02.2024"),
        ("Activity;Time;Code\na;03/02/2024;x", 'lacks "Case"'),
        ("Case;Activity;Due\n1;a;03/02/2024", 'lacks "Time"'),
    ],
)
def test_refused_files(text, words, reading, save):
    with pytest.raises(casecast.InputError, match=words):
        read_like(save(text), reading)


def test_absent_attributes(clean, save):
    table = CLEAN.drop("refund")
    assert (
        "refund" not in read_like(save(csv_text(table)), clean.read_options).read_options.attributes
    )
    log = read_like(save(xes_text(table)), clean.read_options)
    assert log.events["refund"].null_count() == len(log)
    noted(log, '"refund"')


def test_trained_on_xes_and_scored_on_csv(read, save):
    trained = read(xes_text())
    same_events(read_like(save(csv_text()), trained.read_options), trained)


def test_records_are_read_as_files_are(reading):
    later = {"CASE": "9", "activity": "b", "Time": datetime(2024, 2, 4), "Amount": 1.234, "x": [1]}
    log, positions = read_records([later, EVENT | {"Amount": "1.234"}], reading)
    assert positions.tolist() == [1, 0]
    assert log.events.row(0) == (*EXPECTED, None)
    assert log.events.row(1)[-3:] == (None, 1.234, None)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"Case": " "}, '"Case" is missing'),
        ({"Activity": None}, '"Activity" is missing'),
        ({"Time": None}, '"Time" is missing'),
        ({"Time": "02/13/2024"}, '"Time" is "02/13/2024"'),
        ({"Amount": True}, '"Amount" is "true"'),
        ({"Amount": 10**400}, '"Amount"'),
        ({"Code": {"a": 1}}, '"Code" is a list or an object'),
        ({"Code": "\ud800"}, '"Code"'),
        ({"Code": "x" * 200_000}, '"Code" is longer'),
    ],
    ids=lambda value: "",
)
def test_a_bad_record_is_named(change, words, reading):
    with pytest.raises(casecast.InputError, match=f"Event 2: {words}"):
        read_records([EVENT, EVENT | change], reading)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (csv_text(), {}),
        (csv_text(), {"time_zone": "America/New_York", "case": ["channel", "case"]}),
        (csv_text(times=lambda it: f"{it}+0{it.day % 3}:30"), {"activity": ["activity", "urgent"]}),
        ("case,activity,start,date,time\n1,a,2024-01-01,2024-01-02,9:00\n1,b,2024-01-03,,", {}),
        (
            "case,activity,day,from,to\n1,a,2024-01-01,8:00,9:00\n1,b,2024-01-01,10:00,",
            {"time": ["day", "to"], "start_time": ["day", "from"]},
        ),
    ],
    ids=["naive", "zone", "offsets", "start", "shared date"],
)
def test_records_give_the_same_events_back(text, options, read):
    log = read(text, **options)
    records = json.loads(json.dumps(to_records(log), allow_nan=False))
    again, positions = read_records(records, log.read_options)
    assert again.events.equals(log.events)
    assert again.events.schema == log.events.schema
    assert positions.tolist() == list(range(len(log)))


VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes()


@given(st.sampled_from(CLEAN.columns), VALUES)
def test_any_value_in_a_record_is_read_or_refused(clean, name, value):
    try:
        log, _ = read_records([CLEAN.row(0, named=True) | {name: value}], clean.read_options)
    except casecast.InputError as error:
        assert name in str(error)
    else:
        assert read_records(to_records(log), clean.read_options)[0].events.equals(log.events)
