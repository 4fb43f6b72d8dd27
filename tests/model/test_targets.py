"""The parts that targets are made of, on inputs whose answers are known."""

import numpy as np
import pytest

from casecast.cohort.labelling import label_log
from casecast.learners.rows import Rows
from casecast.rules.rule import UNDECIDED
from casecast.targets.blend import best_share
from casecast.targets.interval import fit_interval
from casecast.targets.outcome import outcome_rows
from tests.logs import log_of


def rows_of(target):
    count = len(target)
    return Rows(np.zeros((count, 1)), (), target, np.ones(count), np.arange(count))


def test_an_interval_leaves_out_a_tenth_on_each_side_of_small_and_large_answers():
    random = np.random.default_rng(0)
    prediction = random.uniform(10, 100, 20_000)
    truth, new = prediction * random.lognormal(0, 0.4, (2, len(prediction)))
    low, high = fit_interval(prediction, rows_of(truth)).around(prediction)
    for some in prediction < 40, prediction > 70:
        assert (new < low)[some].mean() == pytest.approx(0.1, abs=0.02)
        assert (new > high)[some].mean() == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(("lstm_error", "share"), [(3, 0.1), (1 / 3, 0.9)])
def test_a_blend_weighs_by_precision(lstm_error, share):
    trees, lstm = np.random.default_rng(0).normal(size=(2, 5000)) * [[1], [lstm_error]]
    assert best_share(trees, lstm, rows_of(np.zeros(5000)), np.square) == pytest.approx(share)


def test_one_case_does_not_move_a_blend():
    assert best_share(np.ones(1), np.full(1, 2), rows_of(np.zeros(1)), np.square) == 0.4


def test_the_outcome_is_not_measured_at_a_finished_cases_last_event():
    cohort = label_log(log_of("abe", "ace"), 'F("b")', closed="all").cohort
    facts = {"closes": np.zeros(6, bool), "verdict": np.full(6, UNDECIDED)}
    assert outcome_rows(cohort, facts).tolist() == [True, True, False] * 2
