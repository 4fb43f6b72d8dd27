"""A study from start to end: the runs, the tidy tables and the report."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from sklearn.base import BaseEstimator

from casecast.errors import InputError
from casecast.files import check_replaceable, replacing
from casecast.learners.scikit_learn import name_of
from casecast.report.table_file import check_table_path, write_table
from casecast.study.baselines import BASELINES
from casecast.study.catalogue import find_tasks
from casecast.study.comparison import Comparison, compare
from casecast.study.downloads import PUBLISHER
from casecast.study.methods import Casecast, Classifier, Method
from casecast.study.page import write_page
from casecast.study.protocols import PROTOCOLS, find_protocol
from casecast.study.results import figures_of, lengths_of, sizes_of
from casecast.study.runner import run_missing
from casecast.study.runs import read_runs
from casecast.study.task import Task
from casecast.workers.cluster import Cluster


@dataclass(frozen=True)
class Study:
    """All that the output folder holds for one protocol, earlier runs included."""

    figures: pl.DataFrame
    comparison: Comparison | None
    not_run: dict[str, str]  # why, by task
    all_failed: bool  # of the tasks that were asked for this time


def run_study(
    tasks: Sequence[str | Task] = (),
    methods: Sequence[Method | BaseEstimator] = (),
    *,
    data: str | os.PathLike[str],
    output: str | os.PathLike[str],
    protocol: str = "honest",
    repeats: int | None = None,
    publisher: str | None = PUBLISHER,
    cluster: Cluster = None,
) -> Study:
    """Run the methods on the tasks, but for the runs that `output` already holds.

    Without tasks, all the protocol's are run; without methods, its usual ones. A log that `data`
    lacks is fetched from `publisher`, unless that is None. With a `cluster`, a Dask scheduler's
    address or a client, each run is made on one of its workers.
    """
    chosen, data, output = find_protocol(protocol), Path(data), Path(output)
    repeats = chosen.repeats if repeats is None else repeats
    found = [
        task
        for named in tasks or ["*"]
        for task in ([named] if isinstance(named, Task) else find_tasks(named, chosen.tasks_of))
    ]
    methods = [
        it if isinstance(it, Method) else Classifier(name_of(it), it)
        for it in methods or usual_methods(protocol)
    ]
    _require_own_names(
        "tasks", [task.name for at, task in enumerate(found) if task not in found[:at]]
    )
    _require_own_names("methods", [method.name for method in methods])
    if repeats < 1:
        raise InputError(f"The repeats must be 1 or more, not {repeats}.")
    if not data.is_dir():
        raise InputError(f"There is no folder {data}. Give the one that holds the logs.")
    _check_outputs(output)
    try:
        (output / "runs").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {output}: {error.strerror}. Choose another folder."
        ) from error

    failed = run_missing(found, methods, protocol, repeats, data, output, publisher, cluster)
    not_run = _note_failures(output / "not_run.json", protocol, found, failed)
    runs = read_runs(output)
    figures, comparisons = figures_of(runs), compare(runs)
    write_table(figures, output / "results.csv")
    write_table(lengths_of(runs), output / "lengths.csv")
    write_table(sizes_of(runs), output / "tasks.csv")
    write_page(output / "report.html", comparisons, not_run)
    all_failed = all(task.name in failed for task in found)
    own = figures.filter(protocol=protocol)
    return Study(own, comparisons.get(protocol), not_run[protocol], all_failed)


def usual_methods(protocol: str, preset: str | None = None, **options: str) -> list[Method]:
    """The paper's stack under its protocol; else the default preset and the field's baselines."""
    if find_protocol(protocol).tasks_of == "paper":
        return [Casecast(preset or "paper", options)]
    return [Casecast(preset or "balanced", options), *BASELINES]


def _require_own_names(of: str, names: list[str]) -> None:
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f'Two {of} are called "{twice[0]}". Give each a name of its own.')


def _check_outputs(folder: Path) -> None:
    """The folder may be one with the user's own files, under the same names."""

    def is_page(file: Path) -> bool:
        return b">casecast benchmark<" in file.read_bytes()

    def is_by_protocol(file: Path) -> bool:
        return json.loads(file.read_bytes()).keys() <= PROTOCOLS.keys()

    for name in ("results.csv", "lengths.csv", "tasks.csv"):
        check_table_path(folder / name, "a study's table", ("protocol", "task"))
    check_replaceable(folder / "report.html", "a study's report", is_page)
    check_replaceable(folder / "not_run.json", "a study's list of failures", is_by_protocol)


def _note_failures(
    path: Path, protocol: str, tried: Sequence[Task], failed: dict[str, str]
) -> dict[str, dict[str, str]]:
    noted = json.loads(path.read_bytes()) if path.exists() else {}
    names = {task.name for task in tried}
    earlier = {task: why for task, why in noted.get(protocol, {}).items() if task not in names}
    noted[protocol] = earlier | failed
    with replacing(path) as draft:
        draft.write_text(json.dumps(noted, indent=1))
    return noted
