"""Writing a table as CSV, xlsx or Parquet, so that no cell runs in a spreadsheet."""

import os
from pathlib import Path

import polars as pl
import polars.selectors as cs

from casecast.errors import InputError
from casecast.files import replacing

SUFFIXES = (".csv", ".xlsx", ".parquet")
XLSX_ROWS = 1_048_575  # beneath the header
RUNS_AS_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def check_suffix(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot tell the format of {path}. End it in {', '.join(SUFFIXES)}.")
    return suffix


def write_table(table: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    suffix = check_suffix(path)
    with replacing(path) as draft:
        if suffix == ".parquet":
            table.write_parquet(draft)
        elif suffix == ".xlsx":
            _write_xlsx(table, draft)
        else:
            for_csv(table).write_csv(draft)


def for_csv(table: pl.DataFrame) -> pl.DataFrame:
    return with_iso_times(table.with_columns(cs.string().str.replace(RUNS_AS_FORMULA, "'$1")))


def with_iso_times(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        cs.datetime(time_zone=None).dt.to_string("%Y-%m-%dT%H:%M:%S%.f"),
        cs.datetime(time_zone="*").dt.to_string("%Y-%m-%dT%H:%M:%S%.f%:z"),
    )


def _write_xlsx(table: pl.DataFrame, path: Path) -> None:
    import xlsxwriter

    if table.height > XLSX_ROWS:
        raise InputError(
            f"A sheet holds {XLSX_ROWS:,} rows, not {table.height:,}. Write .csv or .parquet."
        )
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm"}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        # `write` would take "=A1" and "{=A1}" for formulas, and an address for a link.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.set_column(0, table.width - 1, 18)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, table.height, table.width - 1)
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
        local = table.with_columns(cs.datetime().dt.replace_time_zone(None))  # a sheet has no zones
        for number, row in enumerate(local.iter_rows(), 1):
            sheet.write_row(number, 0, row)
