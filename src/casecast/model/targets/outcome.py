"""The probability that the rule holds in the end."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from casecast.learners.stack import CrossFit, Stack, combine
from casecast.log.walk import Arrays
from casecast.model.targets.blend import best_share, mix
from casecast.model.targets.sample import Sample
from casecast.storage.parts import stored

SUREST = 12.0  # in log odds: only a decided case gets 0 or 1
PRIOR_ROWS = 10
CASES_TO_RIVAL = 10_000  # from about which the LSTM is as good as the stack
MISSING_CASES = 8  # of the other kind, that an activity should have had if it told nothing


@stored("target/outcome", "stack lstm_share base_rate by_last_activity bounds")
@dataclass(frozen=True)
class Outcome:
    stack: Stack
    lstm_share: float
    base_rate: float
    by_last_activity: tuple[float, ...]
    bounds: tuple[tuple[float, float], ...]  # on the log odds, by last activity

    def answers(self, table: np.ndarray, last: np.ndarray, lstm: np.ndarray | None) -> Arrays:
        scores = self.stack.scores(table) | ({} if lstm is None else {"lstm": lstm})
        blended = mix(scores["stack"], lstm, self.lstm_share)
        scores["final"] = self.bounded(blended, last)
        chances = probability(np.array(list(scores.values())))
        return dict(zip(scores, chances, strict=True)) | {
            "last activity": self._rates[last],
            "base rate": np.full(len(last), self.base_rate),
        }

    def bounded(self, log_odds: np.ndarray, last: np.ndarray) -> np.ndarray:
        low, high = self._bounds[last].T
        return np.minimum(np.maximum(log_odds, low), high)

    @cached_property
    def _rates(self) -> np.ndarray:
        return np.array(self.by_last_activity)

    @cached_property
    def _bounds(self) -> np.ndarray:
        return np.array(self.bounds)


def probability(log_odds: np.ndarray) -> np.ndarray:
    return expit(np.minimum(np.maximum(log_odds, -SUREST, dtype=np.float64), SUREST))


def assemble_outcome(
    sample: Sample, fits: Mapping[str, CrossFit], lstm: np.ndarray | None, activities: int
) -> Outcome:
    """Stack the learners, and blend in the LSTM by its log odds for the validation rows."""
    rows, held_out = sample.rows, sample.held_out.rows
    stack, out_of_fold = combine(fits, rows)

    def log_loss(log_odds: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, log_odds) - held_out.target * log_odds

    # An outcome is one label for each case, so on a small log the trees are far ahead.
    expected = 0.1 + 0.4 * rows.groups / (rows.groups + CASES_TO_RIVAL)
    share = best_share(out_of_fold[sample.validation], lstm, held_out, log_loss, expected)
    base_rate = float(np.average(rows.target, weights=rows.weight))
    true = np.bincount(sample.last, rows.weight * rows.target * sample.at_event, activities)
    seen = np.bincount(sample.last, rows.weight * sample.at_event, activities)
    rates = (true + PRIOR_ROWS * base_rate) / (seen + PRIOR_ROWS)
    return Outcome(stack, share, base_rate, tuple(rates.tolist()), _bounds(sample, activities))


def _bounds(sample: Sample, activities: int) -> tuple[tuple[float, float], ...]:
    """After some activities, such as a last one, every case went the same way.

    Learners that are held back by a small log do not get that sure. The rule of three does.
    """
    rows = sample.rows
    _, firsts = np.unique(rows.group * activities + sample.last, return_index=True)
    cases = np.bincount(sample.last[firsts], minlength=activities)
    true = np.bincount(sample.last[firsts], rows.target[firsts], activities)
    expected = cases * rows.target[np.unique(rows.group, return_index=True)[1]].mean()
    sure = np.minimum(np.log(np.maximum(cases, 3) / 3), SUREST)
    low = np.where((true == cases) & (cases - expected >= MISSING_CASES), sure, -SUREST)
    high = np.where((true == 0) & (expected >= MISSING_CASES), -sure, SUREST)
    return tuple(zip(low.tolist(), high.tolist(), strict=True))
