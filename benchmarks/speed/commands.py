"""The time and peak memory of whole commands, start-up included."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import casecast
from benchmarks.speed.process import verb
from benchmarks.tasks import TASKS, path_of, print_table
from casecast.log.records import to_records

OPEN_CASES = 5000
LOANS = "BPIC 2012, cancelled"
NAMES = ("Production, rejects", LOANS, "BPIC 2011, tumour marker", "Fines, collection")


def each_verb(folder, log, outcome, closed=None, presets=("fast",)):
    """The last preset's model is left in the folder, and is the one that scores."""
    run = partial(verb, folder=folder)
    question = ("--outcome", outcome, *(("--closed", closed) if closed else ()))
    usages = {"inspect": run("inspect", log), "label": run("label", log, *question)}
    for preset in presets:
        train = ("train", log, *question, "-o", "model", "--preset", preset)
        usages[f"train --preset {preset}"] = run(*train)
    return usages | {
        "predict": run("predict", "model", log),
        "predict --every-event": run("predict", "model", log, "--every-event", "-o", "all.parquet"),
        "evaluate": run("evaluate", "model", log, *question[2:]),
    }


def write_open_cases(model, log, path):
    """The log's open cases, copied under new ids up to `OPEN_CASES`."""
    listed = casecast.load(model).predict(log).filter(status="running")["case"]
    events = pl.DataFrame(to_records(casecast.read_log(log)), infer_schema_length=None)
    case = pl.col("case:concept:name")
    events = events.filter(case.is_in(listed.implode()))
    copies = (events.with_columns(case + f"-{n}") for n in range(OPEN_CASES // len(listed) + 1))
    pl.concat(copies).filter(case.rle_id() < OPEN_CASES).write_csv(path)


def others(folder):
    """`folder` has the model of the loans."""
    run, loans = partial(verb, folder=folder), path_of(TASKS[LOANS].log)
    yield "--help", f"{min(run('--help').seconds for _ in range(5)):.2f} s"
    yield "demo", run("demo")
    for limit in 10, 30:
        train = ("train", loans, "--outcome", TASKS[LOANS].outcome, "-o", "cut")
        yield f"train --time-limit {limit}", run(*train, "--time-limit", limit)
    write_open_cases(folder / "model", loans, folder / "open.csv")
    yield f"predict, {OPEN_CASES:,} open cases", run("predict", "model", "open.csv")


def main(scratch):
    columns = []
    for name in NAMES:
        task, folder = TASKS[name], scratch / name
        folder.mkdir()
        presets = ("fast", "balanced")
        columns.append(each_verb(folder, path_of(task.log), task.outcome, task.closed, presets))
    print_table(("Command", *NAMES), ([it, *(own[it] for own in columns)] for it in columns[0]))
    print()
    print_table(("Command", LOANS), others(scratch / LOANS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
