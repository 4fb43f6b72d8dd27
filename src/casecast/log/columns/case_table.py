"""A table with a row for each case, joined to the events."""

from dataclasses import replace

import polars as pl

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.columns.identities import names_in
from casecast.log.names import best_named
from casecast.log.table import Table, match_names
from casecast.log.values.texts import case_id_of, respell
from casecast.log.wording import counted, listed, quoted


class NoCaseInCommon(InputError):
    """A fault of a whole log, but not of a part of one."""


def join_cases(table: Table, case: tuple[str, ...], ids: pl.Series, cases: Table) -> Table:
    """The events' table with the columns of `cases` added. `ids` has each event's case id."""
    key = _key(cases, case, ids.unique())
    keys = names_in(cases, key, "case id")
    rest = {name: cells for name, cells in cases.columns.items() if name not in key}
    limits.check_shape(0, len(table.columns) + len(rest), 0)
    rows = pl.DataFrame([cells.alias(str(at)) for at, cells in enumerate((keys, *rest.values()))])
    distinct = rows.with_row_index().unique(rows.columns, keep="first", maintain_order=True)
    if (repeats := distinct.filter(~distinct["0"].is_first_distinct())).height:
        raise InputError(
            f"The case table has different rows for case {quoted(repeats['0'][0])}, as in "
            f"{cases.place(repeats['index'][0])}. Keep one row for each case."
        )
    row_of_event = ids.replace_strict(distinct["0"], distinct["index"], default=None)
    notes = [*cases.notes, f"Joined {cases.name} by {listed(key, ' and ')}."]
    if without := ids.filter(row_of_event.is_null()).n_unique():
        if row_of_event.null_count() == len(ids):
            raise _no_key(cases, ids)
        notes.append(f"The case table has no row for {counted(without, 'case')}.")
    if unused := len(cases) - row_of_event.drop_nulls().n_unique():
        notes.append(
            f"Left out {counted(unused, 'row')} of the case table: repeated, or no events."
        )
    columns = dict(table.columns)
    for name, cells in rest.items():
        while name in columns:
            name = f"case:{name}"
        columns[name] = cells.gather(row_of_event)
    of_case = table.of_case | (columns.keys() - table.columns.keys())
    return replace(table, columns=columns, of_case=of_case).noting(*notes)


def _key(cases: Table, case: tuple[str, ...], ids: pl.Series) -> tuple[str, ...]:
    """The columns named as the log's, or as a case id, or else the one that holds the ids."""
    same = match_names(case, cases)
    if len(same) == len(case):
        return tuple(same[name] for name in case)
    choices = best_named(cases.columns, "case") or list(cases.columns)
    keys = {name: respell(cases.text(name), case_id_of) for name in choices}
    shared = {name: int(ids.is_in(keys[name].implode()).sum()) for name in choices}
    best = [name for name in choices if 0 < max(shared.values()) <= 1.1 * shared[name]]
    if len(best) > 1:
        raise InputError(
            f"In {cases.name}, {listed(best, ' or ')} could be the case id. "
            f"Call the right one {listed(case)}, as in the log."
        )
    if not best:
        raise _no_key(cases, ids)
    return (best[0],)


def _no_key(cases: Table, ids: pl.Series) -> InputError:
    return NoCaseInCommon(
        f"Found none of the log's case ids, such as {quoted(ids[0])}, in {cases.name}. "
        "Give the case table of this log."
    )
