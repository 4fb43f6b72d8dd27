from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_score

import casecast
from casecast.cohort.labelling import label_log
from casecast.learners.metalearner import fit_metalearner
from casecast.learners.recipes import RECIPES, Recipe
from casecast.learners.rows import Rows
from casecast.learners.stack import assign_folds
from casecast.model.examples import make_examples
from casecast.model.fit import Plan, make_tracker
from casecast.model.presets import PRESETS
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import run_jobs


def cases_of_near_copies(count=300, signal=2.0):
    random = np.random.default_rng(0)
    traits = random.normal(size=(count, 4))
    label = (random.random(count) < expit(signal * traits[:, 0])).astype(int)
    group = np.repeat(np.arange(count), random.integers(1, 12, count))
    table = traits[group] + random.normal(scale=0.001, size=(len(group), 4))
    return Rows(table.astype(np.float32), (), label[group], np.ones(len(group)), group)


def test_folds_keep_cases_whole_and_classes_even():
    rows = cases_of_near_copies()
    folds = assign_folds(rows, 5, by_group=True, seed=0)
    assert all(len(set(folds[rows.group == case])) == 1 for case in set(rows.group))
    true_cases = [len(set(rows.group[(folds == fold) & (rows.target == 1)])) for fold in range(5)]
    assert max(true_cases) - min(true_cases) <= 1


def test_only_folds_by_row_reward_recognising_a_case():
    rows, forest = cases_of_near_copies(signal=0), RECIPES["paper"].learners["forest"]

    def out_of_fold_auc(by_group):
        recipe = Recipe({"forest": forest}, 3, folds_by_case=by_group)
        fit = recipe.fits(run_jobs(recipe.jobs(rows, 0)))["forest"]
        return roc_auc_score(rows.target, fit.out_of_fold)

    assert out_of_fold_auc(by_group=True) < 0.6
    assert out_of_fold_auc(by_group=False) > 0.9


@pytest.mark.parametrize("name", ["forest", "gbm", "xgboost"])
def test_each_learner_learns_repeats_and_stops_at_its_deadline(name):
    rows, learner = cases_of_near_copies(), RECIPES["fast"].learners[name]
    first, again = (learner.fit(rows, None, 20, 3, Deadline()) for _ in range(2))
    assert first == again
    assert roc_auc_score(rows.target, first.score(rows.table)) > 0.8
    assert first.rounds == 20
    assert learner.fit(rows, rows, 20, 3, Deadline.after(0)).rounds == 1


def test_the_metalearner_calibrates_and_never_bets_against_a_learner():
    random = np.random.default_rng(0)
    log_odds = random.normal(size=20_000)
    target = random.random(20_000) < expit(log_odds)
    scores = np.column_stack([2 * log_odds + 1, -log_odds + random.normal(size=20_000)])
    fitted = fit_metalearner(scores, target, np.ones(20_000), cases=20_000)
    assert fitted.weights == pytest.approx((0.5, 0), abs=0.03)
    assert fitted.intercept == pytest.approx(-0.5, abs=0.05)


def test_the_stack_is_a_scikit_learn_classifier():
    rows = cases_of_near_copies()
    labels = np.array(["no", "yes"])[rows.target]
    classifier = clone(casecast.StackClassifier(preset="fast"))
    scores = cross_val_score(
        classifier,
        rows.table,
        labels,
        groups=rows.group,
        params={"groups": rows.group},
        cv=GroupKFold(2),
        scoring="roc_auc",
    )
    assert scores.min() > 0.75
    assert set(classifier.fit(rows.table, labels, rows.group).predict(rows.table)) == {"no", "yes"}


@pytest.mark.filterwarnings("error")
def test_the_classifier_copes_with_few_groups():
    table = np.random.default_rng(0).normal(size=(120, 3))
    groups = np.array([None, *"abcde"]).repeat(20)
    classifier = casecast.StackClassifier(random_state=2)
    assert np.isfinite(classifier.fit(table, table[:, 0] > 0, groups).predict_proba(table)).all()
    with pytest.raises(casecast.InputError, match="as many groups, not 1"):
        classifier.fit(table, table[:, 0] > 0, np.zeros(120))


def test_a_sample_favours_a_rare_outcome_and_its_weights_undo_that():
    log = casecast.read_log(casecast.simulate(4000))
    study = label_log(log, 'F("Withdraw claim")')

    def sample(cells):
        preset = replace(PRESETS["fast"], most_cells=cells)
        tracker = make_tracker(study.cohort, Plan({}, study.rule, None, None, preset, 0))
        random = np.random.default_rng(0)
        return make_examples(study.cohort, tracker, preset, random).samples["outcome"].rows

    whole, some = sample(10**9), sample(300_000)
    rate = np.average(whole.target, weights=whole.weight)
    assert some.target.mean() > 4 * rate
    assert np.average(some.target, weights=some.weight) == pytest.approx(rate, rel=0.1)
