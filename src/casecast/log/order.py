"""The order of a log's events."""

import numpy as np
import polars as pl

from casecast.log.values.times import DAY


def event_order(cases: np.ndarray, times: np.ndarray, sequence: np.ndarray | None) -> np.ndarray:
    """Cases by their first events, and events by time, then sequence, then place in the file."""
    by_time = pl.DataFrame({"time": times}).with_row_index().sort("time", maintain_order=True)
    order = by_time["index"].to_numpy()
    first = np.full(int(cases.max(initial=0)) + 1, len(cases))
    np.minimum.at(first, cases[order], np.arange(len(cases)))
    # One key holds the case's rank and the event's, and sorting plain numbers is fastest.
    keys = np.sort(first[cases[order]] << 32 | np.arange(len(cases)))
    order = order[keys & 0xFFFFFFFF]
    if sequence is not None:
        is_new = np.diff(keys >> 32, prepend=-1) | np.diff(times[order], prepend=0)
        order = order[np.lexsort((sequence[order], np.cumsum(is_new != 0)))]
    return order


def follows_time(cases: np.ndarray, times: np.ndarray, sequence: np.ndarray) -> bool:
    """Whether a column rises through each case, as one that orders its events must."""
    order = event_order(cases, times, sequence)
    steps = np.diff(sequence[order])[np.diff(cases[order]) == 0]
    return bool(np.sum(steps > 0) > 3 * np.sum(steps < 0))


def place_bare_dates(
    cases: np.ndarray, times: np.ndarray, is_bare: np.ndarray, sequence: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Give an event that has only a date the time of the event before it, if that is of its day.

    "Before" is by the sequence, or else by the file, if that lists the cases' events forwards or
    backwards in time. `is_bare` marks times at local midnight. Gives the times and the sequence.
    """
    if is_bare.all() or not is_bare.any():
        return times, sequence
    rows = np.argsort(cases, kind="stable") if sequence is None else np.lexsort((sequence, cases))
    steps, bare = np.diff(times[rows]), is_bare[rows]
    in_doubt = (bare[1:] & (steps < 0) & (steps > -DAY)) | (bare[:-1] & (steps > 0) & (steps < DAY))
    steps = steps[(np.diff(cases[rows]) == 0) & ~in_doubt]
    rising, falling = np.sum(steps > 0), np.sum(steps < 0)
    if 9 * min(rising, falling) > max(rising, falling):
        return times, sequence
    if is_backwards := falling > rising:
        rows, bare = rows[::-1], bare[::-1]
    timed = rows[np.maximum.accumulate(np.where(bare, 0, np.arange(len(rows))))]
    wait = times[timed] - times[rows]
    moves = bare & (cases[timed] == cases[rows]) & (wait > 0) & (wait < DAY) & ~is_bare[timed]
    if not moves.any():
        return times, sequence
    placed = times.copy()
    placed[rows[moves]] = times[timed[moves]]
    return placed, np.argsort(rows) if is_backwards else sequence
