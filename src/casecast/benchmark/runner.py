"""Running each method on each task, but for what the output folder already holds."""

import hashlib
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

from casecast.benchmark.logs import PUBLISHER, find_log
from casecast.benchmark.methods import Method
from casecast.benchmark.protocols import find_protocol
from casecast.benchmark.runs import Key, measure, read_run, write_run
from casecast.benchmark.task import Task, label
from casecast.errors import InputError
from casecast.learners.workers import one_thread_a_product
from casecast.log.read import read_log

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

    def run_task(task: Task, repeat: int) -> None:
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
            labelled = labelled or label(task, read(path, **task.reading))
            trial = trial or find_protocol(protocol).split(labelled, repeat)
            if len(set(trial.truth)) < 2:
                raise InputError("The test cases do not have both outcomes.")
            write_run(measure(key, fingerprint, method, trial, labelled.sizes()), output)

    for repeat, task in product(range(repeats), tasks):
        try:
            run_task(task, repeat)
        except InputError as error:
            not_run[task.name] = str(error)
    return not_run


def _fingerprint(checksum: str, task: Task, method: Method) -> str:
    """Of all that the figures depend on, but for the code."""
    question = replace(task, log="", protocols=(), record=None)
    settings = re.sub(r" at 0x\w+", "", repr((checksum, question, method.settings)))
    return hashlib.sha256(settings.encode()).hexdigest()
