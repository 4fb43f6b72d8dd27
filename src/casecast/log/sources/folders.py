"""A folder of Parquet files, as Spark, Dask, pandas and Polars write one."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from casecast.errors import InputError
from casecast.log.sources.frames import reading_parquet

NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class ParquetFile:
    path: Path
    keys: dict[str, str] = field(default_factory=dict)  # from subfolders such as "year=2025"

    def count_rows(self) -> int:
        with reading_parquet(self.path):
            return self.scan().select(pl.len()).collect().item()

    def scan(self) -> pl.LazyFrame:
        # Polars would take keys from above the data set too, and read the key "01" as 1.
        scan = pl.scan_parquet(self.path, glob=False, hive_partitioning=False)
        own = scan.collect_schema()
        return scan.with_columns(
            pl.lit(None if value == NO_VALUE else value, pl.String).alias(name)
            for name, value in self.keys.items()
            if name not in own
        )


def files_in(folder: Path) -> list[ParquetFile]:
    """In the order of their numbers. Writers keep their own records under "." and "_"."""
    files = []
    for path in sorted(folder.rglob("*"), key=_natural):
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(it[0] in "._" and "=" not in it for it in parts):
            pairs = (part.split("=", 1) for part in parts[:-1] if "=" in part)
            files.append(ParquetFile(path, {unquote(key): unquote(it) for key, it in pairs}))
    if not files:
        raise InputError(f"There are no files in the folder {folder}. Name the log's files.")
    return files


def _natural(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))
