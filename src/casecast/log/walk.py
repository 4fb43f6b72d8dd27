"""Running a step over cases: the one loop behind training, batch scoring and the live monitor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

FEWEST_CASES_A_CHUNK = 100

Arrays = dict[str, np.ndarray]
"""Named arrays of one length: a row for each case, event or moment."""

Reader = Callable[[Arrays, np.ndarray], Arrays]
"""Answers for the cases of a state, each at its own time. It leaves the state unchanged."""


class Step(Protocol):
    """A computation that is vectorised across cases, not along time, and so cannot look ahead."""

    def start(self, cases: int) -> Arrays:
        """The state of cases that have had no event."""

    def advance(self, state: Arrays, events: Arrays) -> None:
        """Consume one event for each case. Write into the state's arrays, which may be views."""


@dataclass(frozen=True)
class Moments:
    """Points at which cases are asked about: after the event in `row`, at `time`."""

    row: np.ndarray
    time: np.ndarray

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(self.row[chosen], self.time[chosen])


def take(arrays: Arrays, rows: np.ndarray | slice) -> Arrays:
    return {name: array[rows] for name, array in arrays.items()}


def cuts_between_cases(sizes: np.ndarray, most: int) -> list[int]:
    """Where to cut the cases into chunks of about `most` in size, from 0 to their number.

    A walk takes a step for each position, so long cases stay together however large that gets.
    """
    counted = np.minimum(sizes, max(most // FEWEST_CASES_A_CHUNK, 1))
    chunk = (counted.cumsum() - counted) // most
    return [0, *(np.flatnonzero(np.diff(chunk)) + 1).tolist(), len(sizes)]


def walk(
    step: Step,
    events: Arrays,
    offsets: np.ndarray,
    moments: Moments,
    read: Reader,
    state: Arrays | None = None,
) -> tuple[Arrays, Arrays]:
    """Feed each case its events, and return the answers at `moments` and the last states.

    Case `i` has the events from `offsets[i]` up to `offsets[i + 1]`, and goes on from row `i` of
    `state` if that is given.
    """
    if state is not None and len(offsets) == 2 and offsets[1] == len(moments) == 1:
        # One event that is asked about once, as a live case's, needs none of the ordering below.
        state = {name: array.copy() for name, array in state.items()}
        step.advance(state, events)
        return read(state, moments.time), state
    lengths = offsets[1:] - offsets[:-1]
    # With the longest cases first, those that still have events are always a leading slice.
    order = (-lengths).argsort(kind="stable")
    rank = order.argsort()
    state = step.start(len(order)) if state is None else take(state, order)
    first_rows = offsets[order]
    positions = np.arange(lengths.max(initial=0) + 1)
    running = (-lengths[order]).searchsorted(-positions)

    case = offsets.searchsorted(moments.row, side="right") - 1
    position = moments.row - offsets[case]
    by_position = position.argsort(kind="stable")
    bounds = position[by_position].searchsorted(positions)

    answers: Arrays = {}
    for at in positions[:-1]:
        count = running[at]
        step.advance(take(state, slice(count)), take(events, first_rows[:count] + at))
        asked = by_position[bounds[at] : bounds[at + 1]]
        if len(asked):
            for name, value in read(take(state, rank[case[asked]]), moments.time[asked]).items():
                if name not in answers:
                    answers[name] = np.empty((len(moments), *value.shape[1:]), value.dtype)
                answers[name][asked] = value
    return answers or read(take(state, slice(0)), moments.time), take(state, rank)
