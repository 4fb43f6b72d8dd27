"""What a fit is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from casecast.log.walk import Arrays

UNSEEN = 1  # The code of a value that training has not seen; 0 is a missing one.


@dataclass(frozen=True, eq=False)
class Sequences:
    """Events, one a row. Case `i` is the rows from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: np.ndarray
    codes: np.ndarray  # [events, columns], the activity first; column `c` is below `levels[c]`
    levels: tuple[int, ...]
    numbers: np.ndarray  # [events, columns], unscaled, NaN where missing

    @cached_property
    def case_of_row(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


@dataclass(frozen=True)
class Head:
    """How a target is learned: as 0 or 1, as one of `classes` classes, or as an amount's median.

    Or as a wait, as `find_trials` takes it: its classes are the bins up to `edges`, and the rest.
    The answers are log odds (rows,), chances (rows, classes), a median (rows,), or chances by bin.
    """

    kind: Literal["binary", "classes", "amount", "wait"]
    importance: float = 1.0  # its part of the loss, beside the other targets
    classes: int = 2
    edges: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Questions:
    """Moments at which cases are asked about, with the right answers by target.

    A target's value is ignored where its weight is 0.
    """

    row: np.ndarray  # the last event before the moment
    clock: np.ndarray  # [questions, columns], unscaled numbers that only the heads see
    targets: Arrays
    weights: Arrays
    heads: dict[str, Head]


@dataclass(frozen=True)
class Settings:
    """The network's size, and how much work its training may be."""

    width: int = 64  # of an event's embedding and of the cell
    head_width: int = 128
    attention: bool = True
    bins: int = 10  # into which each number is spread
    lanes: int = 16  # A step trains on `lanes` rows of `span` events, cases packed end to end.
    span: int = 32
    # The budget for 200,000 events. It follows the square root of their number, up to twice this.
    steps: int = 3000
    learning_rate: float = 0.01
    weight_decay: float = 3.0  # over the whole budget, so that few cases are held back most
    dropout: float = 0.15  # of the heads' shared layer
    code_dropout: float = 0.15  # how often an attribute is shown as "other"
    last_passes: float = 3.5  # over the validation cases, once their answers are given
