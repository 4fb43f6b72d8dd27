import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from joblib.externals.loky.backend import context
from threadpoolctl import threadpool_info

from casecast.workers.threads import cores, one_thread_a_product


def blas_threads():
    return {it["num_threads"] for it in threadpool_info() if it["user_api"] == "blas"}


@pytest.mark.parametrize("first_out", [0, 1])
def test_calls_that_overlap_across_threads_restore_blas(claims, first_out):
    if (before := blas_threads()) == {1}:
        pytest.skip("BLAS has one thread already")
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        calls = [(thread, one_thread_a_product()) for thread in (one, other)]
        for thread, call in calls:
            thread.submit(call.__enter__).result()
        for thread, call in calls[first_out], calls[1 - first_out]:
            assert blas_threads() == {1}
            thread.submit(call.__exit__, None, None, None).result()
        assert blas_threads() == before


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "max 100000"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_cores_are_counted_by_a_containers_quota(monkeypatch, files, expected):
    files = {f"/sys/fs/cgroup/{name}": text for name, text in files.items()}
    with monkeypatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 64)
        patch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
        patch.setattr(os.path, "exists", files.__contains__)
        patch.setattr(context, "open", lambda path: io.StringIO(files[path]), raising=False)
        assert cores() == expected


SETTINGS = """
import csv, gc, logging, os, sys, warnings
import jax, lightgbm, numpy, optuna, polars, sklearn, threadpoolctl, treelite, xgboost
import casecast

def settings():
    return {
        "environment": dict(os.environ),
        "threads": {it["filepath"]: it["num_threads"] for it in threadpoolctl.threadpool_info()},
        "optuna": optuna.logging.get_verbosity(),
        "logging": (logging.root.level, logging.root.handlers[:]),
        "libraries": (numpy.geterr(), sklearn.get_config(), xgboost.get_config()),
        "python": (csv.field_size_limit(), gc.isenabled(), sys.getswitchinterval()),
    }

casecast.simulate(80).write_csv("log.csv")
before = settings()
model = casecast.train("log.csv", 'F("Reject claim")', search="tpe")
assert model.predictor.tracker.lstm
casecast.write_report("report.html", model, "log.csv")
print({name: it for name, it in settings().items() if it != before[name]})
"""


def test_the_library_leaves_global_settings_as_they_were(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", SETTINGS], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("{}\n", "")
