"""gzip and zip, unpacked as a stream and within the limits."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

from casecast.errors import InputError
from casecast.log import limits

CHUNK = 1 << 18
_LOG_SUFFIXES = {".xes", ".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".ndjson", ".gz", ".zip"}


@dataclass
class Unpacking:
    """Counts all that comes out of one file, against how much of the file has gone in."""

    file: IO[bytes]
    unpacked: int = 0

    def watch(self, stream: io.BufferedIOBase | IO[bytes]) -> io.BufferedReader:
        return io.BufferedReader(_Watched(stream, self), CHUNK)


class _Watched(io.RawIOBase):
    def __init__(self, stream: io.BufferedIOBase | IO[bytes], unpacking: Unpacking) -> None:
        self.stream, self.unpacking = stream, unpacking

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(len(buffer))
        self.unpacking.unpacked += len(data)
        limits.check_unpacked(self.unpacking.unpacked, self.unpacking.file.tell())
        buffer[: len(data)] = data
        return len(data)


def open_archive(data: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (NotImplementedError, ValueError) as error:
        raise zipfile.BadZipFile(error) from None
    members = archive.infolist()
    if len(members) > limits.ARCHIVE_MEMBERS:
        raise InputError(f"It holds more than {limits.ARCHIVE_MEMBERS:,} files, the limit.")
    for member in members:
        # The other methods unpack a whole block at once, whatever its size.
        if member.flag_bits & 0x61 or member.compress_type not in (0, zipfile.ZIP_DEFLATED):
            raise InputError("It is encrypted, or packed in an unusual way. Unpack it first.")
        if member.header_offset < 0:
            raise zipfile.BadZipFile("a file starts before the archive")
    limits.check_unpacked(sum(member.file_size for member in members), len(data))
    return archive


def members_of(archive: zipfile.ZipFile) -> tuple[list[str], list[str]]:
    """The logs in a zip, and the rest, such as a read-me. The system's own files are neither."""
    paths = {name: PurePosixPath(name) for name in sorted(archive.namelist())}
    files = [
        name
        for name, path in paths.items()
        if not name.endswith("/") and not any(it.startswith((".", "__MACOSX")) for it in path.parts)
    ]
    logs = [name for name in files if paths[name].suffix.lower() in _LOG_SUFFIXES] or files
    if not logs:
        raise InputError("The archive holds no file. Export it again.")
    return logs, sorted({*files} - {*logs})
