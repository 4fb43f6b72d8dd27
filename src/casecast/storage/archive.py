"""The model file: a zip of a manifest, the parts as JSON, and their blobs."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from casecast.errors import InputError
from casecast.files import replacing
from casecast.storage.parts import from_data, to_data

FORMAT = "casecast model"
VERSION = 2
MANIFEST = "manifest.json"
CONTENTS = "model.json"
LARGEST_UNPACKED = 2**31
BLOB = "\0file"  # a key that no column or activity can have


def write_model(model: object, path: str | os.PathLike[str]) -> None:
    """Write a stored object. Each blob in it becomes a file of the zip."""
    files: dict[str, bytes] = {}

    def set_aside(blob: bytes) -> dict[str, str]:
        name = f"blobs/{len(files)}"
        files[name] = blob
        return {BLOB: name}

    data = to_data(model)
    from_data(data, type(model))  # What would not open is never written.
    files[CONTENTS] = json.dumps(data, default=set_aside, allow_nan=False).encode()
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = {"format": FORMAT, "version": VERSION, "sha256": checksums}
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
        for name, content in files.items():
            archive.writestr(name, content)


def read_model[Stored](
    kind: type[Stored], path: str | os.PathLike[str], migrations: Mapping[int, Callable[[Any], Any]]
) -> Stored:
    """Open a file of any version. `migrations[n]` turns the data of version n into that of n + 1.

    Every checksum is verified here; native code sees the learners only when they are used.
    """
    try:
        with Path(path).open("rb") as stream:
            version, files = _unpack(stream, path)
    except OSError as error:
        raise InputError(f"Cannot open the model {path}: {error.strerror}.") from error

    def put_back(node: dict[str, Any]) -> Any:
        return files[node[BLOB]] if BLOB in node else node

    try:
        data = json.loads(files[CONTENTS], object_hook=put_back)
        for older in range(version, VERSION):
            data = migrations[older](data)
        return from_data(data, kind)
    except ValueError as error:
        raise _damaged(path, str(error)) from error
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise _damaged(path, "its contents do not describe a model") from error


def _unpack(stream: BinaryIO, path: str | os.PathLike[str]) -> tuple[int, dict[str, bytes]]:
    foreign = InputError(
        f"{path} is not a casecast model. Give a file that `casecast train` wrote."
    )
    if stream.read(2) != b"PK":
        raise foreign
    try:
        with zipfile.ZipFile(stream) as archive:
            if MANIFEST not in archive.namelist():
                raise foreign
            if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
                raise InputError(f"{path} unpacks to over 2 GiB, more than any casecast model.")
            manifest = json.loads(archive.read(MANIFEST))
            if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
                raise foreign
            if manifest["version"] > VERSION:
                raise InputError(
                    f"{path} has format version {manifest['version']}, and this casecast reads up "
                    f"to version {VERSION}. Upgrade casecast."
                )
            files = {name: archive.read(name) for name in manifest["sha256"]}
            for name, content in files.items():
                if hashlib.sha256(content).hexdigest() != manifest["sha256"][name]:
                    raise _damaged(path, f"{name} fails its checksum")
    except InputError:
        raise
    # What zipfile and json raise on garbled bytes; RuntimeError is for an "encrypted" member.
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        raise _damaged(path, "it is cut short or garbled") from error
    return manifest["version"], files


def _damaged(path: str | os.PathLike[str], how: str) -> InputError:
    return InputError(f"The model {path} is damaged: {how}. Copy it again, or train it again.")
