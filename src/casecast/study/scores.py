"""The figures of one method on one trial."""

from dataclasses import dataclass

import numpy as np

from casecast.evaluation import metrics
from casecast.evaluation.assessment import EARLY_AUC

Figures = dict[str, float | None]


@dataclass(frozen=True)
class LearnerFigures:
    """Of one learner."""

    figures: Figures
    by_length: list[tuple[int, int, float | None]]
    # Each figure on resamples of the test cases. They are the same for each method, so they pair.
    resampled: dict[str, list[float | None]]


def score(
    truth: np.ndarray,
    chance: np.ndarray,
    case: np.ndarray,
    length: np.ndarray,
    cap: int,
    resample: bool,
) -> LearnerFigures:
    def pooled_and_weighted(rows: np.ndarray) -> Figures:
        by_length = metrics.auc_by_length(truth[rows], chance[rows], length[rows], cap)
        weighted = {"weighted_auc": metrics.weighted_auc(by_length)}
        return metrics.outcome_metrics(truth[rows], chance[rows]) | weighted

    order = np.argsort(-chance, kind="stable")  # sorted once, each resample's sort is quick
    by_length = metrics.auc_by_length(truth, chance, length, cap)
    figures = pooled_and_weighted(order)
    draws = metrics.case_resamples(case[order])() if resample else ()
    again = [pooled_and_weighted(np.repeat(order, drawn)) for drawn in draws]
    resampled = {name: [it[name] for it in again] for name in figures if again}
    figures["earliness"] = metrics.earliness(by_length, EARLY_AUC)
    figures["stability"] = metrics.stability(chance, case)
    return LearnerFigures(figures, by_length, resampled)
