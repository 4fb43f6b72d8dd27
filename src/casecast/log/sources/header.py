"""Which row of a sheet or a text file names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from casecast.errors import InputError
from casecast.log.names import roles_named
from casecast.log.wording import counted

ROWS_SEARCHED = 60
_TIME_LIKE = re.compile(r"\d[-/.]\d\d?[-/.]\d|\d:\d\d|^\d{5,}([.,]\d+)?$")

Row = Sequence[str | None]


class Header(NamedTuple):
    """Of two candidates, the greater is the likelier."""

    roles: int  # how many roles its names are known for, if more than one
    spans_table: bool
    rows_as_wide: int
    width: int
    position: int


def find_header(rows: Sequence[Row]) -> Header | None:
    """The likeliest header among a file's first rows, or None."""
    filled = [[cell for cell in row if cell and cell.strip()] for row in rows]
    widths = Counter(len(row) for row, cells in zip(rows, filled, strict=True) if cells)
    sizes = sorted(len(cells) for cells in filled if cells)
    best = None
    for position, (row, cells) in enumerate(zip(rows, filled, strict=True)):
        if len(cells) < 2:
            continue
        # A header may leave the name of a column of row numbers blank.
        spans = len(cells) + (not row[0]) >= sizes[len(sizes) // 2]
        roles = roles_named(cells)
        if roles < 3 and any(_TIME_LIKE.search(cell[:100]) for cell in cells):
            if best and best.spans_table and len(cells) > 2:
                break  # the events have begun, whose values may be "Task" and "Completed"
            if roles < 2:
                continue
        found = Header(roles * (roles > 1), spans, widths[len(row)], len(row), position)
        if best is None or found[:3] > best[:3]:
            best = found
    return best


def no_header() -> InputError:
    return InputError(
        f"None of its first {ROWS_SEARCHED} rows names the columns. Add a header, and separate "
        "the columns with commas, semicolons, tabs or pipes."
    )


def title_notes(header: Header, name: str) -> list[str]:
    if not header.position:
        return []
    return [f"Left out {counted(header.position, 'row')} above the header of {name}."]
