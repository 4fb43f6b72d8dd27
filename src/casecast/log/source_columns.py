"""A log turned back into columns such as its source had."""

import polars as pl

from casecast.log.event_log import ACTIVITY, CASE, START, TIME, UTC_OFFSET, EventLog
from casecast.log.values.texts import split_name
from casecast.log.values.times import iso_text


def as_columns(log: EventLog) -> dict[str, pl.Series]:
    """A log under its source's column names, with the times in ISO 8601."""
    options, events = log.read_options, log.events
    offsets = events[UTC_OFFSET].to_list()
    if not options.has_offsets and not any(offsets):
        offsets = [None] * len(log)

    def iso(times: pl.Series) -> pl.Series:
        pairs = zip(times.to_physical().to_list(), offsets, strict=True)
        return pl.Series(
            [None if it is None else iso_text(it, at) for it, at in pairs], dtype=pl.String
        )

    columns = {}
    for names, joined in (options.case, events[CASE]), (options.activity, events[ACTIVITY]):
        columns[names[0]] = joined
        if len(names) > 1:
            parts = [split_name(text, len(names)) for text in joined]
            for position, name in enumerate(names):
                columns[name] = pl.Series([it[position] or None for it in parts], dtype=pl.String)
    for names, times in (options.time, events[TIME]), (options.start_time, events[START]):
        # A separate date stays blank: the last column has the whole time.
        columns |= {name: pl.Series(dtype=pl.String).clear(len(log)) for name in names}
        columns |= {name: iso(times) for name in names[-1:]}
    for name, kind in options.attributes.items():
        columns.setdefault(name, iso(events[name]) if kind == "time" else events[name])
    return columns
