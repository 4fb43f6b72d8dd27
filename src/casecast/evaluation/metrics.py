"""The quality of a set of outcome probabilities. A figure that is undefined is None."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

THRESHOLD = 0.5
RESAMPLES = 200


def outcome_metrics(truth: np.ndarray, probability: np.ndarray) -> dict[str, float | None]:
    """Accuracy, AUC, AUCPR, F1, F2, MCC and the Brier score."""
    truth, flagged = truth.astype(bool), probability >= THRESHOLD
    tp, fp = int((flagged & truth).sum()), int((flagged & ~truth).sum())
    fn, tn = int((~flagged & truth).sum()), int((~flagged & ~truth).sum())
    margins = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
    return {
        "auc": auc(truth, probability),
        "aucpr": aucpr(truth, probability),
        "accuracy": (tp + tn) / len(truth),
        "f1": 2 * tp / (2 * tp + fn + fp) if tp else 0.0,
        "f2": 5 * tp / (5 * tp + 4 * fn + fp) if tp else 0.0,
        "mcc": (tp * tn - fp * fn) / margins**0.5 if margins else 0.0,
        "brier": float(np.mean((probability - truth) ** 2)),
    }


def auc(truth: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None) -> float | None:
    """The area under the ROC curve."""
    tp, fp = _curve(truth, score, weight)
    return float(np.trapezoid(tp, fp) / (tp[-1] * fp[-1])) if tp[-1] and fp[-1] else None


def aucpr(truth: np.ndarray, score: np.ndarray) -> float | None:
    """The area under the precision-recall curve, by equation 4 of Tama and Comuzzi (2022).

    Between two thresholds false positives grow in step with true ones, so precision follows
    (TP + x) / (TP + x + FP + slope * x). This is its exact integral, not the average precision.
    """
    tp, fp = _curve(truth, score)
    if not tp[-1] or not fp[-1]:
        return None
    rising = np.flatnonzero(np.diff(tp))
    gained, flagged = np.diff(tp)[rising], (tp + fp)[rising]
    rate = 1 + np.diff(fp)[rising] / gained
    growth = np.log1p(rate * gained / np.maximum(flagged, 1))  # times 0 where none was flagged
    areas = gained / rate + (tp[rising] - flagged / rate) * growth / rate
    return float(areas.sum() / tp[-1])


def auc_by_length(
    truth: np.ndarray, score: np.ndarray, length: np.ndarray, longest: int
) -> list[tuple[int, int, float | None]]:
    """The length, the number of prefixes and their AUC, for each length up to `longest`."""
    groups = ((int(at), length == at) for at in np.unique(length[length <= longest]))
    return [(at, int(rows.sum()), auc(truth[rows], score[rows])) for at, rows in groups]


def weighted_auc(by_length: list[tuple[int, int, float | None]]) -> float | None:
    """The mean over lengths of the AUCs that are defined, weighted by prefixes."""
    defined = [(value, count) for _, count, value in by_length if value is not None]
    if not defined:
        return None
    return sum(value * count for value, count in defined) / sum(count for _, count in defined)


def earliness(by_length: list[tuple[int, int, float | None]], level: float) -> int | None:
    """The shortest prefix length at which the AUC reaches `level`."""
    return next((at for at, _, value in by_length if value is not None and value >= level), None)


def stability(score: np.ndarray, case: np.ndarray) -> float | None:
    """1 minus the mean over cases of the mean change between successive scores."""
    within = case[1:] == case[:-1]
    if not within.any():
        return None
    index = np.unique(case[1:][within], return_inverse=True)[1]
    return float(
        1 - np.mean(np.bincount(index, np.abs(np.diff(score))[within]) / np.bincount(index))
    )


def calibration(truth: np.ndarray, probability: np.ndarray) -> list[tuple[float, float, int]]:
    """For each tenth of the probability scale: the mean forecast, the share true, and the count."""
    tenth = np.minimum(probability * 10, 9).astype(int)
    groups = (tenth == at for at in np.unique(tenth))
    return [
        (float(probability[at].mean()), float(truth[at].mean()), int(at.sum())) for at in groups
    ]


def auc_interval(
    truth: np.ndarray, score: np.ndarray, case: np.ndarray
) -> tuple[float, float] | None:
    order = np.argsort(-score, kind="stable")  # sorted once, each resample's sort is quick
    truth, score = truth[order], score[order]
    values = [auc(truth, score, drawn) for drawn in case_resamples(case[order])()]
    defined = [value for value in values if value is not None]
    return middle_95(defined) if defined else None


def case_resamples(case: np.ndarray) -> Callable[[], Iterator[np.ndarray]]:
    """How often each row stands in each resample of the cases. Every call gives the same ones.

    Whole cases are drawn, since their rows are not independent.
    """
    index = np.unique(case, return_inverse=True)[1]
    count = index.max() + 1

    def resamples() -> Iterator[np.ndarray]:
        random = np.random.default_rng(0)
        for _ in range(RESAMPLES):
            yield np.bincount(random.integers(count, size=count), minlength=count)[index]

    return resamples


def middle_95(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)


def _curve(
    truth: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """True and false positives from none flagged to all, with a point for each distinct score."""
    order = np.argsort(-score, kind="stable")
    weight = np.ones(len(score)) if weight is None else weight[order]
    positive = weight * truth[order]
    ends = np.flatnonzero(np.diff(score[order], append=-np.inf))
    return np.append(0, positive.cumsum()[ends]), np.append(0, (weight - positive).cumsum()[ends])
