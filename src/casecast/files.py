"""Writing a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from casecast.errors import InputError


def check_report_name(path: str | os.PathLike[str] | None) -> None:
    """A slip such as `--report *.csv` must not replace a log with a page."""
    if path is not None and Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, but {path} is not named so. End it in .html.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place if the block succeeds."""
    target = Path(path)
    draft = target.parent / f".casecast-{uuid.uuid4().hex}{target.suffix}"
    try:
        draft.touch()
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror or error}. Choose another place."
        ) from error
