"""A user's classifiers in the stack, and our classifier under scikit-learn's checks."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import casecast
from casecast.learners.rows import Rows
from casecast.learners.scikit_learn import ScikitLearn
from casecast.workers.deadline import Deadline
from tests.live.streams import assert_same, stream_of

RULE = 'F("Reject claim")'
GIVEN = [
    make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    LogisticRegression(max_iter=1000),
    KNeighborsClassifier(40),  # takes neither NaN nor weights
    RidgeClassifier(),  # has no probabilities
    ("Bayes", MultinomialNB()),  # takes nothing below 0
]
NAMES = ["LogisticRegression", "LogisticRegression 2", "KNeighborsClassifier", "RidgeClassifier"]


@pytest.fixture(scope="module")
def joined(claims):
    return casecast.train(claims, RULE, preset="fast", learners=GIVEN)


def test_classifiers_join_the_leaderboard_as_copies(joined):
    aucs = {it.name: it.metrics["auc"] for it in joined.assessment.leaderboards["outcome"]}
    assert list(aucs)[:8] == ["forest", "gbm", "xgboost", *NAMES, "Bayes"]
    assert min(aucs[name] for name in (*NAMES, "Bayes")) > 0.55
    assert not hasattr(GIVEN[1], "coef_")


def test_they_give_reasons_and_serve(joined, claims):
    assert joined.predict(claims).filter(status="running")["reasons"].null_count() == 0
    early = casecast.read_log(claims.head(20))
    with casecast.Monitor(joined, clock="events") as monitor:
        assert_same(monitor.observe(stream_of(early)), joined.predict(early, every_event=True))


def test_saving_names_the_learner_that_has_no_stored_form(joined, tmp_path):
    with pytest.raises(casecast.InputError, match='"LogisticRegression" has no safe stored form'):
        joined.save(tmp_path / "model.casecast")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("classifier", [DecisionTreeClassifier(), KNeighborsClassifier(180)])
def test_weights_count_even_where_fit_takes_none(classifier):
    target = np.arange(200) % 2
    rows = Rows(np.zeros((200, 1), np.float32), (), target, 1.0 + 3 * target, np.arange(200))
    fitted = ScikitLearn("it", classifier).fit(rows, None, 1, 0, Deadline())
    assert expit(fitted.score(rows.table[:1])) == pytest.approx([0.8], abs=0.05)


def test_credit_goes_to_the_column_that_decides():
    table = np.random.default_rng(0).integers(0, 5, (300, 3)).astype(np.float32)
    rows = Rows(table, (1,), np.isin(table[:, 1], (0, 3)), np.ones(300), np.arange(300))
    learner = ScikitLearn("it", LogisticRegression())
    credits = np.abs(learner.fit(rows, None, 1, 0, Deadline()).credit(table)).mean(axis=0)
    assert credits[1] > 20 * credits[[0, 2]].max()
    as_number = learner.fit(replace(rows, categorical=()), None, 1, 0, Deadline())
    assert np.abs(as_number.credit(table)).mean(axis=0)[1] < credits[1] / 2


@pytest.mark.parametrize(
    ("outcome", "learners", "message"),
    [
        (RULE, [LinearRegression()], r"LinearRegression\(\) is not a scikit-learn classifier"),
        (RULE, [LogisticRegression], "is not a scikit-learn classifier"),
        (RULE, LogisticRegression(), "in a list"),
        (RULE, [("stack", LogisticRegression())], 'cannot be called "stack"'),
        (RULE, [LogisticRegression(max_iter=-1)], '"LogisticRegression" cannot be .*max_iter'),
        (None, [LogisticRegression()], "Give an outcome"),
    ],
)
def test_a_learner_that_cannot_serve_is_named(claims, outcome, learners, message):
    with pytest.raises(casecast.InputError, match=message):
        casecast.train(claims, outcome, preset="fast", learners=learners)


@parametrize_with_checks([casecast.StackClassifier(preset="fast")])
def test_our_classifier_passes_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check is skipped
    check(estimator)
