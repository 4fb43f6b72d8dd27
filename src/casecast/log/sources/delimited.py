"""CSV and its kin: one call finds the separator, and Polars splits the text."""

import re
from typing import Any

import polars as pl
lazy from clevercsv import Sniffer

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.sources.charsets import decode
from casecast.log.sources.header import ROWS_SEARCHED, find_header, no_header, title_notes
from casecast.log.table import Origin, Table, make_table
from casecast.log.values.texts import SPACES
from casecast.log.wording import quoted

_SEPARATORS = ",;\t|"
_SAMPLE = 8192
_OPENING = 8 * limits.FIELD_BYTES
# Only the separator is open, so the sample has nothing that could pass for a quote or an escape.
_QUOTING = re.compile(r'"[^"]*"|[^\w\s,;|.:/-]')
_LONG_CELL = re.compile(f"[^{_SEPARATORS}\n]{{100,}}")  # the sniffer is slow on these
_CLOSE_IT = 'Close it, and write "" for a quote inside a field.'


def read_delimited(data: bytes, name: str, charset: str | None) -> Table:
    text, notes = decode(data, name, charset)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    separator = _separator(text[:_OPENING])
    tail = text[-_SAMPLE:]
    text = _with_standard_quotes(text if text.endswith("\n") else text + "\n", separator)
    rows = _first_rows(text[:_OPENING], separator)
    if not (header := find_header(rows)):
        raise no_header() if rows else limits.long_field("near its start")
    width, first, lines = header.width, header.position + 1, text.count("\n")
    limits.check_shape(lines, width, len(data))
    _check_last_line(tail, separator, width)
    try:
        frame = _split(text, separator, width, skip_rows=first)
    except pl.exceptions.ComputeError, pl.exceptions.SchemaError:  # neither names the long row
        _check_widths(text, separator, width, first)
        lenient = {"truncate_ragged_lines": True, "extra_columns": "ignore"}
        frame = _split(text, separator, width, skip_rows=first, **lenient)
    if first + frame.height < lines:
        _check_swallowed(frame, separator, first + 1)
    return make_table(
        Origin(name, decimal_points="unknown" if separator == ";" else "usually"),
        rows[header.position],
        frame.rechunk().get_columns(),
        first_number=first + 1,
        notes=notes + title_notes(header, name),
        padded='"' in text or _has_padding(text, separator),
    )


def _separator(opening: str) -> str:
    lines = _QUOTING.sub("x", opening).split("\n", ROWS_SEARCHED)[:ROWS_SEARCHED]
    sample = _LONG_CELL.sub("x", "\n".join(lines)[:_SAMPLE])
    dialect = Sniffer().sniff(sample, list(_SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def _has_padding(text: str, separator: str) -> bool:
    """One search of the file for spaces around a cell is much faster than one of each cell."""
    rare = any(space in text for space in SPACES if space not in separator + " \n")
    # As whole alternatives, since a class of characters makes the search five times as slow.
    pairs = (f"{separator} ", f" {separator}", "\n ", " \n")
    return rare or pl.Series([text]).str.contains("|".join(map(pl.escape_regex, pairs))).item()


def _split(text: str, separator: str, width: int, **options: Any) -> pl.DataFrame:
    schema = {str(position): pl.String for position in range(width)}
    options |= {"has_header": False, "missing_columns": "insert"}
    return pl.read_csv(text.encode(), separator=separator, schema=schema, **options)


def _with_standard_quotes(text: str, separator: str) -> str:
    """The text with quotes only around fields, as Polars needs. One inside a field is text."""
    field = f'(?:"(?:[^"]|"")*"|[^"{separator}\n]*)'
    if '"' not in text or pl.Series([text]).str.contains(f"^(?:{field}[{separator}\n])*$").item():
        return text

    def standard(found: re.Match[str]) -> str:
        if found[0].lstrip(" ")[0] == '"' and found[0].count('"') % 2:
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"A quote on line {line} is not closed in its field. {_CLOSE_IT}")
        return found["quoted"] or '"' + found[0].replace('"', '""') + '"'

    cell = f"[^{separator}\n]"
    padded, stray = f' *+(?P<quoted>(?:"[^"]*+")++) *+(?!{cell})', f'[^"{separator}\n]*+"{cell}*'
    return re.sub(f"(?<!{cell})(?:{padded}|{stray})", standard, text)


def _bare_rows(text: str) -> pl.DataFrame:
    """Each whole row's `text` with "x" for each quoted part, and the `line` that it ends on."""
    lines = pl.Series([text]).str.split("\n")[0].head(-1)
    ends = (lines.str.count_matches('"', literal=True).cum_sum() % 2 == 0).arg_true()
    rows = pl.Series([text]).str.replace_all('"[^"]*"', "x").str.split("\n")[0]
    return pl.DataFrame({"text": rows.head(len(ends)), "line": ends + 1})


def _first_rows(opening: str, separator: str) -> list[tuple[str | None, ...]]:
    """The cells of the rows that may hold the header."""
    rows = _bare_rows(opening).head(ROWS_SEARCHED)
    if not (widths := [row.count(separator) + 1 for row in rows["text"]]):
        return []
    limits.check_shape(0, max(widths), 0)
    whole = opening.split("\n", rows["line"][-1])[:-1]
    cells = _split("\n".join([*whole, ""]), separator, max(widths)).rows()
    return [row[:width] for row, width in zip(cells, widths, strict=True)]


def _check_widths(text: str, separator: str, width: int, first: int) -> None:
    """Some programs end every row with a separator. In a few rows, it is a blank pushed aside."""
    filled = pl.col("text").str.strip_chars_end(separator + " ")
    rows = _bare_rows(text).slice(first).filter(filled != "")
    fields = pl.col("text").str.count_matches(separator, literal=True) + 1
    is_rare = (fields > width).sum() < (fields == width).sum()
    overflows = filled.str.count_matches(separator, literal=True) >= width
    too_long = rows.select("line", fields, wrong=overflows | (is_rare & (fields > width)))
    for line, count, _ in too_long.filter("wrong").head(1).rows():
        raise InputError(
            f"Line {line} has {count} fields, but the header has {width}. "
            f"Put quotes around any value that holds {separator!r}."
        )


def _check_last_line(tail: str, separator: str, width: int) -> None:
    """A download that broke off ends in a short row, whose last value may still be readable."""
    *before, last = tail.split("\n")[-6:]
    whole = len(before) == 5 and all(line.count(separator) >= width - 1 for line in before)
    if whole and 2 <= last.count(separator) < width - 1 and last.count('"') % 2 == 0:
        raise InputError(f"It is cut short in its last row, {quoted(last)}. Export it again.")


def _check_swallowed(frame: pl.DataFrame, separator: str, first_number: int) -> None:
    """Two stray quotes in one column make a single value of all the rows between them."""
    date = rf"[{separator}\n][0-9]{{1,4}}[-/.][0-9]{{1,2}}[-/.][0-9]"
    for cells in frame:
        breaks, gaps = (cells.str.count_matches(it, literal=True) for it in ("\n", separator))
        for row in ((breaks > 0) & (gaps == breaks * (frame.width - 1))).arg_true():
            if len(re.findall(date, cells[row])) >= breaks[row]:
                raise InputError(
                    f"A quote in row {first_number + row} runs on through the rows below it. "
                    + _CLOSE_IT
                )
