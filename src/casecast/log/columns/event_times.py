"""When each event ended and began. Every value is read, or the log is refused."""

from dataclasses import replace

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log.columns.formats import TYPED, Fitted, fit_times
from casecast.log.read_options import ReadOptions
from casecast.log.table import Table
from casecast.log.values import time_guess
from casecast.log.values.time_formats import EPOCH, ISO, SERIAL
from casecast.log.values.times import (
    DAY,
    MISSING_TIME,
    NO_OFFSET,
    NO_TIME,
    Clocks,
    is_real,
    join_times,
    parse_time,
    past_midnight,
)
from casecast.log.values.zones import zone_that_fits
from casecast.log.wording import counted, listed, quoted

_EXPLAINED = {EPOCH: "a count since 1970", SERIAL: "a spreadsheet's count of days"}
_REMEDY = "Correct it, export the times as 2024-12-31 17:00:00, or give --time-format."


def fit_event_times(
    table: Table,
    columns: tuple[str, ...],
    options: ReadOptions,
    given: str | None,
    notes: list[str],
) -> Fitted:
    """The end or the start in `columns`, under each format that fits. `given` is the user's."""
    cells = table.columns[columns[0]]
    formats = time_guess.DATES + time_guess.AS_NUMBERS
    if len(columns) > 1:
        parts = [table.text(name) for name in columns]
        cells = join_times(parts, needs_clock=options.shares_date)
        formats += time_guess.PACKED_CLOCKS
        if bare := int(((cells == parts[0]) & ~cells.is_in(MISSING_TIME)).sum()):
            notes.append(f"Took midnight for {counted(bare, 'blank')} in {quoted(columns[-1])}.")
    if given:
        return fit_times(cells, table, given, formats=(ISO,))
    return fit_times(cells, table, options.formats.get(columns[0]), formats)


def read_clocks(
    table: Table, columns: tuple[str, ...], fitted: Fitted, proven: set[str], notes: list[str]
) -> tuple[str | None, Clocks]:
    """The format and the times of the end or of the start."""
    label = listed(columns, " and ")
    if not fitted.complete:
        raise _unreadable(table, label, fitted)
    format = fitted.choose(proven)
    if format is None:
        row = int(fitted.cells.is_not_null().arg_max() or 0)
        choices = " or ".join(f"--time-format '{it}'" for it in fitted.options)
        raise InputError(
            f"The dates in {label} fit more than one order of day and month, such as "
            f"{quoted(fitted.cells[row])} in {table.place(row)}. "
            + (
                "Write them as 2024-12-31, or as in training."
                if fitted.saved
                else f"Give {choices}."
            )
        )
    if format not in (TYPED, fitted.saved or ISO):
        notes.append(f"Read the times in {label} as {_EXPLAINED.get(format, format)}.")
    if fitted.missing:
        notes.append(f'Read {counted(fitted.missing, "word")} such as "NULL" in {label} as blank.')
    return format or None, real_clocks(fitted.options[format], label, notes)


def _unreadable(table: Table, label: str, fitted: Fitted) -> InputError:
    row = int(fitted.unread[0])
    text, format = fitted.cells[row], next(iter(fitted.options), None)
    example = f"{quoted(text)} in {table.place(row)}"
    if format and format[:2] in ("%d", "%m") and format[3:5] in ("%d", "%m"):
        swapped = format[3:5] + format[2] + format[:2] + format[5:]
        if parse_time(text, swapped):
            return InputError(
                f"The dates in {label} mix day first and month first: "
                f"{len(fitted.unread):,} of them, such as {example}, do not fit {format}. "
                "Export them again in one order."
            )
    return InputError(
        f"Cannot read {counted(len(fitted.unread), 'time')} in {label}"
        f"{f' as {_EXPLAINED.get(format, format)}' if format else ''}, such as {example}. {_REMEDY}"
    )


def real_clocks(clocks: Clocks, label: str, notes: list[str]) -> Clocks:
    """The times with placeholders such as 1900-01-01 made blank, which a note counts."""
    placeholder = (clocks.wall != NO_TIME) & ~is_real(clocks.wall)
    if not placeholder.any():
        return clocks
    dates = counted(int(placeholder.sum()), "date")
    notes.append(f"Read {dates} such as 1900-01-01 or 9999-12-31 in {label} as missing.")
    return clocks.without(placeholder)


