"""The survival estimators against SciPy's Kaplan-Meier, and against the truth."""

import numpy as np
import pytest
from scipy import stats

from casecast.learners.lstm import Head, Questions
from casecast.learners.lstm.tasks import balance
from casecast.learners.rows import Rows
from casecast.learners.survival.curves import Bins, Curves, survival_of
from casecast.learners.survival.hazard_trees import HazardLearner, Layout
from casecast.learners.survival.life_table import fit_bins, fit_life_table
from casecast.workers.deadline import Deadline

COUNT = 20_000


def censored(days, watched):
    return np.column_stack([np.where(days <= watched, days, np.inf), watched])


def kaplan_meier(waits, days):
    sample = stats.CensoredData.right_censored(waits.min(axis=1), np.isinf(waits[:, 0]))
    return stats.ecdf(sample).sf.evaluate(days)


def rows_of(waits, table=None):
    table = np.zeros((len(waits), 1)) if table is None else table
    return Rows(table.astype(np.float32), (), waits, np.ones(len(waits)), np.arange(len(waits)))


@pytest.fixture(scope="module")
def waits():
    """Two kinds of wait by turns. Over a third of them are cut short."""
    random = np.random.default_rng(0)
    days = random.weibull(1.5, COUNT) * np.tile([5, 20], COUNT // 2)
    return censored(days, random.uniform(0, 30, COUNT))


def test_the_life_table_is_kaplan_meier(waits):
    bins, kind = fit_bins(waits), np.arange(COUNT) % 2
    curves = survival_of(fit_life_table(rows_of(waits), kind, 3, bins))
    for curve, own in zip(curves, (waits[::2], waits[1::2], waits), strict=True):
        np.testing.assert_allclose(curve, kaplan_meier(own, bins.ends), atol=0.01)


def test_the_lstm_starts_from_kaplan_meier(waits):
    edges = fit_bins(waits).edges
    targets, weights = {"wait": waits}, {"wait": np.ones(COUNT)}
    heads = {"wait": Head("wait", edges=edges)}
    questions = Questions(np.arange(COUNT), np.zeros((COUNT, 0)), targets, weights, heads)
    chances = np.exp(balance(questions, np.ones(COUNT, bool)).biases["wait"])
    np.testing.assert_allclose(1 - chances.cumsum()[:-1], kaplan_meier(waits, edges), atol=0.015)


def test_trees_recover_the_quantiles_of_each_kind(waits):
    table = np.column_stack([np.arange(COUNT) % 2, np.random.default_rng(1).random(COUNT)])
    learner = HazardLearner(fit_bins(waits), Layout((0, 1), (), ()), (), 1, 0.2, 60_000, 0)
    none = np.zeros(COUNT, int)
    trees = learner.fit(rows_of(waits, table), none, none == 0, Deadline())
    curves = Curves(trees.bins, survival_of(trees.hazards(table[:200], none[:200])))
    chances = np.array([0.8, 0.5, 0.3])
    for kind, scale in enumerate([5, 20]):
        found = curves.days(chances)[kind::2].mean(axis=0)
        np.testing.assert_allclose(found, stats.weibull_min.isf(chances, 1.5, 0, scale), rtol=0.06)


@pytest.mark.parametrize("truth", [stats.lomax(1.2, scale=2), stats.expon(scale=25)])
def test_the_tail_goes_on_beyond_the_longest_time_seen(truth):
    days = truth.rvs(200_000, random_state=0)
    waits = censored(days, np.random.default_rng(1).uniform(0, 40, len(days)))
    bins = fit_bins(waits)
    table = fit_life_table(rows_of(waits), np.zeros(len(days), int), 1, bins)
    found = Curves(bins, survival_of(table)).days(np.array([0.01]))[0, 0]
    assert found > 40
    assert found == pytest.approx(np.quantile(days, 0.99), rel=0.25)


@pytest.mark.parametrize("moved", [None, (np.full(50, 0.3), np.linspace(0.01, 0.99, 50))])
def test_days_and_chances_are_each_others_inverse(moved):
    random = np.random.default_rng(0)
    hazards = random.normal(-1, 1, (50, 5)) - [20, 0, 0, 0, 0]
    curves = Curves(Bins((0, 1, 2, 5, 9), 2, 0.4), survival_of(hazards), 0.3, 0.8, moved)
    chances = np.array([0.99, 0.9, 0.5, 0.1, 0.01])
    days = curves.days(chances)
    assert (np.diff(days) > 0).all()
    for chance, column in zip(chances, days.T, strict=True):
        np.testing.assert_allclose(curves.beyond(column), chance, rtol=1e-5)
