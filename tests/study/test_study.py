"""A study from the user's side."""

import json
import logging
from dataclasses import replace

import polars as pl
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from typer.testing import CliRunner

from casecast import InputError
from casecast.benchmark import Casecast, Classifier, run_study
from casecast.cli import app

BAYES = Classifier("naive <b>Bayes</b>", GaussianNB(), "last_state")


@pytest.fixture
def study(folder, tmp_path):
    def study(tasks, methods, **options):
        given = {"data": folder, "output": tmp_path, "protocol": "published", "publisher": None}
        return run_study(tasks, methods, **given | options)

    return study


def test_a_users_task_and_classifier_are_reported(study, task, tmp_path, page):
    other = replace(task, name="=short", cap=3)
    result = study([task, other, "sepsis_1"], [Casecast("fast"), BAYES])
    assert list(result.not_run) == ["sepsis_1"]
    tidy = pl.read_csv(tmp_path / "results.csv")
    assert set(tidy["task"]) == {"rejected", "'=short"}
    auc = tidy.filter(task="rejected", method="fast", learner="final", metric="auc").row(
        named=True, index=0
    )
    assert 0.5 < auc["low"] < auc["value"] < auc["high"] < 1
    assert pl.read_csv(tmp_path / "lengths.csv")["length"].max() == task.cap

    page.goto((tmp_path / "report.html").as_uri())
    assert BAYES.name in page.inner_text("#published")
    assert f"{result.comparison.value('rejected', 'fast', 'weighted_auc'):.3f}" in page.content()
    assert "sepsis_cases_1.csv.gz" in page.inner_text("#not-run")
    assert (page.locator("svg.ranks").count(), page.locator(".heat").count()) == (6, 2)


def test_a_bare_classifier_is_a_method_and_a_learner_of_the_stack(study, task, tmp_path):
    joined = Casecast("fast", learners=[("<i>Bayes", GaussianNB())])
    figures = study([task, replace(task, name="short", cap=3)], [joined, GaussianNB()]).figures
    ran = set(figures.select("method", "learner").rows())
    assert {("fast + <i>Bayes", "<i>Bayes"), ("GaussianNB", "final")} <= ran
    assert "Mean ranks, with &lt;i&gt;Bayes too" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "name", ["results.csv", "lengths.csv", "tasks.csv", "report.html", "not_run.json"]
)
def test_a_users_file_in_the_output_folder_is_not_replaced(study, task, tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match=f"{name} exists and is not"):
        study([task], [BAYES])
    assert {it.name: it.read_text() for it in tmp_path.iterdir()} == {name: '{"mine": 1}'}


def test_a_study_in_which_nothing_ran_can_be_run_again(study, task):
    assert study(["sepsis_1"], [BAYES]).all_failed
    assert not study([task], [BAYES]).all_failed


def test_only_missing_or_changed_runs_are_made(study, task, caplog):
    def made(task, depth, **options):
        caplog.clear()
        tree = Classifier("tree", DecisionTreeClassifier(max_depth=depth))
        with caplog.at_level(logging.INFO, "casecast"):
            study([task], [BAYES, tree], **options)
        return [message.partition(", ")[2] for message in caplog.messages]

    assert len(made(task, 2)) == 2
    assert made(task, 2) == []
    assert made(task, 3) == ["repeat 1: tree"]
    assert made(task, 3, repeats=2) == [f"repeat 2: {BAYES.name}", "repeat 2: tree"]
    assert len(made(replace(task, cap=4), 3)) == 2


def test_runs_of_an_earlier_question_or_setting_are_not_reported(study, task):
    def reported(task, method, **options):
        figures = study([task], [method], **options).figures
        return set(figures.select("method", "repeat").rows())

    def tree(depth):
        return Classifier("tree", DecisionTreeClassifier(max_depth=depth))

    reported(task, BAYES)
    assert reported(task, tree(2), repeats=2) == {(BAYES.name, 0), ("tree", 0), ("tree", 1)}
    assert reported(task, tree(3)) == {(BAYES.name, 0), ("tree", 0)}
    assert study([replace(task, outcome="F(")], [tree(3)]).all_failed
    assert reported(replace(task, cap=4), tree(3)) == {("tree", 0)}


def test_a_test_of_too_few_cases_of_one_kind_is_refused(study, task, folder):
    claims = pl.read_csv(folder / "claims.csv")
    paid = claims.filter(activity="Pay claim")["case"].sort()
    chosen = " | ".join(f"F(amount == {it})" for it in amounts(claims, [*paid[:12], paid[-1]]))
    rare = replace(task, outcome=chosen, cut=False)
    assert "The test has 1 true and" in study([rare], [BAYES]).not_run["rejected"]


def amounts(claims, cases):
    return claims.filter(pl.col("case").is_in(cases))["amount"].unique()


def test_a_method_that_cannot_run_is_refused_at_once():
    with pytest.raises(InputError, match="no predict_proba"):
        Classifier("ridge", RidgeClassifier())
    with pytest.raises(InputError, match='Did you mean "bucketing"'):
        Casecast("fast", {"buckets": "state"})


def test_a_task_that_fails_is_listed_until_it_runs(study, task):
    broken = study([replace(task, columns=("amuont",))], [BAYES])
    assert 'no column "amuont"' in broken.not_run["rejected"]
    assert set(study(["traffic"], [BAYES]).not_run) == {"rejected", "traffic"}
    assert set(study([task], [BAYES]).not_run) == {"traffic"}


@pytest.mark.parametrize(
    ("tasks", "methods", "options", "message"),
    [
        (["sepsis1"], [BAYES], {}, 'Did you mean "sepsis_1"'),
        ([], [BAYES], {"protocol": "publish"}, 'Did you mean "published"'),
        ([], [BAYES, BAYES], {}, "Two methods"),
        ([], [BAYES], {"repeats": 0}, "1 or more"),
        ([], [BAYES], {"data": "nowhere"}, "no folder nowhere"),
    ],
)
def test_bad_input_writes_nothing(study, tmp_path, tasks, methods, options, message):
    with pytest.raises(InputError, match=message):
        study(tasks, methods, **options)
    assert not list(tmp_path.iterdir())


def test_the_command_runs_the_baselines_on_a_log_of_ones_own(folder, tmp_path):
    places = ["--data", str(folder), "--log", str(folder / "claims.csv"), "-o", str(tmp_path)]
    choices = ["--preset", "fast", "--balance", "weights", "--offline", "--json"]
    result = CliRunner().invoke(
        app, ["benchmark", *places, "--outcome", 'F("Reject claim")', *choices]
    )
    assert result.exit_code == 0, result.exception
    aucs = pl.DataFrame(json.loads(result.stdout)["results"], infer_schema_length=None).filter(
        protocol="honest", learner="final", metric="auc"
    )
    names = {"fast balance=weights", "XGBoost", "random forest", "logistic regression"}
    assert set(aucs["method"]) == names
    assert aucs["value"].min() > 0.55
