"""The backtest: how the top of each past morning's list turned out, beside simple rules."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from casecast.evaluation.metrics import auc, case_resamples, middle_95
from casecast.storage.parts import stored

MODEL = "casecast"
USUAL_TOP = 20


@dataclass(frozen=True, eq=False)
class Lists:
    """A row for each running case on each morning."""

    morning: np.ndarray
    case: np.ndarray
    truth: np.ndarray
    days_ahead: np.ndarray  # of the moment at which the outcome was decided


@stored("ranking", "name hit_rate hit_rate_interval cases_caught warning_days auc")
@dataclass(frozen=True)
class Ranking:
    name: str
    hit_rate: float  # the share of the places at the top whose case came true
    hit_rate_interval: tuple[float, float]
    cases_caught: int  # true cases that were at the top on some morning
    warning_days: float | None  # the median, from a caught case's first such morning
    auc: float | None  # over the whole lists


@stored("backtest", "top mornings true_cases base_rate rankings rival lead lead_interval")
@dataclass(frozen=True)
class Backtest:
    top: int
    mornings: int
    true_cases: int
    base_rate: float  # the hit rate of picking at random
    rankings: tuple[Ranking, ...]  # the model's first
    rival: str  # the simple rule with the best hit rate
    lead: float  # the model's hit rate less the rival's
    lead_interval: tuple[float, float]

    @property
    def verdict(self) -> str:
        ours, theirs = (it.hit_rate for it in self.rankings if it.name in (MODEL, self.rival))
        figures = (
            f"Of each morning's top {self.top}, {ours * self.top:.1f} were hits by the model and "
            f'{theirs * self.top:.1f} by "{self.rival}"; picking at random gives '
            f"{self.base_rate * self.top:.1f}."
        )
        low, high = self.lead_interval
        if self.lead < 0:
            margin = "" if high < 0 else ", though by less than chance could explain"
            return f'The simple rule "{self.rival}" beat the model{margin}. {figures}'
        if low > 0:
            return f"The model beat the simple rules. {figures}"
        return f'The model did not clearly beat the simple rule "{self.rival}". {figures}'


def backtest(lists: Lists, scores: Mapping[str, np.ndarray], top: int | None) -> Backtest | None:
    """`scores` has the model's first. Only mornings with more cases than the top holds count."""
    morning = np.unique(lists.morning, return_inverse=True)[1]
    sizes = np.bincount(morning)[morning]
    if not len(sizes):
        return None
    # On short lists a top 20 would be nearly the whole list, whatever the order.
    top = top or int(np.clip(np.median(sizes) // 3, 1, USUAL_TOP))
    rows = np.flatnonzero(sizes > top)
    if not len(rows):
        return None
    morning, case, truth = morning[rows], lists.case[rows], lists.truth[rows]
    resamples = case_resamples(case)
    ties = np.random.default_rng(0).random(len(rows))

    rankings, resampled = [], {}
    for name, score in scores.items():
        order = np.lexsort((ties, -score[rows], morning))
        first = np.searchsorted(morning[order], morning[order])
        rates = (_hit_rate(truth[order], drawn[order], first, top) for drawn in resamples())
        resampled[name] = np.fromiter(rates, float)
        at_top = order[np.arange(len(rows)) - first < top]
        hits = at_top[truth[at_top]]
        first_hits = hits[np.unique(case[hits], return_index=True)[1]]
        ranking = Ranking(
            name,
            hit_rate=len(hits) / len(at_top),
            hit_rate_interval=middle_95(resampled[name]),
            cases_caught=len(first_hits),
            warning_days=float(np.median(lists.days_ahead[rows][first_hits]))
            if len(hits)
            else None,
            auc=auc(truth, score[rows]),
        )
        rankings.append(ranking)
    rival = max(rankings[1:], key=lambda it: it.hit_rate)
    return Backtest(
        top,
        mornings=len(np.unique(morning)),
        true_cases=len(np.unique(case[truth])),
        base_rate=float(np.average(truth, weights=1 / sizes[rows])),
        rankings=tuple(rankings),
        rival=rival.name,
        lead=rankings[0].hit_rate - rival.hit_rate,
        lead_interval=middle_95(resampled[MODEL] - resampled[rival.name]),
    )


def _hit_rate(truth: np.ndarray, copies: np.ndarray, first: np.ndarray, top: int) -> float:
    """On ranked lists in which each row stands `copies` times. `first` is its list's first row."""
    above = copies.cumsum() - copies
    places = np.clip(top - (above - above[first]), 0, copies)
    return places @ truth / places.sum()
