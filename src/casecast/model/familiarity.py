"""What the training log looked like: to flag a case's new values, and a log that has drifted."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.features.fields import OTHER, Field, Fields
from casecast.log.event_log import ACTIVITY, CASE, EventLog
from casecast.model.reasons.wording import number, quote
from casecast.storage.parts import stored

ROUTINELY_NEW = 0.1  # where this share of cases has a value of its own, a new one is no news
FEWEST_CASES = 30
MOVED = 0.2  # the share of cases that would have to change value, beyond what chance explains
NEW_STEPS = 0.05
NEW_VALUES = 0.4  # of the cases
CASES_TO_BE_SURE = 5
LONG_WAITS = 0.3  # the share of waits that are longer than nine in ten were


@stored("histogram", "edges shares")
@dataclass(frozen=True)
class Spread:
    """The shares of the cases whose first value falls between each two edges."""

    edges: tuple[float, ...]
    shares: tuple[float, ...]


@stored("drift_reference", "seen ranges spreads steps long_waits always_filled")
@dataclass(frozen=True)
class Familiarity:
    seen: dict[str, bytes]  # the CRC-32 of each value, so that rare values are not stored
    ranges: dict[str, tuple[float, float]]
    spreads: dict[str, Spread]
    steps: tuple[int, ...]  # from one activity to the next
    long_waits: tuple[float, ...]  # for each activity
    always_filled: dict[str, tuple[int, ...]]  # the activities at which each column was

    def require_values(self, log: EventLog, fields: Fields) -> None:
        """An emptied column is as bad as a missing one."""
        emptied = [it for it in self.always_filled if log.events[it].null_count() == len(log)]
        for name, rows in self._blanks(log, fields, emptied).items():
            if len(np.unique(log.case_of_row[rows])) >= CASES_TO_BE_SURE:
                raise InputError(
                    f'"{name}" is empty in this log, and was filled in the training log. '
                    "Export its values too, or train with --ignore."
                )

    def unseen(self, log: EventLog, fields: Fields, exact: Sequence[str] = ()) -> pl.Series:
        """For each case, the values that training never saw, in words; or null.

        Letter case counts only for activities and the `exact` columns, which a rule reads.
        """
        found: list[list[str]] = [[] for _ in range(log.case_count)]

        def flag(name: str, rows: np.ndarray, say: str) -> None:
            cases, firsts = np.unique(log.case_of_row[rows], return_index=True)
            for case, value in zip(cases, log.events[name].gather(rows[firsts]), strict=True):
                shown = quote(value) if isinstance(value, str) else number(value)
                found[case].append(f"{'activity' if name == ACTIVITY else name} {shown}{say}")

        for name in self.seen:
            flag(name, self._new_rows(log, fields, name, name in exact), "")
        for name, rows in self._blanks(log, fields, list(self.always_filled)).items():
            for case in np.unique(log.case_of_row[rows]):
                found[case].append(f"{name} is blank")
        for name, (low, high) in self.ranges.items():
            outside = ~log.events[name].is_between(low, high)
            flag(name, outside.arg_true().to_numpy(), f" (seen: {number(low)} to {number(high)})")
        return pl.Series([" | ".join(own) or None for own in found], dtype=pl.String)

    def drift(self, log: EventLog, fields: Fields) -> list[str]:
        """How these cases differ from training, by measures that hold for unfinished cases too."""
        if log.case_count < FEWEST_CASES:
            return []
        values, signs = fields.encode(log), []
        for field, first in _first_values(log, fields, values):
            if field.source in self.spreads and len(first) >= FEWEST_CASES:
                spread = self.spreads[field.source]
                expected = np.array(spread.shares)
                moved = np.abs(_shares(first, np.array(spread.edges)) - expected).sum() / 2
                if moved > MOVED + np.sqrt(expected / len(first)).sum() / 2:
                    signs.append(f"{field.source} differs for about {moved:.0%} of them")
        for name in list(self.seen)[1:]:
            cases = len(np.unique(log.case_of_row[self._new_rows(log, fields, name)]))
            if cases > NEW_VALUES * log.case_count:
                signs.append(f"{cases / log.case_count:.0%} of them have a new value of {name}")
        steps, activities, waits = _steps(log, fields, values)
        if len(steps) >= 3 * FEWEST_CASES:
            if (share := np.mean(~np.isin(steps, self.steps))) > NEW_STEPS:
                signs.append(f"{share:.0%} of their steps never occurred in training")
            if (share := np.mean(waits > np.array(self.long_waits)[activities])) > LONG_WAITS:
                signs.append(f"{share:.0%} of their waits are unusually long, against 10% before")
        return signs

    def _new_rows(
        self, log: EventLog, fields: Fields, name: str, exact: bool = False
    ) -> np.ndarray:
        values = log.events[name].drop_nulls().unique()
        seen = np.frombuffer(self.seen[name], "<u4")
        new = values.filter(~np.isin(_checksums(values), seen))
        if len(new) and name != ACTIVITY and not exact:
            field = next(it for it in fields.plain[1:] if it.source == name)
            is_rare = field.encode(new.cast(pl.String).to_list())[:, 0] == OTHER
            new = new.filter(is_rare & ~np.isin(_checksums(_folded(new)), seen))
        return log.events[name].is_in(new.implode()).arg_true().to_numpy()

    def _blanks(self, log: EventLog, fields: Fields, names: list[str]) -> dict[str, np.ndarray]:
        """The rows at which each column is blank, though it never was at that activity."""
        blank = {name: log.events[name].is_null().arg_true().to_numpy() for name in names}
        if not any(map(len, blank.values())):
            return {}
        activity = fields.activities(log)
        return {
            name: rows[np.isin(activity[rows], self.always_filled[name])]
            for name, rows in blank.items()
        }


def fit_familiarity(
    log: EventLog, sample: EventLog, fields: Fields, needed: Sequence[str]
) -> Familiarity:
    """Values come from the whole log, and shares from a sample of it."""
    seen, ranges, spreads = {ACTIVITY: _checksums(log.events[ACTIVITY].unique())}, {}, {}
    for field in fields.plain[1:]:
        column = log.events[field.source]
        if field.kind == "category":
            pairs = pl.DataFrame({"case": log.events[CASE], "value": column}).drop_nulls().unique()
            if pairs["value"].is_unique().sum() <= ROUTINELY_NEW * log.case_count:
                known_values = pairs["value"].unique()
                seen[field.source] = _checksums([*known_values, *_folded(known_values)])
        elif field.kind == "number" and len(known := column.drop_nulls().to_numpy()):
            ranges[field.source] = (float(known.min()), float(known.max()))

    values = fields.encode(sample)
    for field, first in _first_values(sample, fields, values):
        if len(first) >= FEWEST_CASES:
            deciles = np.unique(np.quantile(first, np.arange(1, 10) / 10, method="lower"))
            edges = np.arange(len(field.levels)) if field.is_categorical else deciles
            shares = _shares(first, edges)
            spreads[field.source] = Spread(tuple(map(float, edges)), tuple(shares.tolist()))
    steps, activities, waits = _steps(sample, fields, values)
    long_waits = tuple(
        float(np.quantile(own, 0.9)) if len(own := waits[activities == code]) else 1e30
        for code in range(fields.activity_codes)
    )
    activity = fields.activities(log)
    common = np.flatnonzero(np.bincount(activity) >= FEWEST_CASES)
    always_filled = {
        name: tuple(np.setdiff1d(common, activity[log.events[name].is_null().to_numpy()]).tolist())
        for name in needed
    }
    checksums = {name: np.sort(own).tobytes() for name, own in seen.items()}
    known_steps = tuple(np.unique(steps).tolist())
    return Familiarity(checksums, ranges, spreads, known_steps, long_waits, always_filled)


def _folded(values: pl.Series) -> list[str]:
    """Without letter case, and marked so that none is taken for a value as it was written."""
    return [f"\0{value}".casefold() for value in values]


def _checksums(values: Iterable[object]) -> np.ndarray:
    return np.array([zlib.crc32(str(value).encode()) for value in values], "<u4")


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
