"""Whether the cases of a log differ from those of the training log."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from casecast.features.fields import Field, Fields
from casecast.log.event_log import EventLog
from casecast.model.unseen import SeenValues, fit_seen_values
from casecast.storage.parts import stored

FEWEST_CASES = 30
MOVED = 0.2  # the share of cases that would have to change value, beyond what chance explains
NEW_STEPS = 0.05
NEW_VALUES = 0.4  # of the cases
LONG_WAITS = 0.3  # the share of waits that are longer than nine in ten were


@stored("histogram", "edges shares")
@dataclass(frozen=True)
class Histogram:
    """The shares of the cases whose first value falls between each two edges."""

    edges: tuple[float, ...]
    shares: tuple[float, ...]


@stored("drift_reference", "seen histograms steps long_waits")
@dataclass(frozen=True)
class DriftReference:
    """What the training log looked like."""

    seen: SeenValues
    histograms: dict[str, Histogram]
    steps: tuple[int, ...]  # from one activity to the next
    long_waits: tuple[float, ...]  # for each activity

    def drift(self, log: EventLog, fields: Fields) -> list[str]:
        """How these cases differ from training, by measures that hold for unfinished cases too."""
        if log.case_count < FEWEST_CASES:
            return []
        values, signs = fields.encode(log), []
        for field, first in _first_values(log, fields, values):
            if field.source in self.histograms and len(first) >= FEWEST_CASES:
                histogram = self.histograms[field.source]
                expected = np.array(histogram.shares)
                moved = np.abs(_shares(first, np.array(histogram.edges)) - expected).sum() / 2
                if moved > MOVED + np.sqrt(expected / len(first)).sum() / 2:
                    signs.append(f"{field.source} differs for about {moved:.0%} of them")
        for name in list(self.seen.checksums)[1:]:
            cases = len(np.unique(log.case_of_row[self.seen.new_rows(log, fields, name)]))
            if cases > NEW_VALUES * log.case_count:
                signs.append(f"{cases / log.case_count:.0%} of them have a new value of {name}")
        steps, activities, waits = _steps(log, fields, values)
        if len(steps) >= 3 * FEWEST_CASES:
            if (share := np.mean(~np.isin(steps, self.steps))) > NEW_STEPS:
                signs.append(f"{share:.0%} of their steps never occurred in training")
            if (share := np.mean(waits > np.array(self.long_waits)[activities])) > LONG_WAITS:
                signs.append(f"{share:.0%} of their waits are unusually long, against 10% before")
        return signs


def fit_drift_reference(
    log: EventLog, sample: EventLog, fields: Fields, needed: Sequence[str]
) -> DriftReference:
    """Values come from the whole log, and shares from a sample of it."""
    values, histograms = fields.encode(sample), {}
    for field, first in _first_values(sample, fields, values):
        if len(first) >= FEWEST_CASES:
            deciles = np.unique(np.quantile(first, np.arange(1, 10) / 10, method="lower"))
            edges = np.arange(len(field.levels)) if field.is_categorical else deciles
            shares = _shares(first, edges)
            histograms[field.source] = Histogram(tuple(map(float, edges)), tuple(shares.tolist()))
    steps, activities, waits = _steps(sample, fields, values)
    long_waits = tuple(
        float(np.quantile(own, 0.9)) if len(own := waits[activities == code]) else 1e30
        for code in range(fields.activity_codes)
    )
    seen = fit_seen_values(log, fields, needed)
    return DriftReference(seen, histograms, tuple(np.unique(steps).tolist()), long_waits)


def _first_values(
    log: EventLog, fields: Fields, values: np.ndarray
) -> list[tuple[Field, np.ndarray]]:
    """Each attribute's first value in each case that has one."""
    firsts = []
    for at, field in enumerate(fields.plain[1:], 1):
        rows = np.flatnonzero(~np.isnan(values[:, at]))
        firsts.append((field, values[rows[np.diff(log.case_of_row[rows], prepend=-1) > 0], at]))
    return firsts


def _shares(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1) / len(values)


def _steps(log: EventLog, fields: Fields, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each event but a case's first: the step to it, its activity, and the wait for it."""
    activity, goes_on = values[:, 0].astype(np.int64), np.diff(log.case_of_row) == 0
    steps = activity[:-1] * fields.activity_codes + activity[1:]
    return steps[goes_on], activity[1:][goes_on], np.diff(log.times)[goes_on]
