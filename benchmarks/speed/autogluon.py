"""From the log's file to a model of the outcome, beside AutoGluon, under `published`."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator

from benchmarks.speed.process import call, verb
from benchmarks.speed.trials import auc_of, trial_of
from benchmarks.tasks import OLDER_PYTHON, path_of, print_table
from casecast.benchmark import Casecast, Classifier
from casecast.study.catalogue import TASKS

LOANS = ("bpic2012_accepted", "bpic2012_declined", "bpic2012_cancelled")
OTHERS = ("production", "sepsis_2", "bpic2011_1", "bpic2015_2", "hospital_2")
PEER = "AutoGluon"
START = """
import numpy as np, pandas as pd
from autogluon.tabular import TabularPredictor
given = np.load("given.npz")
table = pd.DataFrame(given["X"]).add_prefix("x")
"""
FIT = """
table, validates = table.assign(y=given["y"]), given["validates"]
predictor = TabularPredictor("y", eval_metric="roc_auc", path="model", verbosity=0)
predictor.fit(table[~validates], table[validates], time_limit=120)
"""
PREDICT = """
np.save("chances.npy", TabularPredictor.load("model").predict_proba(table).to_numpy())
"""


class AutoGluon(BaseEstimator):
    """Its default preset, validated on a random fifth of the cases. It runs in its own Python."""

    def __init__(self, folder):
        self.folder = folder

    def fit(self, X, y, groups):
        validates = (np.random.default_rng(0).random(groups.max() + 1) < 0.2)[groups]
        self._run(FIT, X=X, y=y, validates=validates)
        return self

    def predict_proba(self, X):
        self._run(PREDICT, X=X)
        return np.load(Path(self.folder) / "chances.npy")

    def _run(self, program, **arrays):
        np.savez(Path(self.folder) / "given.npz", **arrays)
        command = [OLDER_PYTHON.absolute(), "-c", START + program]
        subprocess.run(command, cwd=self.folder, check=True)


def fit_and_test(name, method):
    with tempfile.TemporaryDirectory() as folder:
        trial = trial_of(name)
        answer = (Classifier(PEER, AutoGluon(folder)) if method == PEER else Casecast(method)).fit(
            trial
        )
        began = time.perf_counter()
        return auc_of(trial, answer()["final"]), time.perf_counter() - began


def measure(name, method):
    """The AUC, the seconds to the model, and the peak gigabytes."""
    usage = call(fit_and_test, name, method)
    auc, testing = usage.result
    return auc, usage.seconds - testing, usage.gigabytes


def whole_command(name):
    """`train` also audits the columns, learns the other targets, and does it all twice."""
    task = TASKS[name]
    with tempfile.TemporaryDirectory() as folder:
        question = ("--outcome", task.outcome, "--closed", "all", "--preset", "fast")
        return verb("train", path_of(task.log), *question, "-o", "model", folder=folder).seconds


def rows():
    methods, found = (PEER, "balanced", "fast"), {}

    def row(title, names):
        auc, seconds, gigabytes = np.mean([found[name] for name in names], axis=0).T
        cells = (
            f"{a:.3f}, {s:.0f} s, {g:.1f} GB"
            for a, s, g in zip(auc, seconds, gigabytes, strict=True)
        )
        return title, *cells, *(f"{seconds[0] / ours:.1f}" for ours in seconds[1:])

    for name in (*LOANS, *OTHERS):
        found[name] = [measure(name, method) for method in methods]
        yield row(name, [name])
    yield row("Mean of BPIC 2012", LOANS)
    yield row("Mean of all", found)
    seconds = whole_command(LOANS[-1])
    ratio = found[LOANS[-1]][0][1] / seconds
    yield f"{LOANS[-1]}, all of `train`", "", "", f"{seconds:.0f} s", "", f"{ratio:.1f}"


if __name__ == "__main__":
    print_table(("Task", PEER, "balanced", "fast", "Its time / balanced", "/ fast"), rows())
