"""One format for a column: proven by its own values, by its neighbours, or by the training log."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from casecast.log.read_options import Kind
from casecast.log.table import Table, texts_of
from casecast.log.values import numbers, time_guess
from casecast.log.values.texts import MISSING_VALUE
from casecast.log.values.time_formats import ISO
from casecast.log.values.times import (
    MISSING_TIME,
    NO_OFFSET,
    NO_TIME,
    Clocks,
    parse_time,
    parse_times,
)

TYPED = ""  # the format of a column that came as numbers or times


@dataclass(frozen=True)
class Fitted:
    """A column under each of the formats that fit it best."""

    kind: Kind
    cells: pl.Series  # less the words for "missing"
    missing: int  # how many of those there were
    options: dict[str, Any]  # numbers as a Series, times as Clocks
    saved: str | None = None

    @cached_property
    def unread(self) -> np.ndarray:
        """The rows that the first option does not fit."""
        return _unread(self.cells, next(iter(self.options.values()), None))

    @property
    def complete(self) -> bool:
        return bool(self.options) and not len(self.unread)

    def choose(self, proven: set[str]) -> str | None:
        """The format, or None where several fit."""
        if len(self.options) == 1:
            return next(iter(self.options))
        supported = [it for it in self.options if time_guess.date_part(it) in proven]
        if len(supported) == 1:
            return supported[0]
        order = time_guess.date_part(self.saved or "")
        alike = [it for it in self.options if time_guess.date_part(it) == order]
        return alike[0] if len(alike) == 1 else None


def proven_by(columns: Iterable[Fitted]) -> set[str]:
    """The marks and date orders that some column proves, where training did not foresee them."""
    return {
        time_guess.date_part(format)
        for column in columns
        if len(column.options) == 1 and column.complete
        for format in column.options
        if format != column.saved
    }


def fit_numbers(cells: pl.Series, table: Table, saved: str | None = None) -> Fitted:
    if cells.dtype.is_numeric():
        values = cells.cast(pl.Float64)
        infinite = values.is_infinite().fill_null(False)
        values = values.set(infinite, None)
        return Fitted("number", values, int(infinite.sum()), {TYPED: values})
    texts, missing = _without(texts_of(cells), MISSING_VALUE)
    return Fitted("number", texts, missing, _by_file(texts, table, numbers.fits), saved)


def fit_times(
    cells: pl.Series,
    table: Table,
    saved: str | None,
    formats: tuple[str, ...],
) -> Fitted:
    if cells.dtype == pl.Datetime:
        return Fitted("time", cells, 0, {TYPED: _typed_clocks(cells)})
    texts, missing = _without(texts_of(cells), MISSING_TIME)
    if texts.null_count() == len(texts):
        return Fitted("time", texts, missing, {TYPED: Clocks.blank(len(texts))})
    as_saved = {}
    if saved and parse_time(texts.drop_nulls()[0], saved):
        as_saved = {saved: parse_times(texts, saved)}
        as_saved = {} if len(_unread(texts, as_saved[saved])) else as_saved
    if as_saved and saved not in time_guess.DAY_OR_MONTH_FIRST:
        return Fitted("time", texts, missing, as_saved, saved)
    options = _by_file(texts, table, lambda part: _fit_formats(part, formats))
    if saved and not Fitted("time", texts, missing, options).complete:
        options = as_saved or {saved: parse_times(texts, saved)}
    return Fitted("time", texts, missing, as_saved | options, saved)


def _fit_formats(texts: pl.Series, formats: tuple[str, ...]) -> dict[str, Clocks]:
    """Dates without a clock may have a format of their own, as when people type them in."""
    whole = time_guess.fits(texts, formats)
    if not len(_unread(texts, next(iter(whole.values()), None))):
        return whole
    is_timed = texts.str.contains(":", literal=True).fill_null(False)
    parts = texts.set(~is_timed, None), texts.set(is_timed, None)
    timed, bare = fitted = [time_guess.fits(part, time_guess.DATES) for part in parts]
    if not all(Fitted("time", it, 0, fit).complete for it, fit in zip(parts, fitted, strict=True)):
        return whole
    # ISO 8601 is always read, so the other format is the one to remember.
    pairs = {
        (dates if times == ISO else times): (timed[times], bare[dates])
        for times in timed
        for dates in bare
    }
    if len(pairs) < len(timed) * len(bare):
        return whole
    return {it: Clocks(*np.where(is_timed.to_numpy(), *pair)) for it, pair in pairs.items()}


def _without(texts: pl.Series, words: frozenset[str]) -> tuple[pl.Series, int]:
    is_word = texts.is_in(list(words)).fill_null(False)
    count = int(is_word.sum())
    return texts.set(is_word, None) if count else texts, count


def _unread(cells: pl.Series, values: pl.Series | Clocks | None) -> np.ndarray:
    present = cells.is_not_null().to_numpy()
    if values is None:
        return np.flatnonzero(present)
    blank = values.wall == NO_TIME if isinstance(values, Clocks) else values.is_null().to_numpy()
    return np.flatnonzero(present & blank)


def _by_file(
    texts: pl.Series, table: Table, fits: Callable[[pl.Series], dict[str, Any]]
) -> dict[str, Any]:
    """Where no format fits all of the files, each may prove one of its own."""
    whole = fits(texts)
    if len(table.origins) == 1 or not len(_unread(texts, next(iter(whole.values()), None))):
        return whole
    formats, pieces = [], []
    for length in (ends := np.bincount(table.origin_of_row))[ends > 0].tolist():
        part, texts = texts.head(length), texts.slice(length)
        options = fits(part) or {ISO: Clocks.blank(length)}
        first, *others = options.values()
        agree = all(isinstance(other, pl.Series) and other.equals(first) for other in others)
        if len(_unread(part, first)) or not agree:
            return whole
        formats += [] if others or part.null_count() == length else list(options)
        pieces.append(first)
    if isinstance(pieces[0], Clocks):
        return {formats[0]: Clocks(*map(np.concatenate, zip(*pieces, strict=True)))}
    return {formats[0]: pl.concat(pieces)}


def _typed_clocks(cells: pl.Series) -> Clocks:
    def micros(times: pl.Series) -> np.ndarray:
        return times.to_physical().fill_null(NO_TIME).to_numpy()

    if getattr(cells.dtype, "time_zone", None) is None:
        return Clocks(micros(cells), np.full(len(cells), NO_OFFSET))
    wall = micros(cells.dt.replace_time_zone(None))
    return Clocks(wall, np.where(wall == NO_TIME, NO_OFFSET, (wall - micros(cells)) // 1_000_000))
