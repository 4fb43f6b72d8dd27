"""Running features: each keeps what it needs of a case's events in a fixed number of cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from casecast.features.fields import Field
from casecast.features.timing import ELAPSED, POSITION
from casecast.storage.parts import stored

Statistic = Literal["mean", "max", "min", "sum", "std"]


@dataclass(frozen=True)
class FeatureColumn:
    """A column of the feature table: a measure of a field, or of one of its levels."""

    field: Field
    measure: str  # "now" for the clock, or a feature's word: "latest", "count", "mean"...
    detail: str = ""  # the level that is counted, or the number of the event

    @property
    def is_categorical(self) -> bool:
        return self.field.is_categorical and self.measure in ("now", "latest", "back", "event")

    @property
    def name(self) -> str:
        measure = "" if self.measure == "now" else f": {self.measure} {self.detail}"
        return (self.field.source + measure).rstrip()


class Feature(Protocol):
    """It names a field by its place among an event's values. All arrays are float32."""

    @property
    def cells(self) -> int:
        """How many numbers it keeps for each case."""

    def columns(self, fields: Sequence[Field]) -> list[FeatureColumn]:
        """What `read` gives."""

    def advance(self, memory: np.ndarray, values: np.ndarray) -> None:
        """Update `memory` (cases, cells), NaN at first, by an event's `values` (cases, fields)."""

    def read(self, memory: np.ndarray, days_open: np.ndarray) -> np.ndarray:
        """The columns' values, of shape (cases, columns)."""
        return memory


@stored("feature/latest", "fields")
@dataclass(frozen=True)
class Latest(Feature):
    """The last known value of each field."""

    fields: tuple[int, ...]

    @property
    def cells(self) -> int:
        return len(self.fields)

    def columns(self, fields: Sequence[Field]) -> list[FeatureColumn]:
        return [FeatureColumn(fields[field], "latest") for field in self.fields]

    def advance(self, memory: np.ndarray, values: np.ndarray) -> None:
        new = values[:, self.fields]
        np.copyto(memory, new, where=~np.isnan(new))


@stored("feature/window", "fields size skip")
@dataclass(frozen=True)
class Window(Feature):
    """The fields of the last `size` events, the latest first, less the `skip` latest."""

    fields: tuple[int, ...]
    size: int
    skip: int = 0

    @property
    def cells(self) -> int:
        return len(self.fields) * self.size

    def columns(self, fields: Sequence[Field]) -> list[FeatureColumn]:
        steps = range(self.skip, self.size)
        return [
            FeatureColumn(fields[field], "back", str(back))
            for back in steps
            for field in self.fields
        ]

    def advance(self, memory: np.ndarray, values: np.ndarray) -> None:
        width = len(self.fields)
        memory[:, width:] = memory[:, :-width]
        memory[:, :width] = values[:, self.fields]

    def read(self, memory: np.ndarray, days_open: np.ndarray) -> np.ndarray:
        return memory[:, self.skip * len(self.fields) :]


@stored("feature/index", "fields size")
@dataclass(frozen=True)
class Index(Feature):
    """The fields of the first `size` events, each in its own place."""

    fields: tuple[int, ...]
    size: int

    @property
    def cells(self) -> int:
        return len(self.fields) * self.size

    def columns(self, fields: Sequence[Field]) -> list[FeatureColumn]:
        places = range(1, self.size + 1)
        return [
            FeatureColumn(fields[field], "event", str(at)) for at in places for field in self.fields
        ]

    def advance(self, memory: np.ndarray, values: np.ndarray) -> None:
        cases = (values[:, POSITION] <= self.size).nonzero()[0][:, None]
        if len(cases):
            width = len(self.fields)
            first_cells = (values[cases, POSITION].astype(np.intp) - 1) * width
            memory[cases, first_cells + np.arange(width)] = values[cases, self.fields]


@stored("feature/per_level", "field levels measure")
@dataclass(frozen=True)
class PerLevel(Feature):
    """For the commonest levels of a field, and the rest as one: how often, or how long ago."""

    field: int
    levels: int
    measure: Literal["count", "since"]

    @property
    def cells(self) -> int:
        return self.levels + 1

    def columns(self, fields: Sequence[Field]) -> list[FeatureColumn]:
        field = fields[self.field]
        names = ("(other)", *field.levels[: self.levels])
        return [FeatureColumn(field, self.measure, name) for name in names]

    def advance(self, memory: np.ndarray, values: np.ndarray) -> None:
        codes = values[:, self.field]
        (cases,) = (codes >= 0).nonzero()  # NaN is missing
        cell = codes[cases].astype(np.intp)
        cell[cell > self.levels] = 0
        if self.measure == "count":
            memory[cases, cell] = np.fmax(memory[cases, cell], 0) + 1
        else:
            memory[cases, cell] = values[cases, ELAPSED]

    def read(self, memory: np.ndarray, days_open: np.ndarray) -> np.ndarray:
        return np.fmax(memory, 0) if self.measure == "count" else days_open[:, None] - memory


@stored("feature/changes", "fields")
@dataclass(frozen=True)
class Changes(Feature):
    """How often each field has changed its value: handovers, for a resource."""

    fields: tuple[int, ...]

    @property
    def cells(self) -> int:
        return 2 * len(self.fields)

    def columns(self, fields: Sequence[Field]) -> list[FeatureColumn]:
        return [FeatureColumn(fields[field], "changes") for field in self.fields]

    def advance(self, memory: np.ndarray, values: np.ndarray) -> None:
        changes, last = memory[:, 0::2], memory[:, 1::2]
        new = values[:, self.fields]
        changes[:] = np.fmax(changes, 0) + (np.abs(new - last) > 0)
        np.copyto(last, new, where=~np.isnan(new))

    def read(self, memory: np.ndarray, days_open: np.ndarray) -> np.ndarray:
        return memory[:, 0::2]


@stored("feature/summary", "fields statistics")
@dataclass(frozen=True)
class Summary(Feature):
    """Statistics of each field over the events that have a value for it."""

    fields: tuple[int, ...]
    statistics: tuple[Statistic, ...]

    @property
    def cells(self) -> int:
        return 5 * len(self.fields)

    def columns(self, fields: Sequence[Field]) -> list[FeatureColumn]:
        return [
            FeatureColumn(fields[field], name) for name in self.statistics for field in self.fields
        ]

    def advance(self, memory: np.ndarray, values: np.ndarray) -> None:
        count, total, squares, low, high = (memory[:, part::5] for part in range(5))
        new = values[:, self.fields]
        # Welford's update: a plain sum of squares would cancel to noise in 32 bits.
        spread = (new - total / count) ** 2 * count / (count + 1)
        squares[:] = np.fmax(squares, 0) + np.fmax(spread, 0)
        known = ~np.isnan(new)
        np.copyto(total, np.where(count > 0, total, 0) + new, where=known)
        np.copyto(count, np.fmax(count, 0) + 1, where=known)
        np.fmin(low, new, out=low)
        np.fmax(high, new, out=high)

    def read(self, memory: np.ndarray, days_open: np.ndarray) -> np.ndarray:
        count, total, squares, low, high = (memory[:, part::5] for part in range(5))
        mean, std = total / count, np.sqrt(squares / count)
        known = {"mean": mean, "max": high, "min": low, "sum": total, "std": std}
        return np.concatenate([known[name] for name in self.statistics], axis=1)
