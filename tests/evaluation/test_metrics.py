import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from casecast.evaluation import metrics

TRUTH = np.array([1, 1, 0, 1, 0, 0, 1, 0])
SCORE = np.array([0.9, 0.8, 0.7, 0.6, 0.6, 0.3, 0.2, 0.1])


def test_metrics_equal_values_worked_by_hand():
    # At 0.5: 3 true positives, 2 false positives, 1 false negative, 2 true negatives.
    # Precision is 1 for two positives, (2 + x) / (3 + 2x) through the tie, then (3 + x) / (6 + x).
    area = 2 + (0.5 + math.log(5 / 3) / 4) + (1 - 3 * math.log(7 / 6))
    assert metrics.outcome_metrics(TRUTH, SCORE) == pytest.approx(
        {
            "auc": (4 + 4 + 2.5 + 1) / 16,
            "aucpr": area / 4,
            "accuracy": 5 / 8,
            "f1": 6 / 9,
            "f2": 15 / 21,
            "mcc": 4 / math.sqrt(5 * 4 * 4 * 3),
            "brier": (0.01 + 0.04 + 0.49 + 0.16 + 0.36 + 0.09 + 0.64 + 0.01) / 8,
        }
    )


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=2, max_size=30))
def test_areas_equal_slow_oracles(rows):
    truth, score = np.array(rows, float).T
    if truth.min() == truth.max():
        assert metrics.auc(truth, score) is None
        assert metrics.aucpr(truth, score) is None
        return
    area, tp, fp = 0, 0, 0
    for level in sorted(set(score), reverse=True):
        gained, lost = truth[score == level].sum(), (1 - truth[score == level]).sum()
        if gained:
            x = (np.arange(2000) + 0.5) / 2000 * gained
            area += gained * np.mean((tp + x) / (tp + x + fp + lost * x / gained))
        tp, fp = tp + gained, fp + lost
    assert metrics.aucpr(truth, score) == pytest.approx(area / tp, abs=1e-4)
    assert metrics.auc(truth, score) == pytest.approx(roc_auc_score(truth, score))


def test_auc_by_length_and_earliness():
    by_length = metrics.auc_by_length(TRUTH, SCORE, np.array([2, 3, 2, 1, 1, 2, 9, 9]), longest=3)
    assert by_length == [(1, 2, 0.5), (2, 3, 1.0), (3, 1, None)]
    assert metrics.weighted_auc(by_length) == pytest.approx(0.8)
    assert metrics.earliness(by_length, 0.75) == 2


def test_stability_averages_within_cases_first():
    score, case = np.array([0.1, 0.3, 0.7, 0.9, 0.8, 0.5]), np.array([0, 0, 0, 1, 1, 2])
    assert metrics.stability(score, case) == pytest.approx(1 - (0.3 + 0.1) / 2)


def test_copies_of_a_case_do_not_narrow_the_interval():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=100)
    score, case = truth + random.normal(size=100), np.arange(100)
    once = metrics.auc_interval(truth, score, case)
    assert once[0] < metrics.auc(truth, score) < once[1]
    assert metrics.auc_interval(*np.repeat([truth, score, case], 10, axis=1)) == pytest.approx(once)
