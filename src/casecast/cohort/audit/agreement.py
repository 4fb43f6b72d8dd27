"""Measures of how closely a column follows a fact, made to stay low by chance on few cases."""

import math

import numpy as np
import polars as pl

# Shares of variance. An honest predictor with an AUC of 0.9 explains about half of an outcome.
GIVES_CLASS_AWAY = 0.72
GIVES_AMOUNT_AWAY = 0.85
MIN_PAIRS = 20
MIN_UNUSUAL = 5  # cases that differ from the commonest value; fewer can be matched by chance


def ranks(values: np.ndarray) -> np.ndarray:
    return pl.Series(values).rank().to_numpy()


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float((one * other).sum() / (math.sqrt((one**2).sum() * (other**2).sum()) or 1))


def varies(values: np.ndarray) -> bool:
    return len(values) >= MIN_PAIRS and (values != np.median(values)).sum() >= MIN_UNUSUAL


def explained(values: np.ndarray, facts: list[np.ndarray], ordered: bool) -> np.ndarray:
    """For each fact, the share of its variance that the values explain.

    Cases are sorted by value, and each is compared with the next if that has the same value or,
    for `ordered` values, the nearest one. No case predicts itself, so a column of many values
    gains nothing. The cases must come in random order.
    """
    shares = np.zeros(len(facts))
    order = np.argsort(values, kind="stable")
    values = np.nan_to_num(values[order], nan=np.inf)
    equal = np.flatnonzero(values[1:] == values[:-1])
    for pairs in [equal, np.arange(len(values) - 1)] if ordered else [equal]:
        # A few twins among many cases may be one case entered twice.
        if len(pairs) < max(MIN_PAIRS, len(values) / 10):
            continue
        left, right = order[pairs], order[pairs + 1]
        for index, fact in enumerate(facts):
            one, other = fact[left], fact[right]
            share = 1 - np.mean((one - other) ** 2) / (one.var() + other.var() or np.nan)
            if share > max(shares[index], 0.5) and varies(one):
                shares[index] = share
    return shares


def separates(values: np.ndarray, positive: np.ndarray, ordered: bool) -> bool:
    """Whether the values sort nearly all cases of both classes right, however rare one is.

    A few wrong values among the many swamp a rare class, and hide it from `explained`.
    """
    if min(positive.sum(), (~positive).sum()) < 30:
        return False
    _, group = np.unique(values, return_inverse=True)
    if ordered and group.max() > 50:
        group = (ranks(group) * 50 / len(group)).astype(int)
    others = np.bincount(group)[group] - 1
    called = np.bincount(group, positive)[group] - positive > positive.mean() * others
    return bool(called[positive].mean() - called[~positive].mean() >= 0.85)


def avoids(marked: np.ndarray, group: np.ndarray, slack: float) -> bool:
    """Whether the marked cases keep out of a group, beyond chance.

    They may be `slack` times as common in the group as outside it.
    """
    total, size, count = len(group), int(group.sum()), int(marked.sum())
    inside = int((marked & group).sum())
    # In a large log any one case is rare enough to pass the test below.
    if not 1 < size < total - 1 or not count:
        return False
    if inside / size > slack * (count - inside) / (total - size):
        return False
    # Fisher's exact test. So far out in the tail, its first term is nearly all of it.
    ways = _log_choose(size, inside) + _log_choose(total - size, count - inside)
    return ways - _log_choose(total, count) < math.log(1e-4)


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
