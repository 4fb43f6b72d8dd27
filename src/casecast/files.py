"""Writing a file whole or not at all, and never over a file of another kind."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy from zipfile import ZipFile

from casecast.errors import InputError

type FilePath = str | os.PathLike[str]


def check_replaceable(path: FilePath, kind: str, is_kind: Callable[[Path], bool]) -> None:
    """Refuse a path that holds anything but an empty file, or one that `is_kind` recognises.

    With the output's name forgotten, `-o *.csv` would otherwise destroy the first log.
    """
    file = Path(path)
    if file.is_dir():
        raise InputError(f"{path} is a folder. Give a file's name.")
    if not file.exists():
        return
    with suppress(Exception):  # Whatever a foreign file makes a reader raise, it is not replaced.
        if file.is_file() and (not file.stat().st_size or is_kind(file)):
            return
    raise InputError(
        f"{path} exists and is not {kind} from casecast, so it was not overwritten. "
        "Give another name, or remove it first."
    )


def check_model_path(path: FilePath) -> None:
    def is_model(file: Path) -> bool:
        with ZipFile(file) as archive, archive.open("manifest.json") as manifest:
            return b'"casecast model"' in manifest.read(2**20)

    check_replaceable(path, "a model", is_model)


def check_report_path(path: FilePath | None) -> None:
    if path is None:
        return
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, but {path} is not named so. End it in .html.")
    check_replaceable(path, "a report", lambda file: b"Made by casecast" in file.read_bytes())


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds.

    A symbolic link is followed. The new file has the permissions and the owner of the old one.
    """
    target = Path(path).resolve()
    draft = target.parent / f".casecast-{uuid.uuid4().hex}{Path(path).suffix}"
    try:
        draft.touch(0o600 if target.exists() else 0o666)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            with suppress(FileNotFoundError):
                _copy_permissions(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from error


def _copy_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    # Only root may give a file away, and Windows has no `chown`.
    with suppress(OSError, AttributeError):
        os.chown(new, -1, status.st_gid)
        os.chown(new, status.st_uid, -1)
    shutil.copystat(old, new)  # Unlike `copymode`, it takes access control lists along.
    new.touch()
