"""From a table whose roles are known to a log."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log.columns import event_times
from casecast.log.columns.attributes import AttributeReader, fit_attribute
from casecast.log.columns.case_table import join_cases
from casecast.log.columns.formats import proven_by
from casecast.log.columns.identities import names_in, number_cases, without_decoration
from casecast.log.columns.overlap import first_copies
from casecast.log.columns.strays import without_strays
from casecast.log.event_log import ACTIVITY, CASE, START, TIME, UTC_OFFSET, EventLog, Written
from casecast.log.names import names_people
from casecast.log.order import event_order, follows_time, place_bare_dates
from casecast.log.read_options import Kind, ReadOptions
from casecast.log.table import Table
from casecast.log.values.time_guess import date_part
from casecast.log.values.times import DAY, NO_TIME, SECOND
from casecast.log.wording import counted, quoted


def check_not_empty(table: Table) -> None:
    if not len(table):
        raise InputError(f"There are no events in {table.name}. Export it again.")


def prepare(table: Table, roles: ReadOptions, cases: Table | None) -> Table:
    """The table without the rows that are no events, and with the columns of `cases`."""
    table = without_decoration(table, roles)
    check_not_empty(table)
    if cases is None:
        return table
    return join_cases(table, roles.case, names_in(table, roles.case, "case id"), cases)


def assemble(
    table: Table,
    options: ReadOptions,
    *,
    trained: bool,
    time_format: str | None,
    notes: list[str],
    usual_days: range | None = None,
) -> EventLog:
    """Type and sort the events.

    `options` is in the table's own names. If it is `trained`, it has the attributes to read, with
    their kinds and formats; if not, every other column is an attribute, typed by its content.
    `usual_days` are the days that the whole log covers, if the table is only a part of it.
    """
    notes = [*table.notes, *notes]
    kinds = options.attributes if trained else _attributes(table, options)
    # Polars works on one column with one core, so the attributes go beside the roles.
    with ThreadPoolExecutor(1) as beside:
        fitting = beside.map(
            lambda name: fit_attribute(table, name, kinds[name], options.formats.get(name)), kinds
        )
        ids = names_in(table, options.case, "case id")
        activities = names_in(table, options.activity, "activity")
        cases = number_cases(table, ids)
        moments = {
            columns: event_times.fit_event_times(table, columns, options, time_format, notes)
            for columns in (options.time, options.start_time)
            if columns
        }
        fitted = dict(zip(kinds, fitting, strict=True))
    proven = proven_by([*moments.values(), *filter(None, fitted.values())])
    if time_format:
        proven = {it for it in proven if "%" not in it} | {date_part(time_format)}

    formats, clocks = {}, {}
    for columns, moment in moments.items():
        format, clocks[columns] = event_times.read_clocks(table, columns, moment, proven, notes)
        formats[columns[0]] = format
    cleared, strays = without_strays(table, [*clocks.values()], usual_days, notes)
    end, start = cleared[0], cleared[-1] if options.start_time else None
    options = event_times.settle_zone(table, options, end, start, notes)
    times, starts, offsets = event_times.place_events(table, options, end, start, strays, notes)

    sequence = None
    if options.sequence:
        sequence = table.columns[options.sequence].cast(pl.Float64, strict=False).to_numpy()
        if trained or follows_time(cases, times, sequence):
            notes.append(f"Events of a case at the same time follow {quoted(options.sequence)}.")
        else:
            fitted[options.sequence] = fit_attribute(table, options.sequence, None, None)
            options, sequence = replace(options, sequence=None), None

    is_bare = (times + offsets * SECOND) % DAY == 0
    dated, (times, sequence) = times, place_bare_dates(cases, times, is_bare, sequence)
    if moved := int(np.sum(times != dated)):
        starts = np.where(starts == dated, times, starts)
        notes.append(f"Gave {counted(moved, 'event')} with only a date the time of the one before.")

    events = {
        CASE: ids,
        ACTIVITY: activities,
        TIME: pl.Series(times),
        START: pl.Series(starts),
        UTC_OFFSET: pl.Series(offsets.astype(np.int32)),
    }
    attributes: dict[str, Kind] = {}
    reader = AttributeReader(table, proven, options.zone, notes)
    for name, column in fitted.items():
        attributes[name], format, events[name] = reader.read(name, column, trained=trained)
        formats.setdefault(name, format)
    reader.finish()

    rows = np.arange(len(table))
    if len(table.origins) > 1:
        rows = first_copies(events, table.origin_of_row, end.wall == NO_TIME, notes)
    rows = rows[~np.isin(rows, strays)]
    rows = rows[event_order(cases[rows], times[rows], None if sequence is None else sequence[rows])]
    frame = pl.DataFrame(events).rechunk()
    if not np.array_equal(rows, np.arange(len(table))):
        frame = frame[rows]
    found = {name: format for name, format in formats.items() if format}
    options = replace(options, attributes=attributes, formats=found)
    written = Written(table, rows, frame, time_format, like=None)
    ties = None
    if start is not None:
        ties = rows if sequence is None else np.argsort(np.lexsort((rows, sequence[rows])))
    return EventLog(frame, options, tuple(notes), written, ties)


def _attributes(table: Table, options: ReadOptions) -> dict[str, Kind | None]:
    """Every column without a role of its own. People are names, even where they are numbered."""
    named = (options.resource, options.lifecycle)
    taken = options.roles()
    return {
        name: "text" if name in named or names_people(name) else None
        for name in table.columns
        if name in named or name not in taken
    }
