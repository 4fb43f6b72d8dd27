"""The column that holds a case's cost, and whether it is an amount for each event or a total."""

import sys
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from casecast.errors import InputError, near_matches
from casecast.log.event_log import ACTIVITY, CASE, EventLog
from casecast.log.wording import quoted
from casecast.storage.parts import stored

XES_COSTS = ("cost:total", "case:cost:total")
LARGEST_AMOUNT = 1e15
RISES_OF_A_RUNNING_TOTAL = 20  # Too many for amounts that are as likely to fall
SHARE_OF_CORRECTIONS = 0.01
SHARE_OF_STRAYS = 0.02


@stored("cost_column", "column per_event credits running")
@dataclass(frozen=True)
class Cost:
    """Unless `per_event`, the case's last value is its total, and the column is never a feature."""

    column: str
    per_event: bool
    credits: bool
    running: bool = False  # Each value is the total so far.

    @property
    def description(self) -> str:
        total = "a running total" if self.running else "the case's total"
        return (
            f'"{self.column}" is read as {"the cost of each event" if self.per_event else total}.'
        )

    def amounts(self, log: EventLog) -> np.ndarray:
        """What each event tells of the cost that is spent, for `spend`."""
        if not self.per_event and not self.running:
            return np.zeros(len(log))
        amounts = log.events.get_column(self.column).to_numpy()
        return amounts if self.running else np.where(np.isnan(amounts), 0.0, amounts)

    def spend(self, spent: np.ndarray, amounts: np.ndarray) -> None:
        total = amounts if self.running else add_amounts(spent, amounts)
        np.copyto(spent, total, where=~np.isnan(amounts))

    def totals(self, log: EventLog) -> np.ndarray:
        """The cost of each case up to its last event, or NaN where the log does not tell."""
        totals = np.full(log.case_count, np.nan)
        if self.column not in log.events.columns:
            return totals
        values = _plausible_amounts(log, self.column)
        if self.per_event:
            return np.bincount(log.case_of_row, self.amounts(log), log.case_count)
        # The last value wins. A 0 after a total only fills its cell.
        for rows in np.flatnonzero(values == 0), np.flatnonzero(np.nan_to_num(values)):
            last = rows[np.diff(log.case_of_row[rows], append=-1) != 0]
            totals[log.case_of_row[last]] = values[last]
        return totals


def fit_cost(log: EventLog, column: str | None) -> Cost | None:
    """Read from the values what kind of cost `column` holds. Without one, look for that of XES."""
    kinds = log.read_options.attributes
    if column is None:
        column = next((name for name in XES_COSTS if kinds.get(name) == "number"), None)
        if column is None:
            return None
    if column not in kinds:
        raise InputError(f'--cost: the log has no column "{column}". {near_matches(column, kinds)}')
    if kinds[column] != "number" or log.events[column].null_count() == len(log):
        raise InputError(f'--cost: the column "{column}" holds no numbers. Name one with amounts.')
    values = _plausible_amounts(log, column)
    kind = _kind(log, values)
    return Cost(column, kind == "amount", bool((values < 0).any()), running=kind == "running")


def add_amounts(spent: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Their sum, which stops at the largest float, so that any case can be scored."""
    with np.errstate(over="ignore"):
        return np.maximum(np.minimum(spent + amounts, sys.float_info.max), -sys.float_info.max)


def _plausible_amounts(log: EventLog, column: str) -> np.ndarray:
    """The column's values, to learn or measure from. One placeholder would swamp all others."""
    values = log.events.get_column(column).to_numpy()
    if len(rows := np.flatnonzero(np.abs(values) > LARGEST_AMOUNT)):
        raise InputError(
            f'The cost in "{column}" is {values[rows[0]]:g} in case '
            f"{quoted(log.events[CASE][int(rows[0])])}, and no cost may exceed "
            f"{LARGEST_AMOUNT:g}. Correct it, or leave it blank."
        )
    return values


def _kind(log: EventLog, values: np.ndarray) -> Literal["amount", "total", "running"]:
    rows = np.flatnonzero(~np.isnan(values))
    stated = pl.DataFrame({"activity": log.events[ACTIVITY].gather(rows), "value": values[rows]})
    if stated.n_unique() == stated["activity"].n_unique():
        return "amount"  # A flat fee or a price list, which can look repeated or rising.
    paid = rows[values[rows] != 0]
    at_head = paid == log.first_rows[log.case_of_row[paid]]
    if at_head.mean() >= 1 - SHARE_OF_STRAYS:
        return "total" if (log.lengths[log.case_of_row[paid]] > 1).any() else "amount"
    case = log.case_of_row[rows]
    follows = np.diff(case) == 0
    before, after = values[rows][:-1][follows], values[rows][1:][follows]
    counts = np.bincount(case, minlength=log.case_count)
    if len(np.unique(case[1:][follows][before != after])) <= SHARE_OF_STRAYS * (counts > 1).sum():
        could_repeat = (counts > 0) & (log.lengths > 1)
        return "total" if 2 * (counts > 1).sum() > could_repeat.sum() else "amount"
    activities = stated["activity"].rank("dense").to_numpy()[1:][follows]
    return "running" if _is_running_total(before, after, activities) else "amount"


def _is_running_total(before: np.ndarray, after: np.ndarray, activities: np.ndarray) -> bool:
    """It rises, and unlike dearer and dearer steps, each value carries the one before it."""
    rises = (after > before).sum()
    if rises < RISES_OF_A_RUNNING_TOTAL or (after < before).sum() > rises * SHARE_OF_CORRECTIONS:
        return False
    usual = np.bincount(activities, before)[activities] / np.bincount(activities)[activities]
    unusual = before - usual
    # For one activity, the slope of a value on the one before is near 1 in a total, else near 0.
    return bool(unusual @ after > unusual @ unusual / 2)
