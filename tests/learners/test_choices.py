"""Tuning, balancing and bucketing."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import casecast
from casecast.learners.balance import balance
from casecast.learners.bucketing import Bucketed
from casecast.learners.lightgbm_trees import LightGbm
from casecast.learners.recipes import RECIPES, Recipe
from casecast.learners.rows import Rows
from casecast.learners.stack import assign_folds, combine
from casecast.learners.tuning import Search, trials, tune
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import run_jobs
from tests.live.streams import assert_same, stream_of

STUMPS = LightGbm(20, {"num_leaves": 2, "learning_rate": 0.3})


def rows_of(table, target, group=None):
    group = np.arange(len(target)) if group is None else group
    return Rows(table.astype(np.float32), (), target.astype(int), np.ones(len(target)), group)


def rare(count=900):
    random = np.random.default_rng(0)
    table = random.normal(size=(count, 2))
    return rows_of(table, random.random(count) < expit(2 * table[:, 0] - 3))


@dataclass
class Watched:
    """A learner that remembers the cases it was given."""

    seen: list = field(default_factory=list)
    rounds: int = STUMPS.rounds

    def fit(self, rows, held_out, *rest):
        self.seen.append((set(rows.group), None if held_out is None else set(held_out.group)))
        return STUMPS.fit(rows, held_out, *rest)


@pytest.mark.parametrize(
    ("name", "sampler"), [("forest", "random"), ("gbm", "tpe"), ("xgboost", "random")]
)
def test_a_search_replaces_a_poor_learner(name, sampler):
    table = np.random.default_rng(0).normal(size=(400, 2))
    rows = rows_of(table.repeat(4, axis=1), table[:, 0] * table[:, 1] > 0)  # too hard for stumps
    found = tune({name: STUMPS}, rows[:300], Search(sampler, 4), 1, Deadline())[name]
    scores = found.fit(rows[:300], None, found.rounds, 0, Deadline()).score(rows.table[300:])
    assert roc_auc_score(rows.target[300:], scores) > 0.85


def test_a_search_repeats_holds_out_whole_cases_and_keeps_to_its_time():
    rows = rare(300)
    rows = rows_of(rows.table.repeat(3, axis=0), rows.target.repeat(3), rows.group.repeat(3))
    learner = Watched()
    first, again = (
        list(trials({"gbm": learner}, rows, Search("tpe", 2), 0, Deadline())) for _ in range(2)
    )
    assert len(first) == 3
    assert first == again
    assert all(training.isdisjoint(held_out) for training, held_out in learner.seen)
    assert tune({"gbm": STUMPS}, rows, Search("tpe", 10**6), 0, Deadline.after(0))["gbm"] is STUMPS


@pytest.mark.filterwarnings("error")
def test_a_search_copes_with_very_few_rows():
    rows = rows_of(np.random.default_rng(0).normal(size=(24, 3)), np.arange(24) < 5)
    losses = [loss for *_, loss in trials({"forest": STUMPS}, rows, Search("tpe"), 0, Deadline())]
    assert min(losses) < max(losses) == np.inf


@pytest.mark.parametrize("how", ["weights", "undersample", "oversample"])
def test_balancing_stays_inside_folds_and_the_stack_stays_calibrated(how):
    rows, learner = rare(), Watched()
    even, true = balance(rows, how, 0), rows.target.sum()
    assert np.average(even.target, weights=even.weight) == pytest.approx(0.5)
    sizes = {"weights": len(rows), "undersample": 2 * true, "oversample": 2 * (len(rows) - true)}
    assert len(even) == sizes[how]
    even = balance(replace(rows, weight=np.where(rows.target, 0.2, 1)), how, 0)
    assert np.average(even.target, weights=even.weight) == pytest.approx(0.5)

    recipe, folds = Recipe({"gbm": learner}, 3, balance=how), assign_folds(rows, 3, True, 0)
    fit = recipe.fits(run_jobs(recipe.jobs(rows, 0)))["gbm"]
    for training, held_out in learner.seen[:3]:
        assert held_out in [set(rows.group[folds == fold]) for fold in range(3)]
        assert training.isdisjoint(held_out)
    assert expit(fit.out_of_fold).mean() > 2 * rows.target.mean()
    stack, _ = combine({"gbm": fit}, rows)
    chance = expit(stack.scores(rows.table)["stack"])
    assert chance.mean() == pytest.approx(rows.target.mean(), abs=0.03)


@pytest.mark.parametrize("name", ["forest", "gbm", "xgboost"])
def test_a_small_or_one_class_bucket_falls_back_on_the_pooled_trees(name):
    bucket = np.repeat([0, 1, 2, 3], [300, 300, 20, 100])
    signal = np.random.default_rng(0).normal(size=len(bucket))
    target = np.select([bucket == 1, bucket == 3], [signal < -0.5, True], signal > 0)
    rows = rows_of(np.column_stack([signal, bucket]), target)
    trees = Bucketed(RECIPES["fast"].learners[name], (1,), False).fit(rows, None, 15, 0, Deadline())
    assert set(trees.own) == {0, 1}
    scores = trees.score(rows.table)
    assert scores[600:] == pytest.approx(trees.pooled.score(rows.table[600:]))
    assert scores[:300] == pytest.approx(trees.own[0].score(rows.table[:300]))
    assert np.ptp(scores - trees.credit(rows.table).sum(axis=1)) < 1e-4


@pytest.mark.parametrize(
    "choices",
    [
        {"encoding": "aggregation", "bucketing": "state", "balance": "weights"},
        {"encoding": "index", "bucketing": "length", "balance": "undersample"},
        {"encoding": "last_state", "bucketing": "cluster", "balance": "oversample"},
        {"encoding": "window"},
    ],
    ids=lambda choices: "-".join(choices.values()),
)
def test_each_choice_is_saved_explained_and_served(tmp_path, choices):
    claims = casecast.simulate(200, seed=1)
    trained = casecast.train(claims, 'F("Reject claim")', preset="fast", **choices)
    trained.save(tmp_path / "model")
    model = casecast.load(tmp_path / "model")
    if "bucketing" in choices:
        assert all(member.own for member in model.predictor.outcome.stack.members.values())
    listed = model.predict(claims)
    assert listed.equals(trained.predict(claims))
    assert listed.filter(status="running")["reasons"].null_count() == 0
    early = casecast.read_log(claims.head(100))
    with casecast.Monitor(model, clock="events") as monitor:
        assert_same(monitor.observe(stream_of(early)), model.predict(early, every_event=True))


def test_a_misspelt_choice_is_named(claims):
    with pytest.raises(casecast.InputError, match=r'no bucketing "clusters".*"cluster"'):
        casecast.train(claims, 'F("Reject claim")', bucketing="clusters")
