"""Whole commands on large simulated logs, from CSV."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.speed.logs import BPIC_2017_SIZE, TEN_MILLION
from benchmarks.speed.process import verb
from benchmarks.tasks import print_table
from casecast.log.simulate import DEMO_OUTCOME

EVERY_EVENT = ("--every-event", "-o", "all.parquet")


def rows(folder):
    run = partial(verb, folder=folder)
    train = ("--outcome", DEMO_OUTCOME, "--cost", "cost", "-o", "model", "--preset")
    name, log = "1.2 million events, 20 attributes", BPIC_2017_SIZE.path()
    yield name, "train", run("train", log, *train, "balanced")
    name, log = "10 million events, 6 attributes", TEN_MILLION.path()
    yield name, "train --preset fast", run("train", log, *train, "fast")
    yield name, "predict", run("predict", "model", log, "-o", "list.parquet")
    yield name, "predict --every-event", run("predict", "model", log, *EVERY_EVENT)
    (folder / "set").mkdir()
    pl.scan_csv(log, try_parse_dates=True).sink_parquet(folder / "set" / "events.parquet")
    name = "The same as a Parquet data set"
    yield name, "predict --every-event", run("predict", "model", "set", *EVERY_EVENT)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(("Log", "Command", "Takes"), rows(Path(scratch)))
