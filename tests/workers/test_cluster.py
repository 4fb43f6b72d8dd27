"""Against a real scheduler and two worker processes on loopback."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import dataclass, field

import polars as pl
import pytest
from distributed import Client
from polars.testing import assert_frame_equal
from sklearn.tree import DecisionTreeClassifier

import casecast
from casecast.benchmark import Casecast, Classifier, Task, run_study
from casecast.learners.recipes import RECIPES
from casecast.learners.tuning import Search, trials
from casecast.log import data_set, parts
from casecast.workers import cluster as clusters
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import in_order
from casecast.workers.threads import cores
from tests.learners.test_stack import cases_of_near_copies

RULE = 'F("Reject claim") | duration > 30d'
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@dataclass
class Cluster:
    scheduler_file: str
    processes: list = field(default_factory=list)
    client: Client = None

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        command += ["--scheduler-file", self.scheduler_file]
        self.processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))

    def fill(self):
        for _ in range(3 - sum(process.poll() is None for process in self.processes)):
            self.start("worker", "--nthreads", "1", "--no-nanny")
        self.client.wait_for_workers(2, timeout=60)

    def kill_a_busy_worker(self):
        """Returns whether there was one."""
        for worker, tasks in self.client.processing().items():
            if tasks:
                pid = self.client.run(os.getpid, workers=[worker])[worker]
                process = next(it for it in self.processes if it.pid == pid)
                process.kill()
                process.wait()
                return True
        return False


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(str(tmp_path_factory.mktemp("dask") / "scheduler.json"))
    try:
        cluster.start("scheduler", "--port", "0")
        with Client(scheduler_file=cluster.scheduler_file, set_as_default=False) as cluster.client:
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(running):
    running.fill()
    return running


def test_training_answers_as_it_does_locally_though_a_worker_dies(cluster, claims, model):
    killed = False

    def progress(stage, share):
        nonlocal killed
        if share and not killed:
            killed = cluster.kill_a_busy_worker()

    there = casecast.train(claims, RULE, cost="cost", cluster=cluster.client, progress=progress)
    assert killed
    assert there.predictor.outcome.stack == model.predictor.outcome.stack
    assert_frame_equal(there.predict(claims), model.predict(claims))


def test_a_search_finds_the_same(cluster):
    search = (RECIPES["fast"].learners, cases_of_near_copies(60), Search("tpe", 2), 0, Deadline())
    assert list(trials(*search, cluster.client)) == list(trials(*search))


def test_a_data_set_is_scored_there_though_a_worker_dies(
    cluster, claims, model, tmp_path, monkeypatch
):
    for at, rows in enumerate(claims.iter_slices(900)):
        rows.write_parquet(tmp_path / f"part.{at}.parquet")
    monkeypatch.setattr(data_set, "PARTITION_EVENTS", 400)
    monkeypatch.setattr(data_set, "MOST_EVENTS_AT_ONCE", 0)
    casecast.Monitor(model, clock="events")  # What a model has cached stays behind.
    killed, chunks = False, []
    for chunk in model.predict_in_chunks(tmp_path, every_event=True, cluster=cluster.client):
        killed = killed or cluster.kill_a_busy_worker()
        chunks.append(chunk)
    assert killed
    assert_frame_equal(pl.concat(chunks), model.predict(claims, every_event=True))
    assert_frame_equal(model.predict(tmp_path, cluster=cluster.client), model.predict(claims))


def test_a_log_in_memory_is_scored_there(cluster, claims, fast_model, monkeypatch):
    here = fast_model.predict(claims, as_of="2025-04-01")
    monkeypatch.setattr(parts, "PART_EVENTS", 500)
    assert_frame_equal(fast_model.predict(claims, as_of="2025-04-01", cluster=cluster.client), here)


def test_a_study_gives_the_same_figures(cluster, claims, tmp_path):
    claims.write_parquet(tmp_path / "claims.parquet")
    tasks = [Task("claims", "claims.parquet", RULE), Task("none", "absent.csv", RULE)]
    methods = [Casecast("fast"), Classifier("tree", DecisionTreeClassifier(max_depth=3))]
    there, here = (
        run_study(tasks, methods, data=tmp_path, output=tmp_path / name, publisher=None, cluster=on)
        for name, on in (("there", cluster.client), ("here", None))
    )
    assert there.not_run.keys() == {"none"}
    untimed = ~pl.col("metric").str.ends_with("seconds")
    assert_frame_equal(there.figures.filter(untimed), here.figures.filter(untimed))


def test_the_command_takes_an_address(cluster, claims, fast_model, tmp_path):
    claims.write_csv(tmp_path / "claims.csv")
    fast_model.save(tmp_path / "model")
    before = len(cluster.client.get_task_stream())
    arguments = ["model", "claims.csv", "--json", "--cluster", cluster.client.scheduler.address]
    command = [sys.executable, "-m", "casecast", "predict", *arguments]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    chances = [row["probability"] for row in json.loads(ran.stdout)["rows"]]
    assert chances == pytest.approx(fast_model.predict(claims)["probability"].to_list())
    assert len(cluster.client.get_task_stream()) > before


def test_a_worker_keeps_to_its_threads_and_hands_errors_back(cluster):
    assert list(in_order([cores, lambda: pl.thread_pool_size()], cluster.client)) == [1, 1]
    with pytest.raises(casecast.InputError, match="at least one case"):
        list(in_order([lambda: casecast.simulate(0)], cluster.client))


def test_losing_every_worker_is_an_error(cluster, monkeypatch):
    monkeypatch.setattr(clusters, "SECONDS_FOR_A_WORKER", 0.2)
    with pytest.raises(casecast.InputError, match="no workers"):
        list(in_order([lambda: os._exit(1)], cluster.client))


def test_a_cluster_that_is_not_there_is_named(claims, fast_model, monkeypatch):
    monkeypatch.setattr(clusters, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in f"tcp://127.0.0.1:{closed.getsockname()[1]}", "nonsense://":
            with pytest.raises(casecast.InputError, match="No Dask scheduler answers"):
                fast_model.predict(claims, cluster=address)
