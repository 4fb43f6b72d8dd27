"""Running each method on each task, but for what the output folder already holds."""

import hashlib
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import product
from operator import call
from pathlib import Path
from typing import Any

import numpy as np

from casecast.cohort.split import FEWEST_A_CLASS
from casecast.errors import InputError
from casecast.log.read import read_log
from casecast.study.downloads import PUBLISHER, find_log
from casecast.study.methods import Method
from casecast.study.protocols import Trial, find_protocol
from casecast.study.runs import Fingerprint, Key, Run, measure, read_run, write_run
from casecast.study.task import Task, label
from casecast.workers.cluster import Cluster, connected
from casecast.workers.jobs import in_order
from casecast.workers.threads import one_thread_a_product

logger = logging.getLogger(__name__)


@one_thread_a_product()
def run_missing(
    tasks: Sequence[Task],
    methods: Sequence[Method],
    protocol: str,
    repeats: int,
    data: Path,
    output: Path,
    publisher: str | None = PUBLISHER,
    cluster: Cluster = None,
) -> dict[str, str]:
    """Each task is run once before any is repeated. Returns why some tasks could not be run."""
    read = lru_cache(1)(read_log)
    not_run: dict[str, str] = {}

    @cache
    def find(log: str) -> tuple[Path, str] | InputError:
        try:
            path = find_log(log, data, output / "logs", publisher)
        except InputError as error:
            return error
        return path, hashlib.sha256(path.read_bytes()).hexdigest()

    def missing_of(task: Task, repeat: int) -> Iterator[partial]:
        if isinstance(found := find(task.log), InputError):
            raise found
        path, checksum = found
        labelled = trial = None
        for method in methods:
            key = Key(protocol, task.name, method.name, repeat)
            fingerprint = _fingerprint(checksum, task, method)
            if key.path(output).exists() and read_run(key.path(output)).fingerprint == fingerprint:
                continue
            logger.info("%s, repeat %d: %s", task.name, repeat + 1, method.name)
            labelled = labelled or label(task, read(path, **task.read_options).without_cells())
            trial = trial or find_protocol(protocol).split(labelled, repeat)
            _require_both_outcomes(trial)
            yield partial(_attempt, key, fingerprint, method, trial, labelled.sizes())

    def missing() -> Iterator[partial]:
        for repeat, task in product(range(repeats), tasks):
            try:
                yield from missing_of(task, repeat)
            except InputError as error:
                not_run[task.name] = str(error)

    with connected(cluster) as client:
        # On one machine a run has all the cores, so that its processor time is its own.
        for task, run in map(call, missing()) if client is None else in_order(missing(), client):
            if isinstance(run, str):
                not_run[task] = run
            else:
                write_run(run, output)
    return not_run


def _attempt(key: Key, *arguments: Any) -> tuple[str, Run | str]:
    """The task's name, and the run or why it failed."""
    try:
        return key.task, measure(key, *arguments)
    except InputError as error:
        return key.task, str(error)


def _require_both_outcomes(trial: Trial) -> None:
    case = trial.test.case_of_row[trial.tested]
    true, false = (len(np.unique(case[trial.truth == kind])) for kind in (True, False))
    if min(true, false) < FEWEST_A_CLASS:
        raise InputError(
            f"The test has {true:,} true and {false:,} false cases, and needs {FEWEST_A_CLASS} "
            "of each."
        )


def _fingerprint(checksum: str, task: Task, method: Method) -> Fingerprint:
    def digest(it: object) -> str:
        return hashlib.sha256(re.sub(r" at 0x\w+", "", repr(it)).encode()).hexdigest()

    question = replace(task, log="", protocols=(), record=None)
    return Fingerprint(digest((checksum, question)), digest(method.settings))
