"""The column that holds a case's cost, and whether it is an amount for each event or a total."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from casecast.errors import InputError, near_matches
from casecast.log.event_log import ACTIVITY, CASE, EventLog

XES_COSTS = ("cost:total", "case:cost:total")
RISES_OF_A_RUNNING_TOTAL = 20  # Too many for amounts that are as likely to fall
SHARE_OF_CORRECTIONS = 0.01


@dataclass(frozen=True)
class Cost:
    """Unless `per_event`, the case's last value is its total, and the column is never a feature."""

    column: str
    per_event: bool
    credits: bool

    def amounts(self, log: EventLog) -> np.ndarray:
        """What each event adds to the cost that is known to be spent."""
        if not self.per_event:
            return np.zeros(len(log))
        amounts = log.events.get_column(self.column).to_numpy()
        return np.where(np.isnan(amounts), 0.0, amounts)

    def totals(self, log: EventLog) -> np.ndarray:
        """The cost of each case up to its last event, or NaN where the log does not tell."""
        totals = np.full(log.case_count, np.nan)
        if self.column not in log.events.columns:
            return totals
        if self.per_event:
            return np.bincount(log.case_of_row, self.amounts(log), log.case_count)
        last = log.events.group_by(CASE, maintain_order=True).agg(
            pl.col(self.column).drop_nulls().last()
        )
        return last[self.column].to_numpy()


def fit_cost(log: EventLog, column: str | None) -> Cost | None:
    """Read from the values what kind of cost `column` holds. Without one, look for that of XES."""
    kinds = log.reading.attributes
    if column is None:
        column = next((name for name in XES_COSTS if kinds.get(name) == "number"), None)
        if column is None:
            return None
    if column not in kinds:
        raise InputError(f'--cost: the log has no column "{column}". {near_matches(column, kinds)}')
    if kinds[column] != "number" or log.events[column].null_count() == len(log):
        raise InputError(f'--cost: the column "{column}" holds no numbers. Name one with amounts.')
    per_event = not _is_total(log, column)
    return Cost(column, per_event, credits=bool((log.events[column] < 0).any()))


def _is_total(log: EventLog, column: str) -> bool:
    rows = np.flatnonzero(log.events[column].is_not_null().to_numpy())
    stated = log.events.select(ACTIVITY, column)[rows]
    if stated.n_unique() == stated[ACTIVITY].n_unique():
        return False  # A flat fee or a price list, which can look repeated or rising.
    case = log.case_of_row[rows]
    if np.array_equal(rows, log.first_rows[case]):
        return bool((log.lengths[case] > 1).any())  # Written once, at the head of its case.
    values, follows = stated[column].to_numpy(), np.diff(case) == 0
    before, after = values[:-1][follows], values[1:][follows]
    if (before == after).all():
        counts = np.bincount(case, minlength=log.case_count)
        could_repeat = (counts > 0) & (log.lengths > 1)
        return bool(2 * (counts > 1).sum() > could_repeat.sum())
    activities = stated[ACTIVITY].rank("dense").to_numpy()[1:][follows]
    return _is_running_total(before, after, activities)


def _is_running_total(before: np.ndarray, after: np.ndarray, activities: np.ndarray) -> bool:
    """It rises, and unlike dearer and dearer steps, each value carries the one before it."""
    rises = (after > before).sum()
    if rises < RISES_OF_A_RUNNING_TOTAL or (after < before).sum() > rises * SHARE_OF_CORRECTIONS:
        return False
    usual = np.bincount(activities, before)[activities] / np.bincount(activities)[activities]
    unusual = before - usual
    # For one activity, the slope of a value on the one before is near 1 in a total, else near 0.
    return bool(unusual @ after > unusual @ unusual / 2)
