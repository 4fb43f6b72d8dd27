"""What each protocol lets a method see."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from casecast import read_log
from casecast.benchmark import Casecast, Task
from casecast.log.event_log import ACTIVITY, CASE, TIME
from casecast.study.protocols import PROTOCOLS, TAUGHT
from casecast.study.task import label
from tests.logs import log_of


@pytest.fixture(scope="module")
def claims(folder):
    return read_log(folder / "claims.csv")


def split(protocol, task, log, seed=0):
    return PROTOCOLS[protocol].split(label(task, log), seed)


def taught(trial):
    return trial.training.log.events.filter(TAUGHT)


def asked(trial):
    return trial.test.events.filter(trial.tested)


@pytest.mark.parametrize("protocol", ["honest", "published"])
def test_training_ends_before_the_first_test_case_begins(task, claims, protocol):
    trial = split(protocol, task, claims)
    assert trial.training.log.times.max() < trial.test.times.min()
    assert set(trial.training.log.case_ids).isdisjoint(trial.test.case_ids)
    assert "Reject claim" not in {*asked(trial)[ACTIVITY], *taught(trial)[ACTIVITY]}
    rejected = set(claims.events.filter(pl.col(ACTIVITY) == "Reject claim")[CASE])
    assert trial.truth.tolist() == [case in rejected for case in asked(trial)[CASE]]


def test_honest_sees_nothing_later_even_where_most_cases_are_slow():
    traces = ["aby", "abn"] * 150
    hours = [case + step * (200 if case % 3 else 1) for case in range(300) for step in range(3)]
    desks = [f"desk {case % 2 if case >= 280 else 0}" for case in range(300) for _ in range(3)]
    log = log_of(*traces, hours=hours, desk=desks)
    trial = split("honest", Task("t", "", 'F("y")', "all"), log)
    assert trial.training.log.times.max() < trial.test.times.min()
    assert trial.findings["desk"].reason == "It has the same value everywhere."


def test_only_published_knows_the_labels_of_running_cases(task, claims):
    honest, published = (split(name, task, claims) for name in ("honest", "published"))
    ends = dict(claims.events.group_by(CASE).agg(pl.col(TIME).max()).iter_rows())

    def running(trial):
        known = trial.training.log.case_ids.filter(trial.training.outcome == 0)
        return [case for case in known if ends[case] > trial.test.times.min()]

    assert running(published)
    assert not running(honest)


def test_published_caps_prefixes_and_tests_the_last_fifth(task, claims):
    trial = split("published", task, claims)
    assert trial.lengths.max() == trial.training.log.lengths.max() == task.cap
    assert trial.test.case_count == pytest.approx(label(task, claims).log.case_count / 5, abs=1)


def test_open_cases_are_not_labelled(task, claims):
    inferred = label(replace(task, keep=None), claims).log
    ended = label(replace(task, keep=f'{task.keep} | F("Withdraw claim")'), claims).log
    assert ended.case_count < claims.case_count - 10
    assert len(set(inferred.case_ids) - set(ended.case_ids)) <= 2


def test_a_column_that_states_the_outcome_reaches_no_method():
    done = [flag for case in range(60) for flag in ("no", "yes" if case % 3 else "no", "no")]
    log = log_of(*["abc"] * 60, done=done, size=list(range(180)))
    hidden = Task("t", "", 'F(done == "yes")', "all", cut=False, columns=("size",))
    trial = split("published", hidden, log)
    assert (set(trial.findings), trial.rule) == ({"size"}, None)
    log = log_of(*["abc"] * 60, label=[str(case % 3) for case in range(60) for _ in range(3)])
    assert split("published", Task("t", "", 'label == "1"', "all"), log).findings == {}


def test_the_paper_shares_cases_but_no_rows_with_its_test(task, claims):
    trial, other = (split("paper", task, claims, seed) for seed in (0, 1))
    assert len(taught(trial)) + len(asked(trial)) == len(trial.test)
    assert asked(trial).join(taught(trial), [CASE, TIME, ACTIVITY]).is_empty()
    assert trial.tested.mean() == pytest.approx(0.2, abs=0.001)
    assert set(asked(trial)[CASE]) & set(taught(trial)[CASE])
    assert (trial.tested != other.tested).any()
    flipped = split("paper", replace(task, positive="false"), claims)
    assert (flipped.truth != trial.truth).all()


def test_the_pipeline_learns_nothing_from_rows_that_are_held_out():
    """Outcomes are coin flips, so only a case's own rows can tell them."""
    random = np.random.default_rng(0)
    labels = np.repeat(random.choice(["yes", "no"], 200), 2).tolist()
    log = log_of(*["ab"] * 200, label=labels, mark=random.random(200).repeat(2).tolist())
    trial = split("paper", Task("t", "", 'label == "yes"', "all"), log)  # one row a case

    def auc(seen):
        return roc_auc_score(trial.truth, Casecast("paper").fit(seen)()["forest"])

    assert auc(trial) < 0.7
    assert auc(replace(trial, taught=None)) > 0.8


def test_by_case_no_test_case_is_trained_on(task, claims):
    trial = split("paper-by-case", task, claims)
    assert set(asked(trial)[CASE]).isdisjoint(trial.training.log.case_ids)
