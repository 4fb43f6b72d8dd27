"""CSV and its kin."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import polars as pl
from charset_normalizer import from_bytes

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.sources.header import ROWS_SEARCHED, Header, find_header, no_header, title_notes
from casecast.log.table import Origin, Table, make_table
from casecast.log.values.texts import SPACES
from casecast.log.wording import quoted

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t|"
_BATCH = 20_000
_SAMPLE = 8192
# Only the separator is open, so the sample has nothing that could pass for a quote or an escape.
_QUOTING = re.compile(r'"[^"]*"|[^\w\s,;|.:/-]')


def decode(data: bytes) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    # Any bytes pass for Windows-1252, and a table is no prose to judge by, so the order decides.
    fitting = from_bytes(data, cp_isolation=_ENCODINGS, threshold=99, preemptive_behaviour=False)
    best = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None:
        raise InputError("It is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(best), best.encoding


def read_delimited(data: bytes, name: str) -> Table:
    text, encoding = decode(data)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    opening = text[: 8 * limits.FIELD_BYTES]
    separator = _separator(opening)
    header, names, lines = _header(opening, separator)
    above = sum(map(len, islice(_lines(opening), lines)))
    # A plain header in place of the real one tells Polars the width, whatever the rows hold.
    plain = separator.join(f"c{position}" for position in range(len(names)))
    text = text.replace(text[:above], plain + "\n", 1)
    line_ends = text.count("\n")
    limits.check_shape(line_ends, len(names), len(data))
    _check_last_line(text, separator, len(names))
    regular, padded = _survey(text, separator)
    data = text.encode()
    del text
    columns = _split_regular(data, separator) if regular else None
    if columns is None:
        body = data[len(plain) + 1 :].decode()
        columns, padded = _split_irregular(body, separator, len(names), lines), True
    if columns and len(columns[0]) < line_ends - 1:
        _check_swallowed(columns, separator, header.position + 2)
    notes = title_notes(header, name)
    if encoding == "cp1252":
        notes.append(f"Read {name} as Windows-1252.")
    origin = Origin(name, decimal_points="unknown" if separator == ";" else "usually")
    return make_table(
        origin, names, columns, first_number=header.position + 2, notes=notes, padded=padded
    )


def _separator(opening: str) -> str:
    from clevercsv import Sniffer  # slow to import, and only CSV needs it

    sample = "".join(islice(_lines(_QUOTING.sub("x", opening)), ROWS_SEARCHED))
    dialect = Sniffer().sniff(sample[:_SAMPLE], list(_SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def _header(opening: str, separator: str) -> tuple[Header, list[str], int]:
    """The header, its names and its last line."""
    reader = csv.reader(_lines(opening), delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    with suppress(csv.Error):  # a field past the limit: the rows before it must do
        for row in islice(reader, ROWS_SEARCHED):
            rows.append(row)
            ends.append(reader.line_num)
    if header := find_header(rows):
        return header, rows[header.position], ends[header.position]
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
    whole = pl.Series([text]).str
    if '"' in text:
        field = f'(?:"(?:[^"]|"")*"|[^"{separator}\n]*)'
        return whole.contains(f"^{field}(?:[{separator}\n]{field})*$").item(), True
    rare = any(space in text for space in SPACES if space not in separator + " \n")
    spaced = whole.contains(f"[{separator}\n] | [{separator}\n]").item()
    return True, rare or spaced or text.endswith(" ")


def _split_regular(data: bytes, separator: str) -> list[pl.Series] | None:
    """Polars is fast, but misreads stray quotes, and cannot say which row is too long."""
    try:
        return pl.read_csv(data, separator=separator, infer_schema=False).rechunk().get_columns()
    except pl.exceptions.PolarsError:
        return None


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


def _check_last_line(text: str, separator: str, width: int) -> None:
    """A download that broke off ends in a short row, whose last value may still be readable."""
    *before, last = text[-_SAMPLE:].split("\n")[-6:]
    whole = len(before) == 5 and all(line.count(separator) >= width - 1 for line in before)
    if whole and 2 <= last.count(separator) < width - 1 and last.count('"') % 2 == 0:
        raise InputError(f"It is cut short in its last row, {quoted(last)}. Export it again.")


def _check_swallowed(columns: list[pl.Series], separator: str, first_number: int) -> None:
    """Two stray quotes in one column make a single value of all the rows between them."""
    date = rf"[{separator}\n][0-9]{{1,4}}[-/.][0-9]{{1,2}}[-/.][0-9]"
    for cells in columns:
        breaks, gaps = (cells.str.count_matches(it, literal=True) for it in ("\n", separator))
        are_rows = (breaks > 0) & (gaps == breaks * (len(columns) - 1))
        for row in are_rows.arg_true():
            if len(re.findall(date, cells[row])) >= breaks[row]:
                raise InputError(
                    f"A quote in row {first_number + row} runs on through the rows below it. "
                    'Close it, and write "" for a quote inside a field.'
                )
