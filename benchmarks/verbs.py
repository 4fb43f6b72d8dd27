"""The time and peak memory of whole commands, start-up included. Run it on a quiet machine."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import casecast
from benchmarks.tasks import path_of, print_table
from casecast.log.records import to_records

OPEN_CASES = 5000
CANCELLED = 'F("A_CANCELLED")'


def run(folder, *arguments):
    """Seconds and gigabytes."""
    command, began = [sys.executable, "-m", "casecast", *map(str, arguments)], time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, **quiet).pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return f"{time.perf_counter() - began:.2f}", f"{usage.ru_maxrss / 1e6:.2f}"


def write_open_cases(model, log, path):
    """The log's open cases, copied under new ids up to `OPEN_CASES`."""
    listed = casecast.load(model).predict(log).filter(status="running")["case"]
    events = pl.DataFrame(to_records(casecast.read_log(log)), infer_schema_length=None)
    case = pl.col("case:concept:name")
    events = events.filter(case.is_in(listed.implode()))
    copies = (events.with_columns(case + f"-{n}") for n in range(OPEN_CASES // len(listed) + 1))
    pl.concat(copies).filter(case.rle_id() < OPEN_CASES).write_csv(path)


def rows(folder):
    loans = path_of("bpic2012.xes.gz").resolve()
    train = ("train", loans, "--outcome", CANCELLED, "-o")
    yield "--help", *min(run(folder, "--help") for _ in range(5))
    yield "demo", *run(folder, "demo")
    yield "inspect", *run(folder, "inspect", loans)
    yield "train --preset fast", *run(folder, *train, "fast", "--preset", "fast")
    yield "train", *run(folder, *train, "model")
    for limit in 10, 30:
        yield f"train --time-limit {limit}", *run(folder, *train, "cut", "--time-limit", limit)
    yield "predict", *run(folder, "predict", "model", loans)
    every_event = ("--every-event", "-o", "events.parquet")
    yield "predict --every-event", *run(folder, "predict", "model", loans, *every_event)
    write_open_cases(folder / "model", loans, folder / "open.csv")
    yield f"predict, {OPEN_CASES:,} open cases", *run(folder, "predict", "model", "open.csv")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(("Command", "Seconds", "Peak GB"), rows(Path(scratch)))
