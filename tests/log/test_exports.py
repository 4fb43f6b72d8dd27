"""Exports in the manner of Jira, SAP, bupaR and a German or French spreadsheet."""

import json
from datetime import date, datetime, timedelta

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import casecast
from casecast.log.event_log import ACTIVITY, HOUR, START, TIME
from casecast.log.read import read_like
from casecast.log.records import read_records
from tests.log.samples import noted
from tests.log.test_saved_again import workbook, zipped

STEPS = ["Operation", "Review", "Waiting", "Completed"]
EVENTS = [
    {"n": n, "c": n // 4, "k": n % 4, "a": STEPS[(n + n // 4) % 4], "who": "xyz"[n % 3]}
    | {"t": datetime(2024, 1, 5, 1) + timedelta(days=n // 3, minutes=7 * n + 20 * (n % 3))}
    for n in range(120)
]
HEADER = "case,activity,time,x\n"


def export(header, row):
    rows = (row.format(**event, product=event["n"] % 17) for event in EVENTS)
    return "\n".join([header, *rows, ""])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Issue key,Issue id,New Value,Author,Created", "P-{c},1{c},{a},{who},{t:%d/%b/%y %R}"),
        ("Key,Id,Field,To,Author,Created", "P-{c},1{c},status,{a},{who},{t}"),
        ("patient,handling,handling_id,registration_type,time", "{c},{a},{n},start,{t}"),
        ("EBELN,LIFNR,TCODE,CPUDT,CPUTM", "45{c},{product},{a},{t:%Y%m%d},{t:%H%M%S}"),
        ("Auftrag;Vorgang;Datum;Uhrzeit", "{c};{a};{t:%d.%m.%Y};{t:%R} Uhr"),
        ("Fall;Aktivität;Datum;Von;Bis", "{c};{a};{t:%d.%m.%Y};0:00;{t:%R}"),
        ("Case,Activity,Date,In,Out", "{c},{a},{t:%F},0:00,{t:%R}"),
        ("Fall;Aktivität;Datum;Startzeit;Endzeit", "{c};{a};{t:%d.%m.%Y};0:00;{t:%R}"),
        ("Dossier;Étape;Date;Heure", "{c};{a};{t:%d/%m/%Y};{t:%Hh%M}"),
        ("Dossier;Statut;Date de début;Date de fin", "{c};{a};{t:%d/%m/%Y};{t:%d/%m/%Y à %R}"),
        ("Case,Event,Description,Time", "{c},{n},{a},{t}"),
        ("Case,Activity ID,Task,Time", "{c},{n},{a},{t}"),
        ("Case,Activity,Date,Time", "{c},{a},{t:%F},{t:%H.%M.%S}"),
        ("Case,Activity,Date,Time", "{c},{a},{t:%d/%m/%Y},{t:%H.%M}"),
        ("Case,Activity,Date,Time", "{c},{a},{t:%m/%d/%Y} 12:00:00 AM,{t:%I:%M%p} UTC"),
        ("Case,Activity,Date,Time", "{c},{a},{t:%F}T00:00:00Z,{t:%T}"),
        ("Case,Activity,Date,Time", '{c},{a},"{t:%A, %B %d, %Y}",{t:%T}'),
        ("Case,Activity,Date,Time", "{c},{a},{t:%F},{t}"),
        ("Case,Activity,Date,Created At", "{c},{a},{t:%F},{t}"),
        ("Case,Activity,Time\n----,--------,----", "{c},{a},{t}"),
        ("Case,Activity,Time", "{c},{a},{t},"),
        ("Fall;Schritt;Zeit;Betrag, netto", "{c};{a};{t};{n},5"),
        ("Case\tActivity\tTime\tNote", "{c}\t{a}\t{t}\tO'Neil, a, b, c, d, e"),
        ("Case;Activity;Time;Note", '{c};{a};{t};"' + "a,b,c,d\n" * 99 + '"'),
    ],
    ids=lambda text: text[:40],
)
def test_the_same_events(header, row, read, save):
    text = export(header, row)
    log = read(text)
    assert log.lengths.tolist() == [4] * 30
    assert log.events[ACTIVITY].to_list() == [event["a"] for event in EVENTS]
    assert log.times.astype("datetime64[us]").tolist() == [event["t"] for event in EVENTS]
    assert read_like(save(text), log.read_options).events.equals(log.events)


@pytest.mark.parametrize(
    ("header", "row", "words"),
    [
        ("Order,Product ID,Activity,Time", "{c},{product},{a},{t}", '"Product ID" or "Order"'),
        ("Case,Step,Name,Time", "{c},{k},{a},{t}", '"Step" or "Name"'),
        ("Case,Activity,Date,A,B", "{c},{a},{t:%F},0:00,{t:%R}", '"A" or "B"'),
        ("Case,Activity,Date,Time", "{c},{a},{t:%F},0.3{n}", "Cannot read"),
    ],
)
def test_doubt_is_no_guess(header, row, words, refused):
    refused(export(header, row), words)


def test_a_duration_is_no_clock(read):
    log = read(export("Fall;Schritt;Datum;Bearbeitungszeit", "{c};{a};{t:%F};0{k}:30"))
    assert log.read_options.time == ("Datum",)


def test_a_clock_that_is_mostly_missing(read):
    log = read("case,activity,date,time\n" + "1,a,2024-01-13,NULL\n" * 3 + "1,b,2024-01-13,9:00")
    assert log.summary()["last_time"] == "2024-01-13T09:00:00"


def test_a_night_shift_ends_on_the_next_day(read):
    log = read("case,activity,date,from,to\n1,a,2024-01-01,22:00,6:00\n1,b,2024-01-03,9:01,9:00")
    assert (log.events[TIME] - log.events[START]).to_list() == [8 * HOUR, 0]
    noted(log, "next day", "1 event")
    record = {"case": 1, "activity": "a", "date": "2024-01-01", "from": "22:00", "to": "6:00"}
    assert read_records([record], log.read_options)[0].events.equals(log.events[:1])


@pytest.mark.parametrize(
    ("end", "words"),
    [
        ("1,a,2024-01-13,1,200,\n", "Line 8 has 6 fields"),
        ("1,a,2024-01-13,1,200,", "Line 8 has 6 fields"),
        ("1,a,2024-01-1", "cut short"),
        ('1,a,2024-01-13,1,"x\n1,b,2024-01-14,1,\n1,c,2024-01-15,1,5"\n', "quote in row 8"),
    ],
)
def test_damaged_rows(end, words, refused):
    refused("case,activity,time,x,note\n" + "1,a,2024-01-13,900,\n" * 6 + end, words)


def test_long_ids_that_were_numbers(read, refused):
    def rows(first):
        return [["case", "activity", "time"], *[[first, "a", date(2024, 1, 13)]] * 2]

    refused(workbook(rows(1234567890123450000)), "rounded")
    refused(HEADER + "1.2345678901234568e+18,a,2024-01-13,1\n" * 2, "rounded")
    assert read(workbook(rows("1234567890123456789"))).case_ids[0] == "1234567890123456789"


def test_a_later_sheet_with_another_header(read):
    first, second = ([[case, "a", date(2024, 1, 13)]] * 2 for case in "12")
    data = workbook(
        [["case", "activity", "time"], *first], [["CASE", "Activity", "Time", "x"], *second]
    )
    assert len(read(data)) == 4


def test_what_a_zip_also_holds_is_named(read):
    text = HEADER + "1,a,2024-01-13,1\n"
    noted(read(zipped(a_csv=text, b_txt=text)), 'Left out "b.txt"')


def test_amounts_as_spreadsheets_show_them(read):
    for values, expected in (
        (["1,50 €", "-   €", "#NV", "#VALEUR!"], [1.5, 0, None, None]),
        (["$1.50", "$-", "$(3.50)"], [1.5, 0, -3.5]),
    ):
        text = HEADER + "".join(f'1,a,2024-01-13,"{value}"\n' for value in values)
        assert read(text).events["x"].to_list() == expected


def test_a_numbered_person_that_pandas_saved(read):
    log = read("case,activity,time,user,version\n1,a,2024-01-13,112.0,2.0\n1,b,2024-01-14,,v3")
    assert log.events.row(0)[-2:] == ("112", "2.0")
    assert read_records(
        [{"case": 1, "activity": "a", "time": "2024-01-13"} | {"user": "112.0", "version": "2.0"}],
        log.read_options,
    )[0].events.equals(log.events[:1])


def test_a_later_file_with_shorter_years(read, save):
    reading = read(HEADER + "1,a,13/01/2024,1").read_options
    later = read_like(save(HEADER + "1,a,03/02/24,1"), reading)
    assert later.summary()["first_time"] == "2024-02-03T00:00:00"


@pytest.mark.parametrize("absent", ["case", "activity", "time"])
def test_an_unknown_column_does_not_stand_in(absent, read, save):
    text = export("case,activity,time", "{c},{a},{t}")
    with pytest.raises(casecast.InputError, match=f'lacks "{absent}"'):
        read_like(save(text.replace(absent, "other")), read(text).read_options)


def test_files_that_name_the_roles_differently(save):
    first = "Case ID,Activity,Timestamp\n1,a,2024-01-13\n1,b,2024-01-14"
    second = "case:concept:name,concept:name,time:timestamp\n1,b,2024-01-14\n1,c,2024-01-15"
    log = casecast.read_log([save(first), save(second)])
    assert "".join(log.events[ACTIVITY]) == "abc"


def test_a_long_file_keeps_each_time_and_loses_a_late_space(read):
    times = [datetime(2024, 1, 1) + timedelta(seconds=it) for it in range(70_000)]
    log = read("case,activity,time\n" + "".join(f"1,a,{it}\n" for it in times) + "1, a,2024-02-01")
    assert log.times.astype("datetime64[us]").tolist() == [*times, datetime(2024, 2, 1)]
    assert set(log.events[ACTIVITY]) == {"a"}


def test_error_cells_of_a_sheet_are_counted(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["case", "activity", "time", "amount"])
    for hour, amount in enumerate([5, "#DIV/0!", "#N/A"], 10):
        book.active.append(["a", "x", f"2024-01-01 {hour}:00", amount])
    book.save(tmp_path / "log.xlsx")
    log = casecast.read_log(tmp_path / "log.xlsx")
    assert log.events["amount"].to_list() == [5, None, None]
    assert any("2 cells like #N/A" in note for note in log.notes)


def test_json_keys_that_come_and_go_in_a_long_file_stay_with_their_events(read):
    events = [{"case": n // 2, "activity": "a", "time": "2024-01-01"} for n in range(20_002)]
    events[1]["early"], events[-1]["late"] = "x", "y"
    log = read("\n".join(map(json.dumps, events)))
    assert log.events["early"].is_not_null().arg_true().to_list() == [1]
    assert log.events["late"].is_not_null().arg_true().to_list() == [20_001]


@given(
    st.lists(st.text('a,;"\n\t é').map(lambda it: f"a{it}a"), min_size=2, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["", " "]),
    st.booleans(),
)
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_text_comes_back_however_it_is_quoted(read, notes, separator, space, sparing):
    def cell(text):
        is_bare = sparing and not {separator, "\n"} & set(text)
        return text if is_bare else space + '"' + text.replace('"', '""') + '"' + space

    rows = [["case", "activity", "note", "time"], *(["1", "a", it, "2024-01-13"] for it in notes)]
    log = read("\n".join(separator.join(map(cell, row)) for row in rows))
    assert log.events["note"].to_list() == notes


def test_rows_may_end_in_a_separator_that_the_header_lacks(read, refused):
    text = HEADER + '1,a,2024-01-13,"two\nlines",\n' * 3
    assert read(text).events["x"].to_list() == ["two\nlines"] * 3
    refused(text + "1,a,2024-01-13,1,200\n", "Line 8 has 5 fields")
