"""The axes of charts."""

import math
from collections.abc import Iterable


class Axis:
    """Places a value between 0 and 1. `ticks` are pairs of a place and a label."""

    def __init__(self, low: float, high: float, ticks: Iterable[float]) -> None:
        self.low, self.high = low, high
        self.ticks = [(self(at), f"{at:g}") for at in ticks]

    def __call__(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def value_axis(values: Iterable[float]) -> Axis:
    """The shortest axis of up to six round steps that holds the values."""
    values = list(values)
    for step in (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5):
        first, last = math.floor(min(values) / step), math.ceil(max(values) / step - 1e-9)
        if last - first <= 6:
            break
    first = min(first, last - 1)
    return Axis(first * step, last * step, (at * step for at in range(first, last + 1)))


def count_axis(most: int) -> Axis:
    """For the whole numbers from 1."""
    step = 1 if most <= 10 else 5 if most <= 30 else 10
    return Axis(0.5, most + 0.5, sorted({1, *range(step, most + 1, step)}))
