"""Telling ended, dormant and open cases apart, by how long they have been silent and where."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from casecast.cohort.silences import (
    ENDLESS,
    Silences,
    point_names,
    point_numbers,
    renumbered,
    tails,
)
from casecast.cohort.stops import FEW, Stops, fit_stops, pooled_silence, with_column
from casecast.cohort.suggestions import ask_for_closed
from casecast.log.event_log import ACTIVITY, SECOND, EventLog
from casecast.storage.parts import stored

MIN_ENDED = 0.1  # of the cases; with fewer, the user is asked
FADING_SHARE = 0.05  # of the cases; if more stop at no usual ending, a silence ends one anywhere


@stored("endings", "silences explanation doubt")
@dataclass(frozen=True)
class Endings:
    """A case has ended if it will probably never move again, and that is how cases finish."""

    silences: Silences
    explanation: str = ""
    doubt: str | None = None  # a request for --closed, where the log leaves the endings unclear

    def ended(self, log: EventLog, now: int) -> np.ndarray:
        return self.silences.passed(log, now)


def fit_endings(log: EventLog, closed: np.ndarray | None = None) -> Endings:
    """Learn how cases end: from their silences, or from the cases marked as `closed`."""
    if not len(log):
        return Endings(Silences(), "The log has no events.")
    end, finished = int(log.times.max()), _at_dead_ends(log) if closed is None else closed
    grains = fit_stops(log, end, ~finished & (closed is not None), finished)
    silences = Silences(_table(grains, lambda it: np.where(it.is_ending, it.silence, ENDLESS)))
    ended, long_silence = silences.passed(log, end), _long_silence(log)
    stale = ~ended & (end - log.times[log.last_rows] >= long_silence)
    if closed is not None:
        # Where finished cases stop at any point, a silence beyond nearly all waits ends one too.
        if np.sum(closed & stale) > max(FADING_SHARE * closed.sum(), 2 * FEW):
            table = _table(grains, lambda it: np.minimum(it.silence, long_silence))
            silences = Silences(table, otherwise=long_silence)
        return Endings(silences)

    pairs = grains[-1]
    queued = pairs.cases(pairs.is_backlog[pairs.point]) & ~ended
    doubt = _doubt(log, ended, stale & ~queued)
    # Cases are abandoned at a step or two. Where they stop all over, that is how they finish.
    anywhere = stops_anywhere(grains)
    stopped = anywhere.passed(log, end)
    if doubt is None and are_scattered(log, stopped & ~ended):
        silences, ended = anywhere, stopped

    explanation = (
        "Endings were inferred from how long cases wait after each activity. "
        f"{ended.sum():,} of {len(ended):,} cases have ended{last_activities(log, ended)}."
    )
    if queued.sum() >= FEW:
        explanation += (
            f" {queued.sum():,} seem to wait in a backlog{last_activities(log, queued)}: "
            "earlier cases moved on from there."
        )
    return Endings(silences, explanation, doubt)


def fit_dormancy(log: EventLog, end: int, closed: np.ndarray, columns: Sequence[str]) -> Silences:
    """From when a case that is not `closed` will probably never move again.

    One of `columns` may help to tell. The export was made at `end`.
    """
    grains = fit_stops(log, end, closed, np.zeros(log.case_count, bool))
    # A case that has just moved is not dormant, so an event is answered without a look-up.
    return stops_anywhere(*with_column(grains, columns), shortest=1)


def stops_anywhere(grains: list[Stops], column: str | None = None, shortest: int = 0) -> Silences:
    """From when a case will probably never move again, be it at an ending or not."""
    pooled = max(pooled_silence(grains), shortest)

    def silence_of(stops: Stops) -> np.ndarray:
        own = np.where(stops.is_unclear, ENDLESS, np.maximum(stops.silence, shortest))
        return np.where(stops.is_settled, own, pooled)

    return Silences(_table(grains, silence_of, column, pooled), column, pooled)


def clearly_open(log: EventLog) -> np.ndarray:
    """The cases without an ending; none, if many of those may have finished all the same."""
    endings, end = fit_endings(log), int(log.times.max(initial=0))
    is_open = ~endings.ended(log, end)
    stale = np.sum(is_open & (end - log.times[log.last_rows] >= _long_silence(log, 0.99)))
    few = 0.15 * is_open.sum() + max(0.01 * log.case_count, 3)
    return is_open & (endings.doubt is None and stale <= few)


def are_scattered(log: EventLog, cases: np.ndarray) -> bool:
    """Whether many of these cases stand elsewhere than at their two commonest activities."""
    counts = log.events[ACTIVITY].gather(log.last_rows[cases]).unique_counts()
    return sum(counts.sort(descending=True)[2:]) > max(FADING_SHARE * log.case_count, 2 * FEW)


def last_activities(log: EventLog, cases: np.ndarray) -> str:
    """The commonest last activities of the cases marked true, in words to follow their count."""
    last = log.events[ACTIVITY].gather(log.last_rows[cases]).value_counts()
    counts = last.sort("count", ACTIVITY, descending=True).rows()
    main = ", ".join(f'"{activity}" ({count:,})' for activity, count in counts[:4])
    others = f" and {len(counts) - 4} more" if len(counts) > 4 else ""
    return main and f", after {main}{others}"


def _table(
    grains: list[Stops],
    silence_of: Callable[[Stops], np.ndarray],
    column: str | None = None,
    otherwise: int = ENDLESS,
) -> dict[str, int]:
    """The silences by the names of the points, less those that say the same as their parent."""
    table: dict[str, int] = {}
    above = np.full(len(grains[1].rows), otherwise)
    for grain, stops in enumerate(grains[1:], 1):
        own = silence_of(stops)[stops.point]
        differing = np.flatnonzero(own != above)
        examples = differing[renumbered(stops.point[differing])[1]]
        names = (point_names(*it)[grain] for it in tails(stops.log, stops.rows[examples], column))
        table |= zip(names, own[examples].tolist(), strict=True)
        above = own
    return table


def _at_dead_ends(log: EventLog) -> np.ndarray:
    """Where nearly all cases stand at steps that are hardly ever followed, those have finished.

    In an export of the last few days, their silences are too short to show that.
    """
    step = point_numbers(log, np.arange(len(log)))[0]
    last = step[log.last_rows]
    is_last = np.bincount(last)[last] / np.bincount(step)[last]
    dead_end = is_last >= np.where(log.lengths > 1, 0.9, 1)
    return dead_end & (dead_end.mean() >= 0.8)


def _waits(log: EventLog) -> np.ndarray:
    return np.append(np.diff(log.times)[np.diff(log.case_of_row) == 0], 0)


def _long_silence(log: EventLog, share: float = 0.999) -> int:
    """A silence that outlasts this share of the log's waits."""
    return int(np.quantile(_waits(log), share, method="higher")) + SECOND


def _doubt(log: EventLog, ended: np.ndarray, stale: np.ndarray) -> str | None:
    if ended.mean() < MIN_ENDED:
        why = "which is too few"
    elif stale.sum() > ended.sum():
        why = f"and {stale.sum():,} have long been silent elsewhere"
    else:
        return None
    return (
        f"Cannot tell open cases from closed ones: {ended.sum():,} of {len(ended):,} cases stop at "
        f"a clear ending, {why}. {ask_for_closed(log)}"
    )
