"""The usual value of each column of the feature table, which reasons are set against."""

from dataclasses import dataclass

import numpy as np

from casecast.features.fields import OTHER
from casecast.features.running import FeatureColumn
from casecast.features.timing import DAYS_IDLE
from casecast.storage.parts import stored
from casecast.targets.sample import Sample

ROWS = 4000
FEWEST_ROWS = 20


@stored("usual_values", "values idle_days lstm_score")
@dataclass(frozen=True)
class Usual:
    """The median, or a category's commonest code. None where most rows have no value."""

    values: tuple[float | None, ...]
    idle_days: tuple[float | None, ...]  # by last activity, since each has its own wait
    lstm_score: float


def fit_usual(
    sample: Sample, columns: tuple[FeatureColumn, ...], activities: int, lstm: np.ndarray | None
) -> Usual:
    """From the moments between events where there are enough, since a list is made at those."""
    table, last = sample.rows.table, sample.last
    idle_days: list[float | None] = [None] * activities
    if columns[DAYS_IDLE].measure == "now" and np.sum(table[:, DAYS_IDLE] > 0) >= FEWEST_ROWS:
        between = table[:, DAYS_IDLE] > 0
        table, last = table[between], last[between]
        for code in np.flatnonzero(np.bincount(last) >= FEWEST_ROWS):
            idle_days[code] = float(np.median(table[last == code, DAYS_IDLE]))
    some = table[:: len(table) // ROWS + 1]
    values = tuple(_usual(some[:, at], column.is_categorical) for at, column in enumerate(columns))
    return Usual(
        values, tuple(idle_days), float(lstm.mean()) if lstm is not None and len(lstm) else 0.0
    )


def _usual(values: np.ndarray, is_categorical: bool) -> float | None:
    known = values[~np.isnan(values)]
    if 2 * len(known) < len(values):
        return None
    if is_categorical:
        counts = np.bincount(known.astype(np.intp), known != OTHER)  # "other" is no one value
        return float(counts.argmax())
    return float(np.quantile(known, 0.5, method="lower"))
