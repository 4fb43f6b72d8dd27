"""An 80% interval around a prediction, from the errors on validation cases."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casecast.learners.rows import Rows
from casecast.storage.parts import stored

ENDS = (0.1, 0.9)
MOST_BANDS = 12
CASES_A_BAND = 25


@stored("interval", "sizes below above")
@dataclass(frozen=True)
class Interval:
    """How far the truth fell below and above, for predictions of about each of `sizes`."""

    sizes: tuple[float, ...]
    below: tuple[float, ...]
    above: tuple[float, ...]

    def around(self, prediction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes, below, above = self._arrays
        return (
            prediction - np.interp(prediction, sizes, below),
            prediction + np.interp(prediction, sizes, above),
        )

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return np.array(self.sizes), np.array(self.below), np.array(self.above)


def fit_interval(prediction: np.ndarray, rows: Rows) -> Interval:
    count = int(np.clip(rows.groups / CASES_A_BAND, 1, MOST_BANDS))
    edges = np.unique(np.quantile(prediction, np.linspace(0, 1, count + 1)[1:-1]))
    band = np.searchsorted(edges, prediction)
    bands = []
    for at in (band == number for number in np.unique(band)):
        errors = rows.target[at] - prediction[at]
        low, high = np.quantile(errors, ENDS, weights=rows.weight[at], method="inverted_cdf")
        bands.append((float(np.median(prediction[at])), float(max(-low, 0)), float(max(high, 0))))
    return Interval(*zip(*bands, strict=True))
