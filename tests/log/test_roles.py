import random

import polars as pl
import pytest

import casecast
from casecast.log.event_log import ACTIVITY, CASE, HOUR, START, TIME
from casecast.log.records import read_records
from tests.log.samples import CLEAN, csv_text, noted

FOUR = CLEAN.select("case", "activity", "time", "resource")


@pytest.mark.parametrize(
    "names",
    [
        "case:concept:name,concept:name,time:timestamp,org:resource",
        "Case ID,Activity,Complete Timestamp,Resource",
        "_CASE_KEY,ACTIVITY_EN,EVENTTIME,USER_NAME",
        "case_id,activity_id,timestamp,resource_id",
        "number,incident_state,sys_updated_at,sys_updated_by",
        "documentkey,newvalue,sys_created_on,user",
        "OBJECTID,TCODE,UDATE,USERNAME",
        "Vorgang,Aktivität,Zeitstempel,Bearbeiter",
        "claim_ref,what happened,logged,user",
        "claim,milestone,logged,agent",
    ],
)
def test_usual_and_unusual_names(names, read):
    table = CLEAN.select(*FOUR.columns, "cost", "channel", "due")
    table.columns = [*names.split(","), "cost", "channel", "due"]
    roles = read(csv_text(table)).read_options.roles()
    assert roles == dict(zip(names.split(","), FOUR.columns, strict=True))


def test_a_guess_is_shown(read):
    log = read(csv_text(FOUR.rename({"case": "claim_ref"})))
    noted(log, '"claim_ref"', "--case")
    assert 'case: "claim_ref"' in repr(log)


def test_a_clean_log_needs_no_notes(clean):
    assert clean.notes == ()


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (
            FOUR.rename({"case": "order_id"}).with_columns(
                customer_id=pl.col("order_id").str.tail(1)
            ),
            ['"order_id" or "customer_id"', "--case"],
        ),
        (FOUR.rename({"activity": "a", "resource": "b"}), ['"a" or "b"', "--activity"]),
        (
            FOUR.rename({"time": "seen"}).with_columns(sent=pl.col("seen").dt.offset_by("1h")),
            ['"seen" or "sent"', "--time"],
        ),
        (FOUR.drop("time"), ["no column for the time", '"resource"', "--time"]),
        (CLEAN.unique("case"), ["one row for each case", "--cases"]),
    ],
)
def test_doubt_is_a_question(table, words, refused):
    refused(csv_text(table), *words)


def test_options_name_and_join_columns(read, refused):
    text = "a,b,what,how,on,at\n1+2,3,C++,go,2024-01-13,9:00\n1,2+3,x,,2024-01-13,9:30\n1,2+3,x,y,2024-01-13,9:45"  # noqa: E501
    log = read(text, case=["A", "b"], activity=["what", "how"], time=["on", "at"])
    assert log.case_ids.to_list() == ["1\\+2+3", "1+2\\+3"]
    assert log.events[ACTIVITY].to_list() == ["C\\+\\++go", "x+", "x+y"]
    assert log.summary()["last_time"] == "2024-01-13T09:45:00"
    refused(text, 'no column "whatt"', 'Did you mean "what"', activity="whatt")


