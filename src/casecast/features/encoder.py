"""The step that keeps a set of features for each case and reads them out as a table."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from casecast.features import timing
from casecast.features.fields import Field, Fields
from casecast.features.running import Feature, FeatureColumn
from casecast.log.event_log import START, UTC_OFFSET, EventLog
from casecast.log.walk import Arrays
from casecast.storage.parts import stored

ACTIVITY_FIELD = len(timing.FIELDS)


@stored("encoder", "fields features with_clock")
@dataclass(frozen=True)
class Encoder:
    """Features over an event's values: its timing, its own fields, and their fingerprints."""

    fields: Fields
    features: tuple[Feature, ...]
    with_clock: bool  # whether the table says how long the case has been open and idle

    @cached_property
    def all_fields(self) -> tuple[Field, ...]:
        return (*timing.FIELDS, *self.fields.all)

    @cached_property
    def columns(self) -> tuple[FeatureColumn, ...]:
        clock = [FeatureColumn(field, "now") for field in timing.CLOCK if self.with_clock]
        fields = (*self.all_fields, *self.fields.categories)
        rest = [column for feature in self.features for column in feature.columns(fields)]
        return (*clock, *rest)

    def encode(self, log: EventLog) -> Arrays:
        return {
            "time": log.times,
            "start": log.events[START].to_numpy(),
            "utc_offset": log.events[UTC_OFFSET].to_numpy(),
            "values": self.fields.encode(log),
        }

    def start(self, cases: int) -> Arrays:
        width = len(self.all_fields) + len(self.fields.categories)
        return timing.start(cases) | {
            "values": np.zeros((cases, width), np.float32),
            "memory": np.full((cases, self._cells[-1].stop), np.nan, np.float32),
        }

    def advance(self, state: Arrays, events: Arrays) -> None:
        values = state["values"]
        values[:, :ACTIVITY_FIELD] = np.array(timing.advance(state, events)).T
        values[:, ACTIVITY_FIELD:] = events["values"]
        for feature, cells in zip(self.features, self._cells, strict=True):
            feature.advance(state["memory"][:, cells], values)

    def read(self, state: Arrays, clock: np.ndarray) -> np.ndarray:
        """The table's rows, given what `timing.read` says of the moment."""
        blocks = [
            feature.read(state["memory"][:, cells], clock[:, 0])
            for feature, cells in zip(self.features, self._cells, strict=True)
        ]
        return np.concatenate([clock, *blocks] if self.with_clock else blocks, axis=1)

    @cached_property
    def _cells(self) -> list[slice]:
        stops = list(accumulate(feature.cells for feature in self.features))
        return [slice(*span) for span in zip([0, *stops], stops, strict=False)]
