"""The encodings: which features go together."""

from collections.abc import Callable
from dataclasses import dataclass

from casecast.errors import InputError, one_of
from casecast.features import timing
from casecast.features.encoder import ACTIVITY_FIELD, Encoder
from casecast.features.fields import Fields
from casecast.features.running import Changes, Feature, Index, Latest, PerLevel, Summary, Window
from casecast.features.timing import (
    DAY_OF_MONTH,
    ELAPSED,
    GAP,
    HOUR_OF_DAY,
    MONTH,
    POSITION,
    WEEKDAY,
    WORK,
)


@dataclass(frozen=True)
class _Layout:
    """The places of the fields among an event's values, by what they are."""

    fields: Fields

    def places(self, *kinds: str, per_case: bool = False) -> tuple[int, ...]:
        return tuple(
            place
            for place, field in enumerate(self.fields.all, ACTIVITY_FIELD)
            if field.kind in kinds and field.per_case == per_case
        )

    @property
    def of_events(self) -> tuple[int, ...]:
        return self.places("activity", "category", "number", "time")

    @property
    def of_the_case(self) -> tuple[int, ...]:
        return (*self.places("category", "number", "time", per_case=True), *self.places("words"))

    @property
    def fingerprints(self) -> tuple[int, ...]:
        """Of the events' categories."""
        places = enumerate(self.fields.categories, ACTIVITY_FIELD + len(self.fields.all))
        return tuple(place for place, field in places if not field.per_case)

    def levels(self, place: int, most: int | None = None) -> int:
        return len(self.fields.all[place - ACTIVITY_FIELD].levels[:most])


def _history(layout: _Layout, size: int) -> list[Feature]:
    """The default. It has no day or month, which drift."""
    categories = layout.places("category")
    # The budget of count columns is shared, so that a wide log does not drown its activities.
    counted = min(30, 90 // max(len(categories), 1))
    return [
        Latest((POSITION, ELAPSED, GAP, WORK, HOUR_OF_DAY, *layout.of_events, *layout.of_the_case)),
        Index((HOUR_OF_DAY, WEEKDAY, ACTIVITY_FIELD), 1),
        Window((ACTIVITY_FIELD,), 3, skip=1),
        PerLevel(ACTIVITY_FIELD, layout.levels(ACTIVITY_FIELD, 150), "count"),
        PerLevel(ACTIVITY_FIELD, layout.levels(ACTIVITY_FIELD, 40), "since"),
        *(PerLevel(place, layout.levels(place, counted), "count") for place in categories),
        Changes(layout.fingerprints),
        Summary((GAP, WORK, *layout.places("number")), ("sum", "max", "mean")),
    ]


def _last_state(layout: _Layout, size: int) -> list[Feature]:
    return _window(layout, 1)


def _window(layout: _Layout, size: int) -> list[Feature]:
    of_events = (HOUR_OF_DAY, DAY_OF_MONTH, MONTH, POSITION, ELAPSED, GAP, *layout.of_events)
    return [Window(of_events, size), Latest(layout.of_the_case)]


def _index(layout: _Layout, size: int) -> list[Feature]:
    of_events = (HOUR_OF_DAY, WEEKDAY, ELAPSED, GAP, *layout.of_events)
    return [Index(of_events, size), Latest((POSITION, *layout.of_the_case))]


def _aggregation(layout: _Layout, size: int) -> list[Feature]:
    categories = layout.places("activity", "category")
    numbers = (*range(len(timing.FIELDS)), *layout.places("number", "time"))
    return [
        *(PerLevel(place, layout.levels(place), "count") for place in categories),
        Summary(numbers, ("mean", "max", "min", "sum", "std")),
        Latest(layout.of_the_case),
    ]


ENCODINGS: dict[str, tuple[Callable[[_Layout, int], list[Feature]], int]] = {
    "history": (_history, 1),
    "last_state": (_last_state, 1),
    "window": (_window, 3),
    "index": (_index, 20),
    "aggregation": (_aggregation, 1),
}
"""Each encoding's features, and its number of events where it has one."""


def make_encoder(
    fields: Fields, encoding: str, size: int | None = None, *, with_clock: bool = True
) -> Encoder:
    """The encoder of a named encoding. `size` is the number of events of a window or index."""
    build, usual_size = ENCODINGS[one_of(ENCODINGS, "encoding", encoding)]
    if size is not None and not 1 <= size <= 200:
        raise InputError(f"An encoding spans 1 to 200 events, not {size}.")
    features = build(_Layout(fields), size or usual_size)
    return Encoder(fields, tuple(feature for feature in features if feature.cells), with_clock)
