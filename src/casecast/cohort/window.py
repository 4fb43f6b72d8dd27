"""Window exports: those that hold only the cases that are open, or closed lately.

Of the cases from before the window, only the slow ones are in such a log (left truncation). It
shows as a time before which far fewer cases end than their ages would have one expect.
"""

import numpy as np

MOST_CASES = 50_000  # that are looked at
SHARES_BEFORE = np.array([0, 0.2, 0.5, 1, 2, 3, 5, 7, 10, 13, 16, 20, 25, 30, 35, 40, 50]) / 100
AGE_BANDS = (0.25, 0.5, 0.75, 0.9, 0.97)  # as quantiles of the durations
MOST_FOUND = 0.25  # of the ends that were expected before the window
FEWEST_MISSING = 15


def find_window(began: np.ndarray, closed_at: np.ndarray, end: int) -> int | None:
    """When the window opens, or None for a whole log. An open case's `closed_at` is after `end`."""
    some = slice(None, None, len(began) // MOST_CASES + 1)
    began, closed_at = began[some], closed_at[some]
    if not (closed := closed_at <= end).any():
        return None
    took = np.minimum(closed_at, end) - began
    edges = np.unique([0, *np.quantile(took[closed], AGE_BANDS), took.max() + 1])
    band = np.searchsorted(edges[1:-1], took)

    def until(time: float) -> np.ndarray:
        """For each band of ages: the ends before `time`, and the time that cases were open."""
        ages = np.minimum(took, time - began)[:, None]
        exposure = np.clip(ages - edges[:-1], 0, np.diff(edges)).sum(axis=0)
        return np.array([np.bincount(band, closed & (closed_at < time), len(exposure)), exposure])

    whole = until(end + 1)

    def evidence(time: int) -> float:
        """The log likelihood ratio of a lower rate of ending before `time`."""
        before = until(time)
        found, expected, total = before[0].sum(), _expected(before, whole), whole[0].sum()
        if not found < expected < total:
            return 0
        after = (total - found) * np.log((total - found) / (total - expected))
        return after + (found and found * np.log(found / expected))

    starts = np.unique(np.quantile(closed_at[closed], SHARES_BEFORE, method="lower"))
    start = int(max(starts, key=evidence))
    # Both halves of the window must show it, or a day on which many cases are closed would pass.
    before, halfway = until(start), until((start + end) / 2)
    expected = min(_expected(before, halfway - before), _expected(before, whole - halfway))
    found = before[0].sum()
    return start if found <= min(MOST_FOUND * expected, expected - FEWEST_MISSING) else None


def _expected(period: np.ndarray, like: np.ndarray) -> float:
    """The ends in a period, had each band of ages ended at its rate in the other."""
    return float(period[1] @ (like[0] / np.maximum(like[1], 1)))
