"""Writing a table as CSV, xlsx or Parquet, so that no cell runs in a spreadsheet."""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl
import polars.selectors as cs
lazy import xlsxwriter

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
    write_chunks([table], path)


def write_chunks(chunks: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> int:
    """Write one table, with one chunk in memory at a time. Returns the number of rows."""
    suffix = check_suffix(path)
    with replacing(path) as draft:
        if suffix == ".csv":
            with draft.open("wb") as stream:
                return write_csv(chunks, stream)
        return (_write_parquet if suffix == ".parquet" else _write_xlsx)(chunks, draft)


def write_csv(chunks: Iterable[pl.DataFrame], stream: BinaryIO) -> int:
    rows = 0
    for at, chunk in enumerate(chunks):
        stream.write(for_csv(chunk).write_csv(include_header=at == 0).encode())
        rows += chunk.height
    return rows


def for_csv(table: pl.DataFrame) -> pl.DataFrame:
    return with_iso_times(table.with_columns(cs.string().str.replace(RUNS_AS_FORMULA, "'$1")))


def with_iso_times(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        cs.datetime(time_zone=None).dt.to_string("%Y-%m-%dT%H:%M:%S%.f"),
        cs.datetime(time_zone="*").dt.to_string("%Y-%m-%dT%H:%M:%S%.f%:z"),
    )


def _write_parquet(chunks: Iterable[pl.DataFrame], path: Path) -> int:
    """Polars cannot add to a file, but it joins files without holding them."""
    rows, files = 0, list[Path]()
    with TemporaryDirectory(prefix=path.stem, dir=path.parent) as folder:
        for chunk in chunks:
            files.append(Path(folder) / str(len(files)))
            chunk.write_parquet(files[-1], compression="lz4", statistics=False)
            rows += chunk.height
        pl.scan_parquet(files, glob=False, hive_partitioning=False).sink_parquet(path)
    return rows


def _write_xlsx(chunks: Iterable[pl.DataFrame], path: Path) -> int:
    kept = []
    for chunk in chunks:
        kept.append(chunk)
        if sum(map(len, kept)) > XLSX_ROWS:
            raise InputError(
                f"A sheet holds {XLSX_ROWS:,} rows, and there are more. Write .csv or .parquet."
            )
    table = pl.concat(kept)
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
    return table.height
