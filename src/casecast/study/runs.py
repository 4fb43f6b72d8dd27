"""One method on one trial, and its file. A file is whole or absent, so a study can be resumed."""

import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pydantic import TypeAdapter, ValidationError

from casecast.errors import InputError
from casecast.files import replacing
from casecast.study.methods import FINAL, Casecast, Method
from casecast.study.protocols import Trial
from casecast.study.scores import LearnerFigures, score

UNQUOTED = ",= "  # in a file's name


@dataclass(frozen=True)
class Key:
    protocol: str
    task: str
    method: str
    repeat: int

    def path(self, folder: Path) -> Path:
        name = quote(f"{self.protocol},{self.task},{self.method},{self.repeat}", safe=UNQUOTED)
        return folder / "runs" / f"{name}.json"


@dataclass(frozen=True)
class Fingerprint:
    """Of all that a run's figures depend on, but for the code."""

    question: str  # the log and the task
    method: str


@dataclass(frozen=True)
class Run:
    key: Key
    fingerprint: Fingerprint
    is_casecast: bool
    record: float | None
    sizes: dict[str, int]
    seconds: dict[str, float]  # of processor time
    learners: dict[str, LearnerFigures]


_RUN = TypeAdapter(Run)


def measure(
    key: Key, fingerprint: Fingerprint, method: Method, trial: Trial, sizes: dict[str, int]
) -> Run:
    began = time.process_time()
    answer = method.fit(trial)
    fitted = time.process_time()
    chances = answer()
    seconds = {"train_seconds": fitted - began, "predict_seconds": time.process_time() - fitted}
    case, cap = trial.test.case_of_row[trial.tested], trial.task.cap
    learners = {
        name: score(trial.truth, chance, case, trial.lengths, cap, resample=name == FINAL)
        for name, chance in chances.items()
    }
    sizes = sizes | {"test_rows": len(case)}
    is_casecast = isinstance(method, Casecast)
    return Run(key, fingerprint, is_casecast, trial.task.record, sizes, seconds, learners)


def write_run(run: Run, folder: Path) -> None:
    """Earlier runs under the same names go, if those names now mean something else."""
    task = quote(f",{run.key.task},", safe=UNQUOTED)
    for other in (read_run(path) for path in _paths(folder) if task in path.name):
        outdated = other.fingerprint.question != run.fingerprint.question or (
            other.key.method == run.key.method and other.fingerprint != run.fingerprint
        )
        if other.key.task == run.key.task and outdated:
            other.key.path(folder).unlink(missing_ok=True)
    with replacing(run.key.path(folder)) as draft:
        draft.write_bytes(_RUN.dump_json(run))


def read_run(path: Path) -> Run:
    try:
        return _RUN.validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path} is not a result. Delete it, and it is made again.") from error


def read_runs(folder: Path) -> list[Run]:
    return [read_run(path) for path in _paths(folder)]


def _paths(folder: Path) -> list[Path]:
    return sorted((folder / "runs").glob("[!.]*.json"))
