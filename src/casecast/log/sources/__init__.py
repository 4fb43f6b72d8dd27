"""From paths and tables in memory to one table. A file is known by its content, not its name."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.sources.charsets import check_charset
from casecast.log.sources.delimited import read_delimited
from casecast.log.sources.frames import read_frame
from casecast.log.sources.json_events import read_json
from casecast.log.sources.parquet import ParquetFile, files_in
from casecast.log.sources.refusals import object_centric, refuse_foreign
from casecast.log.sources.unpacking import Unpacking, members_of, open_archive
from casecast.log.sources.workbook import read_workbook
from casecast.log.sources.xes import read_xes
from casecast.log.table import Table
from casecast.log.wording import listed

# A path, a table (Polars, pandas or Arrow), or a list of them.
Source = Any

_HEAD = 4096


def read_tables(source: Source, charset: str | None = None) -> list[Table]:
    """A table for each file. `charset` is the encoding of the text files, if it is known."""
    if charset:
        check_charset(charset)
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise InputError("No log was given. Give at least one file.")
    tables = []
    for one in sources:
        is_path = isinstance(one, str | os.PathLike)
        try:
            tables += _read_path(Path(one), charset) if is_path else [read_frame(one)]
        except InputError as error:
            raise InputError(f"Cannot read {one if is_path else 'the table'}. {error}") from None
    return tables


def _read_path(path: Path, charset: str | None) -> list[Table]:
    if path.expanduser().is_dir():
        return [read_frame(it.read(), it.name) for it in files_in(path.expanduser())]
    try:
        with path.expanduser().open("rb") as file:
            # A pipe cannot say how much of it has been read.
            stream: Any = file if file.seekable() else io.BufferedReader(io.BytesIO(file.read()))
            tables = list(_read_stream(stream, path.name, charset, Unpacking(stream), depth=0))
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"The archive is damaged or cut short ({error}). Download or export it again."
        ) from None
    except OSError as error:
        raise InputError(f"{error.strerror or error}. Check the path.") from None
    if any(name.startswith("ocel:") for table in tables for name in table.columns):
        raise object_centric()
    return tables


def _read_stream(
    stream: io.BufferedReader, name: str, charset: str | None, unpacking: Unpacking, depth: int
) -> Iterator[Table]:
    head = stream.peek(_HEAD)[:_HEAD]
    if head.startswith((b"\x1f\x8b", b"PK\x03\x04")) and depth >= limits.ARCHIVE_DEPTH:
        raise InputError(f"Its archives are more than {depth} deep, the limit. Unpack it first.")
    if head.startswith(b"\x1f\x8b"):
        unpacked = unpacking.watch(gzip.GzipFile(fileobj=stream))
        yield from _read_stream(unpacked, name, charset, unpacking, depth + 1)
    elif head.startswith(b"PK\x03\x04"):
        data = stream.read()
        archive = open_archive(data)
        if "xl/workbook.xml" in archive.namelist():
            yield read_workbook(data, archive, name, unpacking)
            return
        logs, others = members_of(archive)
        notes = [f"Left out {listed(others)} of {name}."] if others else []
        for member in logs:
            unpacked, place = unpacking.watch(archive.open(member)), member.rpartition("/")[2]
            place = f"{place} in {name}"
            for table in _read_stream(unpacked, place, charset, unpacking, depth + 1):
                yield table.noting(*notes)
                notes = []
    elif head.startswith(b"PAR1"):
        yield read_frame(ParquetFile(stream.read(), name).read(), name)
    else:
        refuse_foreign(head, stream)
        # Without its marks and its zeros, the ASCII in any of the encodings is plain to see.
        opening = head.translate(None, b"\0\xef\xbb\xbf\xfe\xff").lstrip()
        if re.match(rb"<[?!A-Za-z]", opening):
            yield read_xes(stream, name, charset)
        elif re.match(rb'\[?\s*\{\s*["}]|\[\s*[\[\]]', opening):
            yield read_json(stream.read(), name, charset)
        else:
            yield read_delimited(stream.read(), name, charset)
