"""The Friedman and Nemenyi tests, as Demšar (2006) uses them to compare learners over tasks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import stats

ALPHA = 0.05


@dataclass(frozen=True)
class MeanRanks:
    ranks: dict[str, float]  # the mean over tasks, the best first; 1 is the best
    p_value: float  # Friedman's
    critical_difference: float  # Nemenyi's

    def beaten_by(self, name: str) -> list[str]:
        """The contenders that are significantly worse."""
        least = self.ranks[name] + self.critical_difference
        return [it for it, rank in self.ranks.items() if rank >= least and self.p_value < ALPHA]

    @property
    def cliques(self) -> list[tuple[float, float]]:
        """The widest spans of ranks within which no two contenders differ significantly."""
        spans: dict[float, float] = {}
        for name, low in self.ranks.items():
            beaten = self.beaten_by(name)
            high = max(rank for other, rank in self.ranks.items() if other not in beaten)
            if sum(low <= rank <= high for rank in self.ranks.values()) > 1:
                spans.setdefault(high, low)
        return [(low, high) for high, low in spans.items()]


def rank(scores: np.ndarray, names: Sequence[str]) -> MeanRanks:
    """`scores` has a row for each task and a column for each of at least three contenders."""
    tasks, count = scores.shape
    means = stats.rankdata(-scores, axis=1).mean(axis=0)
    all_tied = not np.ptp(scores, axis=1).any()
    return MeanRanks(
        {names[at]: float(means[at]) for at in np.argsort(means, kind="stable")},
        1.0 if all_tied else float(stats.friedmanchisquare(*scores.T).pvalue),
        float(_critical_range(count) * np.sqrt(count * (count + 1) / (12 * tasks))),
    )


@cache
def _critical_range(contenders: int) -> float:
    return float(stats.studentized_range.ppf(1 - ALPHA, contenders, np.inf))
