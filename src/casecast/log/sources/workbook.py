"""xlsx."""

import re
import zipfile
from collections import Counter
from functools import reduce
from xml.etree import ElementTree

import fastexcel
import polars as pl

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.matching import folded
from casecast.log.names import roles_named
from casecast.log.sources.header import ROWS_SEARCHED, Row, find_header, no_header, title_notes
from casecast.log.sources.unpacking import Unpacking
from casecast.log.table import Origin, Table, make_table, stack
from casecast.log.wording import counted, listed, quoted

_ROW = re.compile(rb"""\sr=["'][A-Za-z]{0,9}(\d{1,12})["']""")
_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]{1,9})\d{1,12}["']""")
_ERROR = re.compile(rb""" t=["']e["']""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]{0,99}>\s{0,99}<(?:\w+:)?v>(\d{1,12})""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
# A formula's cell with no value. One that came out as an empty text has t="str" and an empty <v>.
_NOT_CALCULATED = re.compile(
    rb"""<(?:\w+:)?c\s(?=[^<>]*?\br=["']([A-Z]+)(\d+))(?:(?=[^<>]*t=["']str)(?P<text>))?+[^<>]*>"""
    rb"\s*<(?:\w+:)?f(?:[^<>]*/>|[^<>]*>[^<]*</[^<>]*>)"
    rb"(?(text)|(?:\s*<(?:\w+:)?v\s*(?:/>|></[^<>]*>))?)\s*</"
)


def read_workbook(data: bytes, archive: zipfile.ZipFile, name: str, unpacking: Unpacking) -> Table:
    """The visible sheet that looks most like a log, with any that continue it."""
    errors, formulas = _survey(archive, unpacking)
    try:
        book = fastexcel.read_excel(data)
        loaded = (
            book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            for title in book.sheet_names
        )
        sheets = {it.name: _cells(it, book) for it in loaded if it.visible == "visible"}
        not_calculated = _by_sheet(formulas, archive) if formulas else {}
    except (fastexcel.FastExcelError, ElementTree.ParseError) as error:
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
        origin = Origin(name if len(book.sheet_names) == 1 else f"sheet {title} of {name}")
        start = headers[title].position + 1
        if empty := [f"{at}{row}" for at, row in not_calculated.get(title, ()) if row >= start]:
            raise InputError(
                f"Sheet {quoted(title)} has {counted(len(empty), 'formula')} without a stored "
                f"result, first in cell {empty[0]}. Open the workbook in a spreadsheet program, "
                "and save it again."
            )
        cells: list[pl.Series] = sheets[title].slice(start).get_columns()
        notes = title_notes(headers[title], origin.name)
        tables.append(make_table(origin, names[title], cells, first_number=start + 1, notes=notes))
    table = stack(tables)
    if errors:
        table = table.noting(f"Read as missing: {counted(errors, 'cell')} like #N/A in {name}.")
    blank = [title for title, sheet in sheets.items() if not sheet.height]
    if others := [title for title in book.sheet_names if title not in chosen + blank]:
        return table.noting(f"Read the sheet {listed(chosen)} of {name}, not {listed(others)}.")
    return table


def _cells(loaded: fastexcel.ExcelSheet, book: fastexcel.ExcelReader) -> pl.DataFrame:
    """A sheet as text. A duration or a clock comes as a date near 1900, and becomes "30:00:00"."""
    sheet, title = loaded.to_polars(), loaded.name
    years = sheet.select(pl.all().str.extract(r"^(\d{4})-\d\d-\d\d ").max())
    if not (early := [it.name for it in years if (it.item() or "9999") < "1910"]):
        return sheet
    durations = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="duration").to_polars()

    def as_shown(name: str) -> pl.Expr:
        length = pl.lit(durations[name]).dt.total_milliseconds()
        clock = (length.abs() % 3_600_000 * 1_000_000).cast(pl.Time).dt.strftime("%M:%S%.f")
        sign = pl.when(length < 0).then(pl.lit("-")).otherwise(pl.lit(""))
        return pl.format("{}{}:{}", sign, length.abs() // 3_600_000, clock)

    return sheet.with_columns(pl.coalesce(as_shown(name), name).alias(name) for name in early)


def _continues(header: Row, first: Row) -> bool:
    """The same names, in any order and letter case. A later sheet of events may have more."""
    ours, theirs = ({folded(name) for name in row if name} for row in (header, first))
    return ours == theirs or (roles_named(ours & theirs) == 3 and (ours < theirs or theirs < ours))


type _Cells = dict[str, list[tuple[str, int]]]  # column letters and row numbers


def _survey(archive: zipfile.ZipFile, unpacking: Unpacking) -> tuple[int, _Cells]:
    """Check the limits, and find what fastexcel does not tell.

    That is the number of cells that hold an error, and for each of the archive's files the
    formulas with no stored result. A sheet is loaded as a full rectangle, with a copy of a shared
    text in each of its cells.
    """
    size = sum(member.file_size for member in archive.infolist())
    cells, errors, lengths, uses = 0, 0, [], Counter[bytes]()
    formulas = {}
    for member in archive.infolist():
        xml = unpacking.watch(archive.open(member)).read()
        if member.filename.lower().endswith("sharedstrings.xml"):
            lengths += [len(text) for text in re.split(rb"</(?:\w+:)?si>", xml)]
        if _FORMULA.search(xml):
            found = _NOT_CALCULATED.finditer(xml)
            formulas[member.filename] = [(it[1].decode(), int(it[2][:12])) for it in found]
        uses.update(_SHARED_TEXT.findall(xml))
        errors += len(_ERROR.findall(xml))
        rows = max(map(int, set(_ROW.findall(xml))), default=0)
        width = max(map(_column_number, set(_COLUMN.findall(xml))), default=1)
        cells += rows * width
        limits.check_shape(cells // width, width, size)
    shared = ((int(index), count) for index, count in uses.items())
    limits.check_text(sum(lengths[it] * count for it, count in shared if it < len(lengths)), size)
    return errors, formulas


def _by_sheet(by_file: _Cells, archive: zipfile.ZipFile) -> _Cells:
    """The same cells, under the titles of the sheets that the files hold."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {it.get("Id"): "xl/" + it.get("Target", "").removeprefix("/xl/") for it in links}
    return {
        sheet.get("name", ""): by_file.get(files.get(link, ""), [])
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters.upper(), 0)
