"""CSV and its kin."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import polars as pl
lazy from clevercsv import Sniffer

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.sources.charsets import decode
from casecast.log.sources.damage import check_last_line, check_swallowed
from casecast.log.sources.header import ROWS_SEARCHED, Header, find_header, no_header, title_notes
from casecast.log.table import Origin, Table, make_table
from casecast.log.values.texts import SPACES

_SEPARATORS = ",;\t|"
_BATCH = 20_000
_SAMPLE = 8192
_PIECE = 1 << 20  # copying the whole text would cost more than searching it
# Only the separator is open, so the sample has nothing that could pass for a quote or an escape.
_QUOTING = re.compile(r'"[^"]*"|[^\w\s,;|.:/-]')
_LONG_CELL = re.compile(f"[^{_SEPARATORS}\n]{{100,}}")  # the sniffer is slow on these


def read_delimited(data: bytes, name: str, charset: str | None) -> Table:
    text, notes = decode(data, name, charset)
    size = len(data)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    data = text.encode()
    opening = text[: 8 * limits.FIELD_BYTES]
    separator = _separator(opening)
    header, names, lines = _header(opening, separator)
    line_ends = text.count("\n")
    limits.check_shape(line_ends, len(names), size)
    check_last_line(text, separator, len(names))
    regular, padded = _survey(text, separator)
    del text
    columns = _split_regular(data, separator, lines.start) if regular else []
    if len(columns) != len(names):
        body = data.decode().split("\n", lines.stop)[lines.stop :]
        columns, padded = _split_irregular("".join(body), separator, len(names), lines.stop), True
    if len(columns[0]) < line_ends - lines.stop + (not data.endswith(b"\n")):
        check_swallowed(columns, separator, header.position + 2)
    notes += title_notes(header, name)
    origin = Origin(name, decimal_points="unknown" if separator == ";" else "usually")
    return make_table(
        origin, names, columns, first_number=header.position + 2, notes=notes, padded=padded
    )


def _separator(opening: str) -> str:
    sample = "".join(islice(_lines(_QUOTING.sub("x", opening)), ROWS_SEARCHED))
    dialect = Sniffer().sniff(_LONG_CELL.sub("x", sample[:_SAMPLE]), list(_SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def _header(opening: str, separator: str) -> tuple[Header, list[str], range]:
    """The header, its names and its lines."""
    reader = csv.reader(_lines(opening), delimiter=separator, skipinitialspace=True)
    rows, ends = [], [0]
    with suppress(csv.Error):  # a field past the limit: the rows before it must do
        for row in islice(reader, ROWS_SEARCHED):
            rows.append(row)
            ends.append(reader.line_num)
    if header := find_header(rows):
        return header, rows[header.position], range(*ends[header.position :][:2])
    too_long = any(len(line) > limits.FIELD_BYTES for line in _lines(opening))
    raise limits.long_field("near its start") if too_long else no_header()


def _lines(text: str) -> Iterator[str]:
    start = 0
    while end := text.find("\n", start) + 1:
        yield text[start:end]
        start = end
    if start < len(text):
        yield text[start:]


def _survey(text: str, separator: str) -> tuple[bool, bool]:
    """Whether all quotes enclose whole fields, and whether any cell could be padded with spaces.

    One search of the file is much faster than one of each cell.
    """
    if '"' in text:
        field = f'(?:"(?:[^"]|"")*"|[^"{separator}\n]*)'
        return _has(text, f"^{field}(?:[{separator}\n]{field})*$"), True
    rare = any(space in text for space in SPACES if space not in separator + " \n")
    pieces = (text[start : start + _PIECE + 1] for start in range(0, len(text), _PIECE))
    spaced = any(_has(piece, f"[{separator}\n] | [{separator}\n]") for piece in pieces)
    return True, rare or spaced or text.endswith(" ")


def _has(text: str, pattern: str) -> bool:
    return bool(pl.Series([text]).str.contains(pattern).item())


def _split_regular(data: bytes, separator: str, title_lines: int) -> list[pl.Series]:
    """Polars is fast, but misreads stray quotes, and cannot say which row is too long."""
    if data.endswith(separator.encode()):
        data += b"\n"  # or Polars would overlook a last field too many
    try:
        frame = pl.read_csv(data, separator=separator, skip_lines=title_lines, infer_schema=False)
    except pl.exceptions.PolarsError:
        return []
    return frame.rechunk().get_columns()


def _split_irregular(body: str, separator: str, width: int, lines_before: int) -> list[pl.Series]:
    reader = csv.reader(_lines(body), delimiter=separator, skipinitialspace=True, strict=True)
    line, long_rows, other_rows = lines_before + 1, [], 0

    def too_long(line: int, fields: int) -> InputError:
        return InputError(
            f"Line {line} has {fields} fields, but the header has {width}. "
            f"Put quotes around any value that holds {separator!r}."
        )

    def rows() -> Iterator[list[str]]:
        nonlocal line, other_rows
        for row in reader:
            if any(cell.strip() for cell in row[width:]):
                raise too_long(line, len(row))
            if len(row) > width and any(row):
                long_rows.append((line, len(row)))
            other_rows += len(row) == width
            line = lines_before + reader.line_num + 1
            yield row[:width] + [""] * (width - len(row))

    columns = [pl.Series(dtype=pl.String) for _ in range(width)]
    try:
        remaining = rows()
        while batch := list(islice(remaining, _BATCH)):
            for column, cells in zip(columns, zip(*batch, strict=True), strict=True):
                column.append(pl.Series(cells, dtype=pl.String))
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.long_field(f"on line {line}") from None
        raise InputError(
            f"A quote on line {line} is not closed where its field ends. "
            'Close it, and write "" for a quote inside a field.'
        ) from None
    # Some programs end every row with a separator. In a few rows, it is a blank pushed aside.
    if 0 < len(long_rows) < other_rows:
        raise too_long(*long_rows[0])
    return [column.rechunk() for column in columns]
