"""From files or tables to an event log: afresh, or as a model's training log was read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from casecast.errors import InputError, near_matches
from casecast.log.assemble import assemble, check_not_empty, prepare
from casecast.log.columns.event_times import zone_of_column
from casecast.log.event_log import EventLog
from casecast.log.read_options import ReadOptions
from casecast.log.reread import read_as_trained
from casecast.log.roles import find_roles
from casecast.log.source_columns import as_columns
from casecast.log.sources import Source, read_tables
from casecast.log.table import Origin, Table, make_table, match_names, stack, tidy_name
from casecast.log.values.time_formats import check_format
from casecast.log.values.zones import check_zone
from casecast.log.wording import quoted

__all__ = ["Source", "read_like", "read_log", "read_table"]

Names = str | Sequence[str] | None


def read_log(
    source: Source,
    *,
    case: Names = None,
    activity: Names = None,
    time: Names = None,
    start_time: Names = None,
    time_format: str | None = None,
    time_zone: str | None = None,
    cases: Source | None = None,
    charset: str | None = None,
) -> EventLog:
    """Read a path, a list of paths, or a Polars, pandas or Arrow table.

    Columns that are not named are recognised; several names for one role are joined. `cases` is a
    table with a row for each case. `charset` overrules the guess at the encoding of text files.
    The log's `notes` say what was guessed, left out or replaced.
    """
    if time_format:
        check_format(time_format)
    if time_zone:
        check_zone(time_zone)
    table = read_table(source, charset)
    given = ReadOptions(
        _columns(table, case),
        _columns(table, activity),
        _columns(table, time),
        _columns(table, start_time),
    )
    roles, notes = find_roles(table, given)
    zone = time_zone or zone_of_column(table.columns[roles.time[0]])
    return assemble(
        prepare(table, roles, None if cases is None else read_table(cases, charset)),
        replace(roles, time_zone=zone),
        trained=False,
        time_format=time_format,
        notes=notes,
    )


def read_like(
    source: EventLog | Source,
    options: ReadOptions,
    *,
    cases: Source | None = None,
    charset: str | None = None,
) -> EventLog:
    """Read a later export with the training log's names, kinds, formats and zone.

    The result has those of the training log's attributes that the source has, and no others.
    """
    case_table = None if cases is None else read_table(cases, charset)
    if not isinstance(source, EventLog):
        return read_as_trained(read_table(source, charset), options, cases=case_table)
    if not len(source):
        raise InputError("The log has no events. Give one that has.")
    written = source.written if source.written and source.written.events is source.events else None
    if cases is None and options in (source.read_options, written and written.like):
        return source
    if written is None:  # made or changed by hand, so its values are all there is
        columns = as_columns(source)
        table = make_table(Origin("the log"), list(columns), list(columns.values()))
        own = replace(source.read_options, sequence=None)
        return read_as_trained(table.noting(*source.notes), options, own=own, cases=case_table)
    table = written.table
    if len(written.rows) < len(table):
        table = table.take(np.sort(written.rows))
    return read_as_trained(
        table, options, own=source.read_options, cases=case_table, time_format=written.time_format
    )


def read_table(source: Source, charset: str | None = None) -> Table:
    """All files or tables of a source as one table, with no roles or types yet."""
    table = stack(read_tables(source, charset))
    check_not_empty(table)
    return table


def _columns(table: Table, names: Names) -> tuple[str, ...]:
    wanted = [tidy_name(name) for name in ([names] if isinstance(names, str) else names or ())]
    wanted = [
        key
        for it in wanted
        for key in ([it] if it in table.columns else table.classifiers.get(it, [it]))
    ]
    found = match_names(wanted, table)
    for name in wanted:
        if name not in found:
            offer = near_matches(name, table.columns)
            raise InputError(f"There is no column {quoted(name)} in {table.name}. {offer}")
    return tuple(found[name] for name in wanted)