@pytest.mark.parametrize(
    "names", ["start,end", "Start Timestamp,timestamp", "timestamp,end_time", "job_from,job_until"]
)
def test_start_and_end_either_of_them_blank(names, read):
    log = read(
        f"case,activity,{names}\n"
        "1,long,2024-01-01 01:00,2024-01-01 09:00\n"
        "1,running,2024-01-01 03:00,\n"
        "1,instant,NULL,2024-01-01 02:00\n"
        "1,skewed,2024-01-01 06:00,2024-01-01 05:00\n"
    )
    hours = log.events.select(ACTIVITY, pl.col(START, TIME) // HOUR % 24).rows()
    assert hours == [("instant", 2, 2), ("running", 3, 3), ("skewed", 5, 5), ("long", 1, 9)]
    noted(log, "1 event without an end")
    noted(log, "Moved the start of 1 event")


def test_dates_of_the_whole_case_are_attributes(read):
    table = FOUR.with_columns(
        start_date=pl.min("time").over("case"), end=pl.max("time").over("case")
    )
    reading = read(csv_text(table)).read_options
    assert (reading.time, reading.start_time) == (("time",), ())
    assert reading.attributes["end"] == "time"


@pytest.mark.parametrize("other", ["start_date", "date", "time"])
def test_a_known_name_does_not_make_a_column_the_time(other, read):
    table = FOUR.rename({"time": "changed"})
    cells = pl.len() if other == "time" else pl.min("changed").over("case")
    assert read(csv_text(table.with_columns(cells.alias(other)))).read_options.time == ("changed",)


def test_separate_dates_and_clocks_of_start_and_end(read):
    log = read(
        "case,activity,Start Date,Start Time,End Date,End Time\n"
        "1,a,13/01/2024,9:00,13/01/2024,10:00\n1,b,13/01/2024,11:00,,"
    )
    assert log.events.select(pl.col(START, TIME) // HOUR % 24).rows() == [(9, 10), (11, 11)]


def test_a_clock_belongs_to_one_date(read):
    reading = read(
        "case,activity,start,date,time\n1,a,2024-01-01,2024-01-02,9:00\n1,b,2024-01-03,,"
    ).read_options
    assert (reading.start_time, reading.time) == (("start",), ("date", "time"))


def test_an_activity_instance_is_no_case(read):
    rows = (f"{it // 6},{'abc'[it // 2 % 3]},{it // 2},2024-01-01 10:{it:02}" for it in range(60))
    reading = read("patient,handling,handling_id,time\n" + "\n".join(rows)).read_options
    assert (reading.case, reading.activity) == (("patient",), ("handling",))


def test_a_lifecycle_is_known_by_its_values(read):
    log = read(
        "case,job,status,time\n1,a,start,2024-01-01\n1,a,complete,2024-01-02\n1,b,start,2024-01-03"
    )
    assert (log.read_options.activity, log.read_options.lifecycle) == (("job",), "status")
    assert log.events["status"].to_list() == ["start", "complete", "start"]


def test_ties_keep_the_order_of_the_file_or_of_a_sequence(read):
    rows = (
        "2,x,2024-01-02,1\n1,b,2024-01-01,10\n1,c,2024-01-03,11\n1,a,2024-01-01,9\n3,y,2024-01-01,1"
    )
    plain, sequenced = (read(f"case,activity,time,{name}\n{rows}") for name in ("n", "SORTING"))
    assert "".join(plain.events[ACTIVITY]) == "bacyx"
    assert "".join(sequenced.events[ACTIVITY]) == "abcyx"
    assert sequenced.events[CASE].to_list() == list("11132")
    assert sequenced.read_options.roles()["SORTING"] == "sequence"


def test_a_sequence_that_defies_time_is_an_attribute():
    log = casecast.read_log(FOUR.with_columns(seq=-pl.int_range(pl.len())))
    assert log.read_options.sequence is None
    assert log.read_options.attributes["seq"] == "number"


def test_odd_column_names(read):
    log = read(
        "case,activity,time,@time,x,x,*,\n1,a,2024-01-01,1,2,3,4,p\n1,b,2024-01-02,1,2,3,4,q"
    )
    assert list(log.read_options.attributes) == ["@time (4)", "x", "x (6)", "*", "column 8"]


def claims_with(**columns):
    """The clean log's case, activity and time under other names, among further columns."""
    return csv_text(CLEAN.select(**columns))


CLERK = (pl.int_range(pl.len()) * 3 % 7).cast(pl.String)
EARLIER = pl.col("activity").shift().over("case")


def test_an_id_that_pandas_wrote_as_a_float(save):
    ids = pl.col("case").rank("dense")
    floats = claims_with(id=ids.cast(float), stages="activity", dt="time")
    log = casecast.read_log([save(floats), save(claims_with(id=ids, stages="activity", dt="time"))])
    assert (log.case_count, len(log)) == (CLEAN["case"].n_unique(), len(CLEAN))
    assert casecast.read_log(save(floats)).case_ids.equals(log.case_ids)


def test_which_ids_are_one_case(read, refused):
    ids = ["1001", "1001.0", "1001.0000", "007", "7", "7.0", "1.000", "1", "1.10", "1.1", "NA"]
    text = "case,activity,time\n" + "".join(
        f"{it},{step},2024-01-13\n" for step in ("2.0", "010") for it in ids
    )
    log = read(text)
    assert log.case_ids.to_list() == ["1001", "007", "7", "1.000", "1", "1.10", "1.1", "NA"]
    assert set(log.events[ACTIVITY]) == {"2.0", "010"}
    record = {"case": "1001.0", "activity": "a", "time": "2024-01-13"}
    assert read_records([record], log.read_options)[0].case_ids.to_list() == ["1001"]
    refused(text + "nan,a,2024-01-13\n", "case id", "null", "row 24")


def test_a_history_with_several_ids_and_times(read):
    text = claims_with(
        Id=pl.int_range(pl.len()),
        LeadId="case",
        HandlerId=CLERK,
        Phase_Status="activity",
        Recorded="time",
        Renewal=pl.col("time").dt.offset_by("20d").dt.date(),
        LastModifiedDate=pl.col("time").dt.offset_by("7m"),
    )
    assert read(text).read_options.roles() == {
        "LeadId": "case",
        "Phase_Status": "activity",
        "Recorded": "time",
    }


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("first", ["Created", None])
@pytest.mark.parametrize("names", [("From", "To"), ("status_old", "status_new"), ("z", "na")])
def test_a_change_of_status_is_named_by_the_new_status(names, first, newest_first, read):
    old = EARLIER.fill_null(pl.lit(first, pl.String))
    table = CLEAN.select("case", "time", old.alias(names[0]), pl.col("activity").alias(names[1]))
    table = table.with_columns(desk="Desk " + CLERK).sort("time", descending=newest_first)
    assert read(csv_text(table)).read_options.activity == names[1:]


def test_a_handover_is_no_activity(refused):
    giver = ("Desk " + CLERK).shift(fill_value="Desk 0")
    text = claims_with(case="case", time="time", what="activity", a=giver, b="Desk " + CLERK)
    refused(text, '"what" or', "--activity")


@pytest.mark.parametrize("names", [("intime", "outtime"), ("Login", "Logout"), ("t1", "t2")])
def test_a_start_and_an_end_under_other_names(names, read):
    end = pl.col("time").dt.offset_by("1s")
    text = claims_with(case="case", activity="activity", **{names[1]: end, names[0]: "time"})
    reading = read(text).read_options
    assert reading.start_time + reading.time == names


def test_times_that_overlap_the_next_event_are_no_start_and_end(refused):
    later = pl.col("time").dt.offset_by("30d7m")
    refused(claims_with(case="case", activity="activity", t1="time", t2=later), '"t1" or "t2"')


def test_activities_without_a_name_are_known_by_their_code(read, refused):
    is_named = pl.col("activity") != CLEAN["activity"][0]
    columns = {"case": "case", "time": "time", "Activity": pl.when(is_named).then("activity")}
    columns["kind"] = pl.when(is_named).then(pl.lit("task")).otherwise(pl.lit("start"))
    refused(claims_with(**columns), '"Activity" is blank')
    log = read(claims_with(**columns, node=pl.col("activity").str.to_lowercase()))
    assert log.read_options.activity == ("node",)


@pytest.mark.parametrize("sections", [4, 50])
def test_a_category_is_no_case_where_people_could_be(sections, refused):
    draw = random.Random(0).randrange
    rows = (
        f"2024-01-13 {it // 60}:{it % 60:02},Learner {draw(30)},Part {draw(sections)},e{draw(6)}\n"
        for it in range(400)
    )
    refused("Time,User name,Section,Event name\n" + "".join(rows), '"User name"', "--case")
