"""The order of a log's events."""

import numpy as np
import polars as pl


def event_order(cases: np.ndarray, times: np.ndarray, sequence: np.ndarray | None) -> np.ndarray:
    """Cases by their first events, and events by time, then sequence, then place in the file."""
    by_time = pl.DataFrame({"time": times}).with_row_index().sort("time", maintain_order=True)
    order = by_time["index"].to_numpy()
    first = np.full(int(cases.max()) + 1, len(cases))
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
