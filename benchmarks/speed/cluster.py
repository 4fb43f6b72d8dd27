"""What a cluster costs where it adds nothing: a worker process for each core of this machine."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl
from distributed import LocalCluster

from benchmarks.speed.logs import Shape
from benchmarks.speed.process import verb
from benchmarks.tasks import print_table
from casecast.log.simulate import DEMO_OUTCOME
from casecast.workers.threads import cores

COMMANDS = {
    "train --preset fast": (
        "train",
        "set/all",
        "--outcome",
        DEMO_OUTCOME,
        "--preset",
        "fast",
        "-o",
        "model",
    ),
    "predict --every-event": ("predict", "model", "set", "--every-event", "-o", "all.parquet"),
}


def rows(folder):
    (folder / "set").mkdir()
    pl.read_csv(Shape(200_000).path(), try_parse_dates=True).write_parquet(folder / "set" / "all")
    run = partial(verb, folder=folder)
    here = {name: run(*arguments) for name, arguments in COMMANDS.items()}
    with LocalCluster(
        n_workers=cores(), threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as cluster:
        for name, arguments in COMMANDS.items():
            there = run(*arguments, "--cluster", cluster.scheduler_address)
            yield name, here[name], there, f"{there.seconds / here[name].seconds:.2f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = ("1.9 million events", "Here", "On the cluster, the client's memory", "Ratio")
        print_table(header, rows(Path(scratch)))
