"""Parquet files, and folders of them as Spark, Dask, pandas and Polars write one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.sources.frames import from_arrow, uneven_offset
from casecast.log.table import text_bytes

NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_TEXT_RATIO = 25  # how much larger the file is taken to be as text, for the limits


@dataclass(frozen=True)
class ParquetFile:
    source: Path | bytes
    name: str
    keys: dict[str, str] = field(default_factory=dict)  # from subfolders such as "year=2025"

    def count_rows(self) -> int:
        with self._opened() as file:
            return file.metadata.num_rows

    def read(self, first: int = 0, rows: int | None = None) -> pl.DataFrame:
        """Some rows, by default all. The footer is held to the limits before a page is unpacked."""
        source = self.source
        size = len(source) if isinstance(source, bytes) else source.stat().st_size
        with self._opened() as file:
            groups = [file.metadata.row_group(it) for it in range(file.num_row_groups)]
            starts = np.cumsum([0, *(it.num_rows for it in groups)]).tolist()
            last = starts[-1] if rows is None else first + rows
            needed = [
                it for it in range(len(groups)) if starts[it] < last and starts[it + 1] > first
            ]
            chunks = [
                groups[at].column(it) for at in needed for it in range(groups[at].num_columns)
            ]
            limits.check_unpacked(sum(it.total_uncompressed_size for it in chunks), size)
            limits.check_shape(last - first, file.metadata.num_columns, _TEXT_RATIO * size)
            if needed and any(map(uneven_offset, file.schema_arrow)):
                # As a dictionary, a text that fills many cells is still stored once.
                paths = [column.path for column in file.schema]
                with self._opened(read_dictionary=paths) as encoded:
                    frame = from_arrow(encoded.read_row_groups(needed))
                frame = frame.slice(first - starts[needed[0]], rows).cast(
                    {pl.Categorical: pl.String}
                )
            else:
                # Polars would take keys from above the data set too, and read the key "01" as 1.
                scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
                frame = scan.slice(first, rows).collect()
        limits.check_text(text_bytes(frame.get_columns()), _TEXT_RATIO * size)
        return frame.with_columns(
            pl.lit(None if value == NO_VALUE else value, pl.String).alias(name)
            for name, value in self.keys.items()
            if name not in frame
        )

    @contextmanager
    def _opened(self, **options: object) -> Iterator[pq.ParquetFile]:
        source = self.source
        try:
            with (
                pa.BufferReader(source)
                if isinstance(source, bytes)
                else source.open("rb") as stream,
                pq.ParquetFile(stream, **options) as file,
            ):
                yield file
        except (
            *(OSError, UnicodeError, pa.ArrowException),
            *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
        ) as error:
            if reason := getattr(error, "strerror", None):
                raise InputError(f"{self.name} does not open: {reason}. Check the path.") from None
            raise InputError(
                f"{self.name} is damaged or cut short, or no Parquet file. "
                "Export it again, or name the files."
            ) from None


def files_in(folder: Path) -> list[ParquetFile]:
    """In the order of their numbers. Writers keep their own records under "." and "_"."""
    files = []
    for path in sorted(folder.rglob("*"), key=_natural):
        name = path.relative_to(folder)
        if path.is_file() and not any(it[0] in "._" and "=" not in it for it in name.parts):
            pairs = (part.split("=", 1) for part in name.parts[:-1] if "=" in part)
            keys = {unquote(key): unquote(value) for key, value in pairs}
            files.append(ParquetFile(path, str(name), keys))
    if not files:
        raise InputError(f"There are no files in the folder {folder}. Name the log's files.")
    return files


def _natural(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))
