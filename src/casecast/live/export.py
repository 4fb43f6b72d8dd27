"""What an export has that the state lacks."""

import numpy as np
import polars as pl

from casecast.live.records import as_json, event_ids, with_ids
from casecast.live.recovery import history_of
from casecast.live.store import Event, Store
from casecast.log.event_log import ACTIVITY, CASE, SECOND, TIME, EventLog
from casecast.log.reading import Reading

MINUTE = 60 * SECOND  # An export may have lost the seconds that its events were sent with.


def news_in(export: EventLog, store: Store, reading: Reading) -> tuple[list[Event], list[str]]:
    """The events that the state lacks, and their cases, less those that stay closed by hand."""
    marks = _marks(export)
    stored, last_times = [marks.clear()], dict[str, int]()
    for log in history_of([it for it in export.case_ids if store.has_case(it)], store, reading):
        stored.append(_marks(log))
        last_times |= zip(log.case_ids, log.times[log.last_rows].tolist(), strict=True)
    is_new = np.zeros(len(export), bool)
    is_new[marks.with_row_index().join(pl.concat(stored), marks.columns, "anti")["index"]] = True

    # Ids tell equal events apart by counting them, so they are made from whole cases.
    has_news = np.logical_or.reduceat(is_new, export.first_rows)
    whole = with_ids(export.cases(has_news))
    records = [whole[row] for row in np.flatnonzero(is_new[has_news[export.case_of_row]])]
    names = export.events[CASE].filter(is_new).to_list()
    latest = dict(zip(names, export.times[is_new].tolist(), strict=True))
    moved = [it for it in latest if not store.is_closed(it) or latest[it] >= last_times[it]]
    return list(
        map(Event, names, event_ids(records, reading), as_json(records), strict=True)
    ), moved


def _marks(log: EventLog) -> pl.DataFrame:
    """What tells an event from the others, however it came."""
    marks = log.events.select(CASE, ACTIVITY, pl.col(TIME) // MINUTE)
    return marks.with_columns(nth=pl.int_range(pl.len()).over(marks.columns))
