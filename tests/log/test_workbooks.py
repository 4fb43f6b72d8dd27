"""What a workbook holds beside plain values."""

import io
from datetime import date, time, timedelta

import openpyxl
import xlsxwriter

from casecast.log.records import read_records
from tests.log.samples import noted
from tests.log.test_saved_again import workbook, written

HEADER = ["case", "activity", "time", "x"]
DAY = date(2024, 1, 13)


def rows(*values):
    return [HEADER, *(["c", "a", DAY, value] for value in values)]


def test_a_hidden_sheet_is_not_the_log(read):
    book = openpyxl.load_workbook(io.BytesIO(workbook(rows(1, 2, 3), rows(4, 5), rows(6, 7, 8))))
    book.worksheets[0].sheet_state, book.worksheets[2].sheet_state = "hidden", "veryHidden"
    book.active = 1
    log = read(written(book.save))
    assert log.events["x"].to_list() == [4, 5]
    noted(log, 'not "Sheet", "Sheet2"')


def test_a_formula_without_a_result_is_named(read, refused):
    refused(workbook([["Notes"]], rows(1, "=1+1", "=2+2")), '"Sheet1"', "2 formulas", "cell D3")
    assert len(read(workbook([["=1+1"]], [["=TODAY()"], *rows(1, 2)]))) == 2


def test_a_formula_with_a_result_is_read(read):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([HEADER, *[["c", "a", str(DAY)]] * 2]):
            sheet.write_row(number, 0, row)
        sheet.write_formula("D2", "=1+1", value=2)
        sheet.write_formula("D3", '=IF(1,"","x")', value="#N/A")
    assert read(data.getvalue()).events["x"].to_list() == [2, None]


def test_a_duration_is_a_number_of_seconds(read):
    seconds = [0, 90.5, 86_400, 30 * 3600, 70 * 86_400, -3 * 3600]
    log = read(workbook(rows(*(timedelta(seconds=it) for it in seconds), None, "n/a")))
    assert log.events["x"].to_list() == [*seconds, None, None]
    record = {"case": "c", "activity": "a", "time": str(DAY), "x": "30:00:00"}
    assert read_records([record], log.read_options)[0].events["x"].to_list() == [30 * 3600]


def test_a_duration_under_a_day_may_be_formatted_as_a_clock(read):
    events = [["c", "a", "2024-01-13 9:00", it] for it in (time(0, 4), time(2, 0, 30))]
    assert read(workbook([HEADER, *events])).events["x"].to_list() == [240, 7230]


def test_a_time_of_day_beside_durations_stays_one(read):
    for clock in time(8, 5), timedelta(hours=8, minutes=5):
        events = [["c", "a", DAY, clock, timedelta(hours=30)]] * 2
        log = read(workbook([["case", "activity", "date", "time", "spent"], *events]))
        assert log.summary()["first_time"] == "2024-01-13T08:05:00"
