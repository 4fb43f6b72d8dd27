import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from casecast.errors import InputError
from casecast.log.read import read_log
from casecast.log.simulate import DEMO_OUTCOME, simulate

ENDINGS = ["Pay claim", "Reject claim", "Withdraw claim"]


@pytest.fixture(scope="module")
def events():
    days = (pl.col("time") - pl.col("time").min()).dt.total_hours() / 24
    return simulate(3000).with_columns(
        last=pl.col("activity").last().over("case"),
        age=days.over("case"),
        duration=days.max().over("case"),
    )


def test_a_seed_repeats_and_another_differs():
    assert simulate(200, seed=1).equals(simulate(200, seed=1))
    assert not simulate(200, seed=1).equals(simulate(200, seed=2))


@pytest.mark.parametrize("cases", [1, 7, 500])
def test_the_export_is_read_without_options(cases):
    log = read_log(simulate(cases))
    assert log.case_count == cases
    assert log.read_options.resource == "resource"
    assert log.read_options.attributes["cost"] == "number"


@pytest.mark.parametrize("arguments", [{"cases": 0}, {"seed": -1}])
def test_impossible_arguments_are_refused(arguments):
    with pytest.raises(InputError, match="at least one case"):
        simulate(**arguments)


def test_work_is_done_in_office_hours(events):
    assert events["time"].is_sorted()
    assert set(events["time"].dt.weekday()) == {1, 2, 3, 4, 5}
    assert set(events["time"].dt.hour()) == set(range(8, 17))


def test_cases_loop_and_end_once_and_a_tenth_are_open(events):
    cases = events.group_by("case").agg(
        pl.len(),
        closed=pl.col("last").last().is_in(ENDINGS),
        endings=pl.col("activity").is_in(ENDINGS).sum(),
        loops=pl.col("activity").is_duplicated().any(),
    )
    assert 9 < cases["len"].mean() < 11
    assert 0.87 < cases["closed"].mean() < 0.93
    assert (cases["endings"] == cases["closed"]).all()
    assert cases["loops"].mean() > 0.2
    assert DEMO_OUTCOME == 'F("Reject claim")'


@pytest.mark.parametrize("outcome", [pl.col("last") == "Reject claim", pl.col("duration") > 21])
def test_outcomes_are_learnable_but_not_trivial(events, outcome):
    so_far = [
        (pl.col("activity") == name).cum_sum().over("case").alias(name)
        for name in events["activity"].unique()
    ]
    prefixes = events.with_columns(*so_far, y=outcome).filter(
        pl.col("last").is_in(ENDINGS), ~pl.col("activity").is_in(ENDINGS), pl.col("age") <= 21
    )
    features = prefixes.select(
        *events["activity"].unique(),
        "claim_type",
        pl.col("amount").log() - 7,
        pl.col("age") / 10,
        pl.col("policy_months") <= 12,
    ).to_dummies("claim_type")
    x, y = features.to_numpy().astype(float), prefixes["y"].to_numpy()
    early = np.arange(len(y)) < 0.7 * len(y)
    scores = LogisticRegression(max_iter=500).fit(x[early], y[early]).decision_function(x[~early])
    assert 0.75 < roc_auc_score(y[~early], scores) < 0.88
