"""Writing a table as CSV, xlsx or Parquet, so that no cell runs in a spreadsheet."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl
import polars.selectors as cs
lazy import fastexcel
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError

from casecast.errors import InputError
from casecast.files import FilePath, check_replaceable, replacing
from casecast.log.wording import quoted


def _header_of_only_sheet(file: Path) -> list[str]:
    """A workbook with a further sheet holds a user's own work, and has no header to go by."""
    book = fastexcel.read_excel(file)
    if len(book.sheet_names) > 1:
        return []
    return [it.name for it in book.load_sheet(0, n_rows=1, dtypes="string").selected_columns]


# For each format that is written, how to read a file's column names.
HEADERS: dict[str, Callable[[Path], Iterable[str]]] = {
    ".csv": lambda file: pl.scan_csv(file, infer_schema=False, glob=False).collect_schema(),
    ".xlsx": _header_of_only_sheet,
    ".parquet": lambda file: pl.scan_parquet(file, glob=False).collect_schema(),
}
XLSX_CHARACTERS = 32_767  # in a cell
XLSX_ROWS = 1_048_575  # beneath the header
RUNS_AS_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def check_table_path(path: FilePath, kind: str, columns: Sequence[str]) -> None:
    """Refuse an unknown format, and an existing file that does not begin with these columns."""
    header = HEADERS[_suffix(path)]
    check_replaceable(path, kind, lambda file: list(header(file))[: len(columns)] == list(columns))


def _suffix(path: FilePath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in HEADERS:
        raise InputError(f"Cannot tell the format of {path}. End it in {', '.join(HEADERS)}.")
    return suffix


def write_table(table: pl.DataFrame, path: FilePath) -> None:
    write_chunks([table], path)


def write_chunks(chunks: Iterable[pl.DataFrame], path: FilePath) -> int:
    """Write one table, with one chunk in memory at a time. Returns the number of rows."""
    suffix = _suffix(path)
    with replacing(path) as draft:
        if suffix == ".csv":
            with draft.open("wb") as stream:
                return write_csv(chunks, stream)
        with TemporaryDirectory(prefix=draft.stem, dir=draft.parent) as scratch:
            write = _write_parquet if suffix == ".parquet" else _write_xlsx
            return write(chunks, draft, Path(scratch))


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


def _write_parquet(chunks: Iterable[pl.DataFrame], path: Path, scratch: Path) -> int:
    """Polars cannot add to a file, but it joins files without holding them."""
    rows, files = 0, list[Path]()
    for chunk in chunks:
        files.append(scratch / str(len(files)))
        with _as_os_error(pl.exceptions.ComputeError):
            chunk.write_parquet(files[-1], compression="lz4", statistics=False)
        rows += chunk.height
    with _as_os_error(pl.exceptions.ComputeError):
        pl.scan_parquet(files, glob=False, hive_partitioning=False).sink_parquet(path)
    return rows


def _write_xlsx(chunks: Iterable[pl.DataFrame], path: Path, scratch: Path) -> int:
    table = _fitting_a_sheet(chunks)
    options = {
        "constant_memory": True,
        "tmpdir": scratch,
        "default_date_format": "yyyy-mm-dd hh:mm",
        "nan_inf_to_errors": True,
    }
    packed = io.BytesIO()  # A zip file that fails on disk fails again when it is collected.
    book = Workbook(packed, options)
    sheet = book.add_worksheet()
    # After a failure XlsxWriter leaves the sheet's scratch files open.
    with _as_os_error(FileCreateError), sheet.row_data_fh:
        # `write` would take "=A1" and "{=A1}" for formulas, and an address for a link.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.set_column(0, table.width - 1, 18)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, table.height, table.width - 1)
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
        local = table.with_columns(cs.datetime().dt.replace_time_zone(None))  # a sheet has no zones
        for number, row in enumerate(local.iter_rows(), 1):
            sheet.write_row(number, 0, row)
        try:
            book.close()
        finally:
            sheet.fh.close()
    path.write_bytes(packed.getbuffer())
    return table.height


def _fitting_a_sheet(chunks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The whole table, or an error. XlsxWriter would drop what does not fit without a word."""
    kept = []
    for chunk in chunks:
        kept.append(chunk)
        if sum(map(len, kept)) > XLSX_ROWS:
            raise InputError(
                f"A sheet holds {XLSX_ROWS:,} rows, and there are more. Write .csv or .parquet."
            )
    table = pl.concat(kept)
    for texts in table.select(cs.string()):
        if len(rows := (texts.str.len_chars() > XLSX_CHARACTERS).arg_true()):
            raise InputError(
                f'A cell of a sheet holds {XLSX_CHARACTERS:,} characters, and "{texts.name}" has '
                f"more in row {rows[0] + 1:,}: {quoted(texts[rows[0]])}. Write .csv or .parquet."
            )
    return table


@contextmanager
def _as_os_error(kind: type[Exception]) -> Iterator[None]:
    """Polars and XlsxWriter each report a full disk by an error of their own."""
    try:
        yield
    except kind as error:
        raise OSError(str(error).rpartition("IO error: ")[2]) from error
