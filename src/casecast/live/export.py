"""What an export has that the state lacks."""

import numpy as np
import polars as pl

from casecast.live.records import Event, EventReader, as_json
from casecast.live.recovery import history_of
from casecast.live.store import Store
from casecast.log.event_log import ACTIVITY, CASE, SECOND, TIME, EventLog
from casecast.log.records import to_records

MINUTE = 60 * SECOND  # An export may have lost the seconds that its events were sent with.


def new_events(
    export: EventLog, store: Store, reader: EventReader
) -> tuple[list[Event], list[str]]:
    """The events that the state lacks, and their cases, less those that stay closed by hand."""
    marks = _marks(export)
    stored, last_times = [marks.clear()], dict[str, int]()
    for log in history_of([it for it in export.case_ids if store.status(it)], store, reader):
        stored.append(_marks(log))
        last_times |= zip(log.case_ids, log.times[log.last_rows].tolist(), strict=True)
    is_new = np.zeros(len(export), bool)
    is_new[marks.with_row_index().join(pl.concat(stored), marks.columns, "anti")["index"]] = True

    new = export.filter(is_new)
    rows = zip(
        new.events.select(CASE, TIME, ACTIVITY).rows(), as_json(to_records(new)), strict=True
    )
    events = [
        Event(-1, case, time, activity, None, text, True) for (case, time, activity), text in rows
    ]
    latest = {event.case: event.time for event in events}
    moved = [it for it in latest if store.status(it) != "closed" or latest[it] >= last_times[it]]
    return events, moved


def _marks(log: EventLog) -> pl.DataFrame:
    """What tells an event from the others, however it came."""
    marks = log.events.select(CASE, ACTIVITY, pl.col(TIME) // MINUTE)
    return marks.with_columns(nth=pl.int_range(pl.len()).over(marks.columns))
