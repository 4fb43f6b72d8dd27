"""Values of `--closed` to offer, each tried on the log first."""

import json
import shlex
from collections.abc import Iterator

import numpy as np
import polars as pl

from casecast.log.event_log import ACTIVITY, EventLog

MOST_HIDDEN = 0.05  # of the cases that were open on an average day
FEWEST_CLOSED = 1 / 3  # of all cases
MOST_STEPS = 5


def ask_for_closed(log: EventLog) -> str:
    """A request for `--closed`, with a rule if one closes many cases and hides few open ones."""
    to_go = (log.times[log.last_rows][log.case_of_row] - log.times).astype(float)
    open_time = max(to_go[log.first_rows].sum(), 1)
    events = pl.DataFrame({"case": log.case_of_row, "to_go": to_go})
    reached = (
        pl.concat(events.with_columns(condition=it) for it in _conditions(log))
        .drop_nulls()
        .unique(["condition", "case"], keep="first")
        .group_by("condition")
        .agg("case", "to_go", cases=pl.len())
        .filter(pl.col("cases") >= 0.01 * log.case_count)
        .sort("cases", "condition", descending=[True, False])
    )
    # For how long each case went on after the rule held; NaN where it never holds.
    chosen, hidden = list[str](), np.full(log.case_count, np.nan)
    for condition, cases, went_on, _ in reached.iter_rows():
        tried = hidden.copy()
        tried[cases] = np.fmax(hidden[cases], went_on)
        gain = np.isnan(hidden[cases]).sum() / log.case_count
        if gain >= 0.01 and np.nansum(tried) <= MOST_HIDDEN * open_time:
            chosen, hidden = [*chosen, condition], tried
        if len(chosen) == MOST_STEPS:
            break

    otherwise = "or give --closed all if every case in the log has finished."
    if (closed := np.sum(~np.isnan(hidden))) < FEWEST_CLOSED * log.case_count:
        return f"""Say when a case is closed, as in --closed 'F("ACTIVITY")', {otherwise}"""
    rule = " | ".join(f"F({condition})" for condition in chosen)
    return (
        f"Say when a case is closed, for example --closed {shlex.quote(rule)}, {otherwise} "
        f"That rule closes {closed:,} cases, and on an average day would have hidden "
        f"{np.nansum(hidden) / open_time:.0%} of those that went on."
    )


def offer_ends(log: EventLog, closing_rows: np.ndarray) -> str:
    """`--closed 'ends(...)'` in place of a rule that first holds at these events.

    It names the activities at which those cases stand in the end: if nothing usually follows
    them, or if they meet the rule and more than a few cases stay there.
    """
    activities = log.events[ACTIVITY]
    last = activities.gather(log.last_rows[log.case_of_row[closing_rows]]).value_counts()
    occurs, closing = dict(activities.value_counts().rows()), set(activities.gather(closing_rows))
    counts = last.sort("count", ACTIVITY, descending=True).rows()
    names = [
        name for name, count in counts if count > occurs[name] / (10 if name in closing else 2)
    ]
    return "--closed " + shlex.quote(f"ends({', '.join(map(_quoted, names or sorted(closing)))})")


def _conditions(log: EventLog) -> Iterator[pl.Series]:
    """For each event, a rule's words for its activity, and then for that with its transition."""
    activities = _all_quoted(log.events[ACTIVITY])
    yield activities
    if (column := log.read_options.lifecycle) in log.events.columns:
        yield activities + f" & `{column}` == " + _all_quoted(log.events[column].cast(pl.String))


def _all_quoted(names: pl.Series) -> pl.Series:
    return names.replace({name: _quoted(name) for name in names.drop_nulls().unique()})


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
