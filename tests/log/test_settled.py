"""What decides between two readings, and the notes that tell of each change."""

import json

import polars as pl
import pytest

import casecast
from casecast.log.event_log import HOUR, START, TIME
from casecast.log.read import read_like
from casecast.log.values.time_formats import number_of
from casecast.log.values.times import parse_time
from tests.log.samples import CLEAN, csv_text, noted, same_events, xes_text

HEADER = "case,activity,time,x\n"
ROW = "1,a,2024-01-13 9:00,"


def test_a_given_format_settles_the_other_dates(read):
    log = read(HEADER + "1,a,2024-01-13,03/02/2024\n" * 2, time_format="%d/%m/%Y")
    assert log.events["x"].dt.month().to_list() == [2, 2]


def test_an_end_that_is_only_a_date_is_not_before_its_start(read):
    log = read("case,activity,start,end\n" + "1,a,2024-01-13 9:00,2024-01-13\n" * 2)
    assert log.events.select(pl.col(START, TIME) // HOUR % 24).rows() == [(9, 9)] * 2


def test_a_column_that_stands_in_for_the_time_has_its_format(read, save):
    trained = read("case,activity,time\n" + "1,a,13/01/2024\n" * 2)
    later = read_like(save("case,activity,timestamp\n1,a,03/02/2024"), trained.read_options)
    assert later.summary()["first_time"] == "2024-02-03T00:00:00"


def test_the_columns_that_a_user_named_hold_for_a_model(read, clean):
    table = CLEAN.rename({"case": "a", "activity": "b", "time": "c"})
    log = read(csv_text(table), case="a", activity="b", time="c")
    same_events(read_like(log, clean.read_options), clean)


def test_a_ticket_number_is_the_case_beside_other_ids(read):
    table = CLEAN.select("activity", "time", number="case", caller_id=pl.col("case").str.tail(1))
    assert read(csv_text(table)).read_options.case == ("number",)


def test_a_case_table_is_joined_by_the_logs_own_name(read):
    cases = pl.DataFrame({"case": ["1", "2"], "Case ID": ["2", "1"], "x": ["ours", "other"]})
    log = read("case,activity,time\n" + "1,a,2024-01-13\n" * 2, cases=cases)
    assert set(log.events["x"]) == {"ours"}


def test_a_broken_timestamp_does_not_give_way_to_another_date(refused):
    refused("case,activity,timestamp,date\n1,a,24:00.0,2024-01-13\n1,b,25:00.0,2024-01-14", "24:00")


def test_a_last_xes_event_without_an_activity_is_no_footer(refused):
    refused(xes_text(CLEAN[:3]).replace("</trace>\n</log>", "<event/></trace></log>"), "blank")


def test_a_pandas_zone_keeps_its_name():
    table = CLEAN.to_pandas()
    table["time"] = table["time"].dt.tz_localize("Europe/Paris")
    assert casecast.read_log(table).read_options.time_zone == "Europe/Paris"


def test_fields_that_touch_have_all_their_digits():
    assert parse_time("2024111", "%Y%m%d") is None


def test_a_months_name_may_be_cut_short():
    assert number_of("Sept", "months") == number_of("Set", "months") == 9
    assert number_of("Febr", "months") == 2


def test_a_json_object_in_an_event_gives_columns_and_a_list_none(read):
    event = {"case": 1, "activity": "a", "time": "2024-01-13", "x": {"y": 5, "z": [1]}}
    log = read(json.dumps([event] * 2))
    assert log.events["x.y"].to_list() == [5, 5]
    noted(log, "2 lists")


def test_traces_of_one_name_are_one_case(read):
    log = read(xes_text(CLEAN).replace("CL-100002", "CL-100001"))
    assert log.case_count == CLEAN["case"].n_unique() - 1
    noted(log, "Joined 1 trace")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (HEADER + f"{ROW}True\n" * 2, '2 values of "x" the usual spelling'),
        (HEADER + f"{ROW}NULL\n{ROW}b", '1 word such as "nan"'),
        (HEADER + f'{ROW}"1,5"\n' * 2, '"x" with a decimal comma'),
        (HEADER + f"{ROW}1\n,,,\n{ROW}1", "1 empty row"),
        (f"{HEADER}{ROW}1\n" * 2, "1 repeat of the header"),
        (HEADER + "1,a,13.01.2024,1\n" * 2, '"time" as %d.%m.%Y'),
        ("case,activity,date,time\n1,a,2024-01-13,\n1,b,2024-01-13,9:00", "midnight for 1 blank"),
        ("case,activity,start,end\n1,a,2024-01-13,NULL\n1,b,2024-01-14,2024-01-14", '"NULL" in'),
        ((HEADER + f"{ROW}Größe geprüft\n" * 2).encode("cp1252"), "as cp1252; --charset"),
    ],
    ids=lambda value: "",
)
def test_each_change_is_noted(content, words, read):
    noted(read(content), words)


def test_a_column_that_is_left_out_or_only_in_some_files_is_noted():
    log = casecast.read_log([CLEAN[:99].with_columns(tags=["a"]), CLEAN[99:].drop("refund")])
    assert len(log) == len(CLEAN)
    noted(log, 'Left out "tags"')
    noted(log, 'Not every file has "refund"')
