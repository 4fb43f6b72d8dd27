"""Damage to a CSV file that leaves it well formed."""

import re

import polars as pl

from casecast.errors import InputError
from casecast.log.wording import quoted

_TAIL = 8192


def check_last_line(text: str, separator: str, width: int) -> None:
    """A download that broke off ends in a short row, whose last value may still be readable."""
    *before, last = text[-_TAIL:].split("\n")[-6:]
    whole = len(before) == 5 and all(line.count(separator) >= width - 1 for line in before)
    if whole and 2 <= last.count(separator) < width - 1 and last.count('"') % 2 == 0:
        raise InputError(f"It is cut short in its last row, {quoted(last)}. Export it again.")


def check_swallowed(columns: list[pl.Series], separator: str, first_number: int) -> None:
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