def settle_zone(
    table: Table, options: ReadOptions, end: Clocks, start: Clocks | None, notes: list[str]
) -> ReadOptions:
    """The options, with the zone or the usual offset that the times show if none is named."""
    columns = [end] if start is None else [end, start]
    if options.time_zone:
        if unclear := sum(map(options.zone.count_unclear, columns)):
            notes.append(
                f"A change of the clocks repeats or skips the hour of {counted(unclear, 'time')}: "
                "read with the offset from before the change."
            )
        return options
    naive = [(it.wall != NO_TIME) & (it.offset == NO_OFFSET) for it in columns]
    is_timed = [rows & (it.wall % DAY != 0) for rows, it in zip(naive, columns, strict=True)]
    offsets = np.concatenate([it.offset[it.offset != NO_OFFSET] for it in columns])
    count = sum(int(rows.sum()) for rows in naive)
    if len(offsets) and np.any(is_timed):  # A bare date has no offset to give.
        row = int(np.any(is_timed, axis=0).argmax())
        raise InputError(
            f"Some times have an offset from UTC, but {count:,} have none, as in "
            f"{table.place(row)}. Say where those are with --time-zone, such as Europe/Berlin."
        )
    if options.utc_offset and count:
        notes.append(
            f"The times have no offset: took UTC{options.utc_offset / 3600:+g}, as is usual in "
            "the training log."
        )
    if len(offsets) and options.utc_offset is None:
        if zone := zone_that_fits(end):
            notes.append(f"The offsets change as in {zone}: took that; --time-zone changes it.")
            return replace(options, time_zone=zone)
        lowest = int(offsets.min())
        return replace(options, utc_offset=lowest + int(np.bincount(offsets - lowest).argmax()))
    return options


def zone_of_column(cells: pl.Series) -> str | None:
    """The named zone of a typed column."""
    zone = getattr(cells.dtype, "time_zone", None)
    return None if zone == "UTC" else zone


def place_events(
    table: Table,
    options: ReadOptions,
    end: Clocks,
    start: Clocks | None,
    left_out: np.ndarray,
    notes: list[str],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each event's time, start and local offset. Only the rows `left_out` may have no time."""
    times, offsets = options.zone.place_all(end)
    starts, start_offsets = (times, offsets) if start is None else options.zone.place_all(start)
    if options.shares_date:
        written, times = times, past_midnight(starts, times)
        if late := int((times != written).sum()):
            notes.append(f"Took the next day for the end of {counted(late, 'event')}.")
    elif start is not None:  # An end that is only a date is not before its start on that day.
        is_bare = (end.wall % DAY == 0) & (start.wall // DAY == end.wall // DAY)
        times = np.where(is_bare, starts, times)
    no_end, no_start = times == NO_TIME, starts == NO_TIME
    no_end[left_out] = no_start[left_out] = False
    if (blank := no_end & no_start).any():
        raise InputError(
            f"There is no time in {listed(options.time + options.start_time, ' or ')} for "
            f"{counted(int(blank.sum()), 'event')}, first in {table.place(int(blank.argmax()))}. "
            "Fill it in, or remove those events. A year before 1900 or after 2996 counts as none."
        )
    if start is None:
        return times, times, offsets
    backwards = ~no_end & (starts > times)
    if 2 * backwards.sum() > max(len(times), 10):
        raise InputError(
            f"Most events start in {listed(options.start_time)} after they end in "
            f"{listed(options.time)}, first in {table.place(int(backwards.argmax()))}. "
            "Name the right columns with --start-time and --time."
        )
    for rows, what in (
        (no_end, "Took the start as the time of {} without an end."),
        (no_start, "Took the end as the start of {} without one."),
        (backwards, "Moved the start of {} back to the end, which was earlier."),
    ):
        if rows.any():
            notes.append(what.format(counted(int(rows.sum()), "event")))
    times, offsets = np.where(no_end, starts, times), np.where(no_end, start_offsets, offsets)
    return times, np.where(no_start, times, np.minimum(starts, times)), offsets
