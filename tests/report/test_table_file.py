import csv
from datetime import UTC, datetime

import openpyxl
import polars as pl
import pytest
from xlsxwriter import Workbook

from casecast.errors import InputError
from casecast.report.table_file import check_table_path, write_table

RUNNABLE = ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", " =1"]
HARMLESS = ["007", "12345678901234567890", "1e5", "{=A1}", "https://example.org", "NA"]


@pytest.fixture
def table():
    return pl.DataFrame({"case": RUNNABLE + HARMLESS}).with_columns(
        time=datetime(2024, 5, 6, 7, 8, tzinfo=UTC), days_left=-1.5
    )


def test_csv_disarms_only_text_that_a_spreadsheet_would_run(table, tmp_path):
    write_table(table, tmp_path / "list.csv")
    with (tmp_path / "list.csv").open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert [row[0] for row in rows] == ["'" + text for text in RUNNABLE] + HARMLESS
    assert rows[0][1:] == ["2024-05-06T07:08:00+00:00", "-1.5"]


def test_xlsx_and_parquet_keep_ids_exact_and_as_text(table, tmp_path):
    write_table(table, tmp_path / "list.parquet")
    assert pl.read_parquet(tmp_path / "list.parquet").equals(table)
    write_table(table, tmp_path / "list.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "list.xlsx").active
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"][1:]] == [
        (text, "s", None) for text in RUNNABLE + HARMLESS
    ]
    assert sheet["B2"].value == datetime(2024, 5, 6, 7, 8)


def test_a_cell_that_a_sheet_cannot_hold_is_named(tmp_path):
    table = pl.DataFrame({"case": ["a", "b"], "note": ["é" * 32_767, "x" * 32_768], "days": [1, 2]})
    with pytest.raises(InputError, match='"note" has more in row 2'):
        write_table(table, tmp_path / "list.xlsx")
    assert not list(tmp_path.iterdir())
    write_table(table.head(1), tmp_path / "list.xlsx")
    assert pl.read_excel(tmp_path / "list.xlsx").equals(table.head(1))


@pytest.mark.parametrize("rows", [0, 1])
def test_an_earlier_sheet_with_an_empty_column_is_recognised_quietly(rows, tmp_path, caplog):
    table = pl.DataFrame({"case": ["a"], "unseen": pl.Series([None], dtype=pl.String)})
    write_table(table.head(rows), tmp_path / "list.xlsx")
    check_table_path(tmp_path / "list.xlsx", "a list", ["case"])
    assert not caplog.records


def test_a_workbook_is_replaced_unless_it_has_gained_a_sheet(tmp_path):
    path, table = tmp_path / "list.xlsx", pl.DataFrame({"case": ["a"], "unseen": [None]})
    write_table(table, path)
    check_table_path(path, "a list", ["case"])
    with Workbook(path) as book:
        table.write_excel(book, "List")
        table.write_excel(book, "My notes")
    with pytest.raises(InputError, match="not overwritten"):
        check_table_path(path, "a list", ["case"])
