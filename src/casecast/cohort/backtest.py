"""A test of the inferred endings on the log's own past: did the listed cases move again?"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from casecast.cohort.endings import Endings, are_scattered, stops_anywhere
from casecast.cohort.silences import point_numbers
from casecast.cohort.stops import FEW, SURE, Stops, fit_stops, with_column
from casecast.cohort.suggestions import ask_for_closed
from casecast.log.event_log import EventLog

MOST_STOPPED = 0.15  # of the listed cases
NEGLIGIBLE = 0.01  # of all cases; the list of a log that has run out holds only a few strays


def backtest(log: EventLog, endings: Endings, columns: Sequence[str] = ()) -> str | None:
    """A request for `--closed`, if too many cases on the lists of past days had in fact stopped.

    Dormant cases count as not listed, and one of `columns` may help to tell them.
    """
    end, none = int(log.times.max()), np.zeros(log.case_count, bool)
    grains, column = with_column(fit_stops(log, end, none, none), columns)
    moved = np.diff(log.case_of_row, append=-1) == 0
    length = np.where(moved, np.roll(log.times, -1), end) - log.times

    # The days are recent, yet long enough ago for most of their open cases to have moved.
    long_wait = _long_wait(length * moved)
    first, last = end - long_wait, end - long_wait // 2
    rows = np.flatnonzero((log.times < last) & (log.times + length > first))
    silence = np.minimum(
        endings.silences.of_rows(log, rows), stops_anywhere(grains, column).of_rows(log, rows)
    )
    until = log.times[rows] + np.minimum(length[rows], silence)
    listed = np.maximum(np.minimum(until, last) - np.maximum(log.times[rows], first), 0)
    listed = listed / max(last - first, 1)

    wrong = listed @ _stopped(grains[-1], length, moved)[rows]
    if wrong <= max(MOST_STOPPED * listed.sum(), NEGLIGIBLE * log.case_count, FEW):
        return None
    return (
        "Cannot tell open cases from closed ones: on past days of this log, about "
        f"{wrong:,.0f} of the {listed.sum():,.0f} cases that looked open had stopped for good. "
        f"{ask_for_closed(log)}"
    )


def _stopped(stops: Stops, length: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """For each event, the chance that it was its case's last for good.

    A silent case may yet move. One that has far outwaited the others at its step will not,
    unless it is in a backlog, which cannot be told from an ending where cases stop all over.
    """
    log = stops.log
    chance = (~moved & (length > 2 * _longest_waits(log, length * moved))).astype(float)
    queued = stops.cases(stops.is_backlog[stops.point])
    astray = stops.cases((stops.stopped >= SURE) & ~stops.is_ending[stops.point])
    if not are_scattered(log, queued | astray):
        chance[log.last_rows[queued]] = 0
    by_model = stops.stopped * ~stops.is_unclear[stops.point]
    chance[stops.rows] = np.maximum(chance[stops.rows], by_model)
    return chance


def _long_wait(waits: np.ndarray) -> int:
    """On any day, nine open cases in ten are in a wait of at most this length."""
    waits = np.sort(waits)
    waited = waits.cumsum(dtype=float)
    return int(waits[np.searchsorted(waited, 0.9 * waited[-1])])


def _longest_waits(log: EventLog, waits: np.ndarray) -> np.ndarray:
    """For each event, a wait that only a few reached at its step."""
    events = pl.DataFrame({"step": point_numbers(log, np.arange(len(log)))[0], "wait": waits})
    return events.select(pl.col("wait").top_k(FEW).min().over("step"))["wait"].to_numpy()
