"""xlsx."""

import re
from collections import Counter
from functools import reduce

import fastexcel
import polars as pl

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.matching import folded
from casecast.log.names import roles_named
from casecast.log.sources.header import ROWS_SEARCHED, Row, find_header, no_header, title_notes
from casecast.log.sources.unpacking import Unpacking, open_archive
from casecast.log.table import Origin, Table, make_table, stack
from casecast.log.wording import counted, listed

_ROW = re.compile(rb"""\sr=["'][A-Za-z]{0,9}(\d{1,12})["']""")
_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]{1,9})\d{1,12}["']""")
_ERROR = re.compile(rb""" t=["']e["']""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]{0,99}>\s{0,99}<(?:\w+:)?v>(\d{1,12})""")


def is_workbook(data: bytes) -> bool:
    return "xl/workbook.xml" in open_archive(data).namelist()


def read_workbook(data: bytes, name: str, unpacking: Unpacking) -> Table:
    """The sheet that looks most like a log, with any that continue it under the same header."""
    errors = _survey(data, unpacking)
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
    chosen = [title for title in headers if title == best or _continues(names[title], names[best])]
    tables = []
    for title in chosen:
        origin = Origin(name if len(sheets) == 1 else f"sheet {title} of {name}")
        start = headers[title].position + 1
        cells: list[pl.Series] = sheets[title].slice(start).get_columns()
        notes = title_notes(headers[title], origin.name)
        tables.append(make_table(origin, names[title], cells, first_number=start + 1, notes=notes))
    table = stack(tables)
    if errors:
        table = table.noting(f"Read as missing: {counted(errors, 'cell')} like #N/A in {name}.")
    if others := [title for title, it in sheets.items() if title not in chosen and it.height]:
        return table.noting(f"Read the sheet {listed(chosen)} of {name}, not {listed(others)}.")
    return table


def _continues(header: Row, first: Row) -> bool:
    """The same names, in any order and letter case. A later sheet of events may have more."""
    ours, theirs = ({folded(name) for name in row if name} for row in (header, first))
    return ours == theirs or (roles_named(ours & theirs) == 3 and (ours < theirs or theirs < ours))


def _survey(data: bytes, unpacking: Unpacking) -> int:
    """Check the limits, and count the cells that hold an error, which fastexcel leaves blank.

    A sheet is loaded as a full rectangle, with a copy of a shared text in each of its cells.
    """
    archive = open_archive(data)
    size = sum(member.file_size for member in archive.infolist())
    cells, errors, lengths, uses = 0, 0, [], Counter[bytes]()
    for member in archive.infolist():
        xml = unpacking.watch(archive.open(member)).read()
        if member.filename.lower().endswith("sharedstrings.xml"):
            lengths += [len(text) for text in re.split(rb"</(?:\w+:)?si>", xml)]
        uses.update(found[1] for found in _SHARED_TEXT.finditer(xml))
        errors += len(_ERROR.findall(xml))
        rows = max((int(found[1]) for found in _ROW.finditer(xml)), default=0)
        width = max(map(_column_number, {found[1] for found in _COLUMN.finditer(xml)}), default=1)
        cells += rows * width
        limits.check_shape(cells // width, width, size)
    shared = ((int(index), count) for index, count in uses.items())
    limits.check_text(sum(lengths[it] * count for it, count in shared if it < len(lengths)), size)
    return errors


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters.upper(), 0)
