"""The probability that the rule holds in the end."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from casecast.learners.stack import CrossFit, Stack, combine
from casecast.log.walk import Arrays
from casecast.model.targets.blend import best_share, mix
from casecast.model.targets.sample import Sample

SUREST = 12.0  # in log odds: only a decided case gets 0 or 1
PRIOR_ROWS = 10


@dataclass(frozen=True)
class Outcome:
    stack: Stack
    lstm_share: float
    base_rate: float
    by_last_activity: tuple[float, ...]

    def answers(self, table: np.ndarray, last: np.ndarray, lstm: np.ndarray | None) -> Arrays:
        scores = self.stack.scores(table) | ({} if lstm is None else {"lstm": lstm})
        scores["final"] = mix(scores["stack"], lstm, self.lstm_share)
        return {name: probability(score) for name, score in scores.items()} | {
            "last activity": np.array(self.by_last_activity)[last],
            "base rate": np.full(len(last), self.base_rate),
        }


def probability(log_odds: np.ndarray) -> np.ndarray:
    return expit(np.clip(log_odds, -SUREST, SUREST, dtype=np.float64))


def assemble_outcome(
    sample: Sample, fits: Mapping[str, CrossFit], lstm: np.ndarray | None, activities: int
) -> Outcome:
    """Stack the learners, and blend in the LSTM by its log odds for the validation rows."""
    rows, held_out = sample.rows, sample.held_out.rows
    stack, out_of_fold = combine(fits, rows)

    def log_loss(log_odds: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, log_odds) - held_out.target * log_odds

    share = best_share(out_of_fold[sample.validation], lstm, held_out, log_loss)
    base_rate = float(np.average(rows.target, weights=rows.weight))
    true = np.bincount(sample.last, rows.weight * rows.target, activities)
    seen = np.bincount(sample.last, rows.weight, activities)
    rates = (true + PRIOR_ROWS * base_rate) / (seen + PRIOR_ROWS)
    return Outcome(stack, share, base_rate, tuple(rates.tolist()))
