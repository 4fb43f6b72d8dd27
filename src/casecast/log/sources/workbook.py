"""xlsx."""

import re

import fastexcel
import polars as pl

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.sources.header import ROWS_SEARCHED, find_header, no_header, title_notes
from casecast.log.sources.unpacking import CHUNK, Unpacking, open_archive
from casecast.log.table import Origin, Table, make_table, stack
from casecast.log.wording import listed

_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,9})(\d{1,12})["']""")


def is_workbook(data: bytes) -> bool:
    return "xl/workbook.xml" in open_archive(data).namelist()


def read_workbook(data: bytes, name: str, unpacking: Unpacking) -> Table:
    """The sheet that looks most like a log, with any that continue it under the same header."""
    _check_size(data, unpacking)
    try:
        book = fastexcel.read_excel(data)
        sheets = {
            title: book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for title in book.sheet_names
        }
    except fastexcel.FastExcelError as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"The workbook is damaged ({reason}). Save it again.") from None
    headers = {
        title: header
        for title, sheet in sheets.items()
        if (header := find_header(sheet.head(ROWS_SEARCHED).rows()))
    }
    if not headers:
        raise no_header()
    names = {title: sheets[title].row(header.position) for title, header in headers.items()}
    best = max(headers, key=lambda title: (headers[title].roles, sheets[title].height))
    chosen = [title for title in headers if names[title] == names[best]]
    tables = []
    for title in chosen:
        origin = Origin(name if len(sheets) == 1 else f"sheet {title} of {name}")
        start = headers[title].position + 1
        cells: list[pl.Series] = sheets[title].slice(start).get_columns()
        notes = title_notes(headers[title], origin.name)
        tables.append(make_table(origin, names[title], cells, first_number=start + 1, notes=notes))
    table = stack(tables)
    if others := [title for title, it in sheets.items() if title not in chosen and it.height]:
        return table.noting(f"Read the sheet {listed(chosen)} of {name}, not {listed(others)}.")
    return table


def _check_size(data: bytes, unpacking: Unpacking) -> None:
    """A sheet is loaded as a full rectangle, so one far cell could exhaust the memory."""
    archive = open_archive(data)
    cells = 0
    for member in archive.infolist():
        stream = unpacking.watch(archive.open(member))
        last_row, last_column, tail = 0, b"", b""
        while chunk := stream.read(CHUNK):
            if found := _REFERENCE.findall(tail + chunk):
                columns, rows = (set(part) for part in zip(*found, strict=True))
                last_row = max(last_row, *map(int, rows))
                last_column = max(last_column, *columns, key=lambda it: (len(it), it.upper()))
            tail = chunk[-64:]
        width = 0
        for letter in last_column.upper():
            width = 26 * width + letter - ord("A") + 1
        cells += last_row * width
        limits.check_shape(cells // max(width, 1), width, member.file_size)
