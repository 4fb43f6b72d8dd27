"""Each event's case id and activity, and the rows that are no events."""

from typing import Literal

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log.matching import folded
from casecast.log.read_options import ReadOptions
from casecast.log.table import Table
from casecast.log.values.texts import case_id_of, first_of_same, join_names, name_of, respell
from casecast.log.wording import counted, listed, quoted

_ROUNDED_ID = r"^[0-9](?:[.,][0-9]+)?(?:E\+[0-9]{2}|e\+(?:1[5-9]|[2-9][0-9]))$"
_FOOTER_ROWS = 10


def without_decoration(table: Table, roles: ReadOptions) -> Table:
    """Leave out repeats of the header, remarks without a case, and totals below the last event."""
    when = [table.columns[name] for name in roles.time + roles.start_time]
    what = table.columns[roles.activity[0]]
    if not all(origin.has_header for origin in table.origins):
        return table
    extra = np.zeros(len(table), bool)
    if when[0].dtype == what.dtype == pl.String:
        suspects = (when[0].str.len_chars() <= len(roles.time[0]) + 2) & (what == roles.activity[0])
        for row in suspects.arg_true():
            extra[row] = folded(when[0][row]) == folded(roles.time[0])
        if extra.any():
            table = table.noting(f"Left out {counted(int(extra.sum()), 'repeat')} of the header.")
        if len(table) and not (f"{what[0]}{when[0][0]}").strip("-"):
            table, extra[0] = table.noting("Left out 1 row of dashes below the header."), True
    if what.has_nulls():
        bare = np.logical_and.reduce([cells.is_null().to_numpy() for cells in (what, *when)])
        remarks = bare & table.columns[roles.case[0]].is_null().to_numpy()
        for last in np.flatnonzero(np.diff(table.origin_of_row, append=-1)).tolist():
            first = last + 1
            while first > max(0, last + 1 - _FOOTER_ROWS) and bare[first - 1]:
                first -= 1
            remarks[first : last + 1] = True
        if remarks.any():
            rows, place = counted(int(remarks.sum()), "row"), table.place(int(remarks.argmax()))
            table = table.noting(f"Left out {rows} with no activity or time, first {place}.")
            extra |= remarks
    return table.take(np.flatnonzero(~extra)) if extra.any() else table


def names_in(
    table: Table, columns: tuple[str, ...], what: Literal["case id", "activity"]
) -> pl.Series:
    """The case ids or the activities. None may be blank."""
    spelling = case_id_of if what == "case id" else name_of
    if len(columns) == 1:
        names = respell(table.text(columns[0]), spelling)
    else:
        parts = pl.DataFrame({str(at): table.text(name) for at, name in enumerate(columns)})
        distinct = parts.unique()
        joined = pl.Series("name", [join_names(it, spelling) for it in distinct.rows()], pl.String)
        names = parts.join(
            distinct.with_columns(joined), parts.columns, nulls_equal=True, maintain_order="left"
        )["name"]
    if names.has_nulls():
        events, first = counted(names.null_count(), "event"), names.is_null().arg_true()[0]
        raise InputError(
            f"The {what} in {listed(columns)} is blank or null for {events}, first in "
            f"{table.place(first)}. Fill it in, or remove those events."
        )
    return names


def number_cases(table: Table, ids: pl.Series) -> np.ndarray:
    """For each row, the first row of its case."""
    first = first_of_same(ids).astype(np.int64)
    _check_ids(table, ids, ids.filter(first == np.arange(len(ids))))
    return first


def _cut_to_15_digits(ids: pl.Series) -> pl.Series:
    """The long ids, if all have lost their last digits as the numbers in a workbook do."""
    long = ids.filter(ids.str.len_bytes().is_between(16, 40))
    long = long.filter(long.str.contains("^[1-9][0-9]+$")).head(100)
    are_cut = all(not it[15:].strip("0") or int(float(f"{int(it):.14e}")) == int(it) for it in long)
    # One lost digit could be chance.
    return long if are_cut and sum(len(it) - 15 for it in long) >= 4 else long.clear()


def _check_ids(table: Table, ids: pl.Series, distinct: pl.Series) -> None:
    rounded = distinct.filter(distinct.str.contains(_ROUNDED_ID))
    if not len(rounded):
        rounded = _cut_to_15_digits(distinct)
    if len(rounded):
        raise InputError(
            f"A spreadsheet has rounded case ids, such as {quoted(rounded[0])} in "
            f"{table.place(ids.index_of(rounded[0]) or 0)}, so cases would merge. "
            "Export again, with the ids as text."
        )
