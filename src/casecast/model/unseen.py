"""The values that the training log had, so that a case with a new one is flagged."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.features.fields import OTHER, Fields
from casecast.log.event_log import ACTIVITY, CASE, EventLog
from casecast.model.reasons.wording import number, quote
from casecast.storage.parts import stored

ROUTINELY_NEW = 0.1  # where this share of cases has a value of its own, a new one is no news
FEWEST_EVENTS = 30  # of an activity, to say that a column is always filled at it
CASES_TO_BE_SURE = 5


@stored("seen_values", "checksums ranges always_filled")
@dataclass(frozen=True)
class SeenValues:
    """By column of the training log."""

    checksums: dict[str, bytes]  # the CRC-32 of each value, so that rare values are not stored
    ranges: dict[str, tuple[float, float]]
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

        for name in self.checksums:
            flag(name, self.new_rows(log, fields, name, name in exact), "")
        for name, rows in self._blanks(log, fields, list(self.always_filled)).items():
            for case in np.unique(log.case_of_row[rows]):
                found[case].append(f"{name} is blank")
        for name, (low, high) in self.ranges.items():
            outside = ~log.events[name].is_between(low, high)
            flag(name, outside.arg_true().to_numpy(), f" (seen: {number(low)} to {number(high)})")
        return pl.Series([" | ".join(own) or None for own in found], dtype=pl.String)

    def new_rows(self, log: EventLog, fields: Fields, name: str, exact: bool = False) -> np.ndarray:
        """The rows at which a category has a value that training never saw."""
        values = log.events[name].drop_nulls().unique()
        seen = np.frombuffer(self.checksums[name], "<u4")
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


def fit_seen_values(log: EventLog, fields: Fields, needed: Sequence[str]) -> SeenValues:
    """From the whole training log. `needed` are the columns that the model reads."""
    seen, ranges = {ACTIVITY: _checksums(log.events[ACTIVITY].unique())}, {}
    for field in fields.plain[1:]:
        column = log.events[field.source]
        if field.kind == "category":
            pairs = pl.DataFrame({"case": log.events[CASE], "value": column}).drop_nulls().unique()
            if pairs["value"].is_unique().sum() <= ROUTINELY_NEW * log.case_count:
                known_values = pairs["value"].unique()
                seen[field.source] = _checksums([*known_values, *_folded(known_values)])
        elif field.kind == "number" and len(known := column.drop_nulls().to_numpy()):
            ranges[field.source] = (float(known.min()), float(known.max()))

    activity = fields.activities(log)
    common = np.flatnonzero(np.bincount(activity) >= FEWEST_EVENTS)
    always_filled = {
        name: tuple(np.setdiff1d(common, activity[log.events[name].is_null().to_numpy()]).tolist())
        for name in needed
    }
    checksums = {name: np.sort(own).tobytes() for name, own in seen.items()}
    return SeenValues(checksums, ranges, always_filled)


def _folded(values: pl.Series) -> list[str]:
    """Without letter case, and marked so that none is taken for a value as it was written."""
    return [f"\0{value}".casefold() for value in values]


def _checksums(values: Iterable[object]) -> np.ndarray:
    return np.array([zlib.crc32(str(value).encode()) for value in values], "<u4")
