import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import matthews_corrcoef

import casecast
from casecast.evaluation.alarms import Alarms, Peaks, choose_threshold

cases = st.lists(st.tuples(st.integers(1, 19), st.booleans()), min_size=1, max_size=25)
THRESHOLDS = np.arange(1, 21) / 20


def peaks_of(pairs):
    score, truth = np.array(pairs).T
    return Peaks(score / 20, score / 20, truth.astype(bool), np.full(len(score), 10 / len(score)))


@given(cases, st.integers(1, 20), st.integers(0, 5), st.integers(0, 5), st.integers(1, 4))
def test_no_threshold_costs_less(pairs, c_out, c_in, c_com, quarters):
    peaks, effectiveness = peaks_of(pairs), quarters / 4

    def cost(threshold):
        total = 0
        for score, bad in zip(peaks.score, peaks.truth, strict=True):
            if score >= threshold:
                total += c_in + ((1 - effectiveness) * c_out if bad else c_com)
            else:
                total += c_out * bad
        return total

    chosen = choose_threshold(peaks, Alarms(c_out, c_in, c_com, effectiveness))
    assert cost(chosen) == pytest.approx(min(map(cost, THRESHOLDS)))


@given(cases, st.integers(1, 12))
def test_a_capacity_is_never_exceeded(pairs, capacity):
    peaks = peaks_of(pairs)
    chosen = choose_threshold(peaks, Alarms(capacity=capacity))
    assert np.mean(peaks.score >= chosen) * 10 <= capacity + 1e-9


@pytest.mark.parametrize(("capacity", "alarms"), [(2, 2), (4, 4), (50, 4)])
def test_a_capacity_is_filled_with_risky_cases_only(capacity, alarms):
    peaks = peaks_of([(score, score > 6) for score in range(1, 11)])
    assert np.sum(peaks.score >= choose_threshold(peaks, Alarms(capacity=capacity))) == alarms


def test_an_alarm_at_the_last_minute_earns_nothing():
    truth = np.arange(10) >= 5
    peaks = Peaks(np.where(truth, 0.99, 0.2), np.where(truth, 0.4, 0.2), truth, np.ones(10))
    assert choose_threshold(peaks, Alarms()) == pytest.approx(0.3)


def test_the_default_has_the_best_mcc():
    random = np.random.default_rng(0)
    score = random.integers(1, 20, 300)
    peaks = peaks_of(list(zip(score, random.random(300) < (score / 20) ** 3, strict=True)))
    best = max(matthews_corrcoef(peaks.truth, peaks.score >= it) for it in THRESHOLDS)
    chosen = choose_threshold(peaks, Alarms())
    assert matthews_corrcoef(peaks.truth, peaks.score >= chosen) == pytest.approx(best)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome_cost": 5}, "give both"),
        ({"effectiveness": 0.5}, "give both"),
        ({"outcome_cost": float("nan"), "action_cost": 1}, "from 0 to"),
        ({"capacity": 0}, "from 1 to"),
        ({"smoothing": 1}, "below 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(casecast.InputError, match=message):
        casecast.Alarms(**options)
