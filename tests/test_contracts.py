"""What every registered component keeps to: batch equals one at a time, a seed repeats, and
saving round-trips. A new feature, learner or target is tested here with no change.
"""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import casecast
from casecast.cohort.audit import audit
from casecast.cohort.labelling import label_log
from casecast.cohort.moments import event_moments
from casecast.features import timing
from casecast.features.encodings import ENCODINGS, make_encoder
from casecast.features.fields import fit_fields
from casecast.features.prefixes import prefix_table
from casecast.learners.balance import Balanced
from casecast.learners.bucketing import Bucketed
from casecast.learners.learner import FittedLearner
from casecast.learners.recipes import RECIPES
from casecast.learners.rows import Rows
from casecast.learners.scikit_learn import ScikitLearn
from casecast.log.walk import take
from casecast.model.fit import Plan, fit_predictor
from casecast.model.presets import PRESETS
from casecast.model.tracker import part
from casecast.storage.parts import SCHEMAS, from_data, to_data
from casecast.targets.registry import TARGETS
from casecast.targets.target import Target
from casecast.workers.deadline import Deadline

# Features


@pytest.fixture(scope="module")
def log():
    return casecast.read_log(casecast.simulate(40, seed=3))


def encoder_of(log, kind):
    """With only the features of one stored kind, as the encodings use them."""
    fields = fit_fields(log, audit(log))
    encoders = [make_encoder(fields, name, with_clock=False) for name in ENCODINGS]
    features = [it for own in encoders for it in own.features if type(it) is SCHEMAS[kind].cls]
    assert features, f"No encoding has {kind}."
    return replace(encoders[0], features=tuple(features))


each_feature = pytest.mark.parametrize("kind", [it for it in SCHEMAS if it.startswith("feature/")])


@each_feature
def test_a_feature_gives_a_single_event_what_it_gives_a_log(log, kind):
    encoder, few = encoder_of(log, kind), log.cases(np.arange(log.case_count) < 6)
    singles = []
    for row in range(len(few)):
        if row in few.first_rows:
            state = encoder.start(1)
        encoder.advance(state, encoder.encode(few.filter(np.arange(len(few)) == row)))
        singles.append(encoder.read(state, timing.read(state, few.times[[row]])))
    table = prefix_table(encoder, log)
    assert table.shape == (len(log), len(encoder.columns))
    assert len(np.unique(table)) > 2
    np.testing.assert_array_equal(np.concatenate(singles), table[: len(few)])


@each_feature
def test_a_feature_is_the_same_when_fitted_again_or_reopened(log, kind):
    encoder = encoder_of(log, kind)
    reopened = from_data(to_data(encoder), type(encoder))
    assert reopened == encoder == encoder_of(log, kind)
    np.testing.assert_array_equal(prefix_table(reopened, log), prefix_table(encoder, log))


# Learners

GBM = RECIPES["fast"].learners["gbm"]
STORABLE = {
    **RECIPES["fast"].learners,
    **{f"the paper's {name}": it for name, it in RECIPES["paper"].learners.items()},
    "balanced": Balanced(GBM, "oversample"),
    "bucketed": Bucketed(GBM, (2,), clustered=False),
}
LEARNERS = STORABLE | {"scikit-learn": ScikitLearn("forest", RandomForestClassifier(10))}
each_learner = pytest.mark.parametrize("name", LEARNERS)


@pytest.fixture(scope="module")
def rows():
    """A number that tells, a category that tells, and a number that does not; some are missing."""
    random = np.random.default_rng(0)
    table = np.column_stack([random.normal(size=600), *random.integers(0, 3, (2, 600))])
    target = 2 * table[:, 0] + 2 * (table[:, 1] == 1) + random.normal(size=600) > 1
    table[:, :2][random.random((600, 2)) < 0.05] = np.nan
    weight = random.uniform(0.5, 2, 600)
    return Rows(table.astype(np.float32), (1,), target.astype(int), weight, np.arange(600) // 2)


def fitted(name, rows, seed=0):
    learner = LEARNERS[name]
    return learner.fit(rows[:400], None, min(learner.rounds, 20), seed, Deadline())


@each_learner
def test_a_learner_learns_and_its_seed_repeats(name, rows):
    first, again = (fitted(name, rows).score(rows.table[400:]) for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert roc_auc_score(rows.target[400:], first) > 0.8


@pytest.mark.parametrize("name", RECIPES["fast"].learners)
@pytest.mark.parametrize("label", [0, 1])
def test_a_fold_of_one_class_gives_finite_scores(name, label, rows):
    alike = replace(rows, target=np.full(len(rows), label))
    assert np.isfinite(fitted(name, alike).score(rows.table)).all()


@each_learner
def test_a_learner_gives_a_single_row_what_it_gives_a_table(name, rows):
    learner, table = fitted(name, rows), rows.table[400:440].copy()
    table[0, 1] = 7  # a code that training never saw
    for answer in learner.score, learner.credit:
        singles = np.concatenate([answer(row[None]) for row in table])
        np.testing.assert_allclose(singles, answer(table), atol=1e-5, equal_nan=False)
    assert learner.score(table[:0]).shape == (0,)


@each_learner
def test_a_learners_credits_add_up_to_its_score(name, rows):
    learner = fitted(name, rows)
    credits = learner.credit(rows.table)
    assert np.ptp(learner.score(rows.table) - credits.sum(axis=1)) < 1e-4
    assert np.abs(credits).mean(axis=0).argmin() == 2


@pytest.mark.parametrize("name", STORABLE)
def test_a_learner_scores_the_same_when_reopened(name, rows):
    learner = fitted(name, rows)
    reopened = from_data(to_data(learner), FittedLearner)
    np.testing.assert_array_equal(reopened.score(rows.table), learner.score(rows.table))


# Targets

each_target = pytest.mark.parametrize("name", [it.name for it in TARGETS])


@pytest.fixture(scope="module")
def twins(claims):
    """Two predictors from one seed, and what they read at some events."""
    labelled = label_log(casecast.read_log(claims), 'F("Reject claim")', cost="cost")
    plan = Plan(labelled.audit(), labelled.rule, None, labelled.cost, PRESETS["fast"], 0)
    first, second = (fit_predictor(labelled.cohort, plan) for _ in range(2))
    log, tracker = labelled.cohort.log, first.tracker
    return first, second, tracker.run(log, event_moments(log)[np.arange(40)], tracker.read)


def columns_of(name, predictor, readings):
    forecast = predictor.forecast(readings, within=5)
    columns = predictor.targets[name].columns(part(name, forecast), forecast)
    return pl.DataFrame({key: values.tolist() for key, values in columns.items()})


@each_target
def test_a_target_gives_a_single_row_what_it_gives_a_table(name, twins):
    predictor, _, readings = twins
    table = columns_of(name, predictor, readings)
    singles = [columns_of(name, predictor, take(readings, [row])) for row in range(40)]
    assert table.n_unique() > 1
    assert_frame_equal(pl.concat(singles), table, rel_tol=1e-5)
    assert columns_of(name, predictor, take(readings, slice(0))).columns == table.columns


@each_target
def test_a_target_is_the_same_when_fitted_again_or_reopened(name, twins):
    first, second, readings = twins
    reopened = from_data(to_data(first.targets[name]), Target)
    assert reopened == first.targets[name] == second.targets[name]
    other = replace(first, targets=first.targets | {name: reopened})
    assert_frame_equal(columns_of(name, other, readings), columns_of(name, first, readings))
