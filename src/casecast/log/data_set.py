"""A Parquet data set that need not fit in memory, partitioned by case.

It is read twice: in pieces, to find where each case's rows are, and then a partition at a time.
"""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log.columns.identities import names_in
from casecast.log.event_log import EventLog
from casecast.log.parts import Parts
from casecast.log.read import Source, read_table
from casecast.log.reading import Reading
from casecast.log.reread import read_as_trained, roles_in
from casecast.log.sources.frames import read_frame, reading_parquet
from casecast.log.table import Table, stack, tidy_name
from casecast.workers.cluster import Cluster
from casecast.workers.jobs import in_order

PARTITION_EVENTS = 500_000
MOST_EVENTS_AT_ONCE = 4_000_000  # in Parquet files that are named one by one
MOST_NOTES = 10

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Piece:
    """Some consecutive rows of one file."""

    path: Path
    first: int
    rows: int

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        with reading_parquet(self.path):
            scan = pl.scan_parquet(self.path, glob=False, hive_partitioning=True)
            names = [it for it in scan.collect_schema() if not columns or tidy_name(it) in columns]
            return scan.slice(self.first, self.rows).select(pl.selectors.by_name(names)).collect()


@dataclass(frozen=True)
class _Survey:
    cases: pl.DataFrame  # the ids in the order of their first events, and their numbers of events
    case_columns: tuple[str, ...]  # as this file names them
    times: tuple[int, int]
    notes: tuple[str, ...]


def find_pieces(source: Source) -> list[Piece]:
    """The pieces of folders of Parquet files, or of large ones. Any other source has none."""
    named = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(it, str | os.PathLike) for it in named):
        return []
    paths = [Path(it).expanduser().absolute() for it in named]
    has_folder = any(path.is_dir() for path in paths)
    if not has_folder and not all(it.suffix == ".parquet" and it.is_file() for it in paths):
        return []
    pieces = []
    for file in (file for path in paths for file in _files_of(path)):
        with reading_parquet(file):
            rows = pl.scan_parquet(file, glob=False).select(pl.len()).collect().item()
        firsts = range(0, rows, PARTITION_EVENTS)
        pieces += [Piece(file, first, min(PARTITION_EVENTS, rows - first)) for first in firsts]
    if has_folder and not pieces:
        raise InputError(f"There are no events in {named[0]}. Give a folder of Parquet files.")
    return pieces if has_folder or sum(it.rows for it in pieces) > MOST_EVENTS_AT_ONCE else []


def partition(
    pieces: Sequence[Piece], trained: Reading, cases: Source | None, cluster: Cluster
) -> Parts:
    """Cases are grouped as they first appear, so that a partition mostly reads few pieces."""
    # The first piece settles the zone for all.
    first = read_as_trained(
        _table_of(replace(pieces[0], rows=min(pieces[0].rows, 50_000))), trained
    )
    trained = replace(
        trained, time_zone=first.reading.time_zone, utc_offset=first.reading.utc_offset
    )
    surveys = list(in_order((partial(_survey, piece, trained) for piece in pieces), cluster))
    for note in list(dict.fromkeys(note for it in surveys for note in it.notes))[:MOST_NOTES]:
        logger.info("%s", note)

    found = pl.concat(it.cases.with_columns(piece=pl.lit(at)) for at, it in enumerate(surveys))
    sizes = found.group_by("case", maintain_order=True).agg(pl.col("events").sum())
    part = (pl.col("events").cum_sum() - pl.col("events")) // PARTITION_EVENTS
    found = found.join(sizes.select("case", part=part), "case").sort("part")
    case_table = None if cases is None else read_table(cases)
    readers = [
        partial(
            _read_partition,
            [(pieces[at], surveys[at].case_columns) for at in own["piece"].unique().sort()],
            own["case"].unique(),
            trained,
            case_table,
        )
        for own in found.partition_by("part")
    ]
    times = [time for it in surveys for time in it.times]
    return Parts(readers, min(times), max(times), readers[-1]())


def _files_of(path: Path) -> list[Path]:
    """Writers keep their own records under names that begin with a dot or an underscore."""
    if not path.is_dir():
        return [path]
    files = (
        file
        for file in path.rglob("*")
        if file.is_file() and not any(it[0] in "._" for it in file.relative_to(path).parts)
    )
    return sorted(files, key=lambda it: re.sub(r"\d+", lambda at: at[0].zfill(20), str(it)))


def _table_of(piece: Piece) -> Table:
    return _located(piece.read(), piece.path, piece.first + np.arange(piece.rows))


def _located(frame: pl.DataFrame, path: Path, rows: np.ndarray) -> Table:
    """As a table whose messages name the rows of the file."""
    table = read_frame(frame, str(path))
    return replace(table, number_of_row=rows[table.number_of_row - 1] + 1)


def _survey(piece: Piece, trained: Reading) -> _Survey:
    table = _table_of(piece)
    log = read_as_trained(table, trained)
    if log.reading.has_offsets != trained.has_offsets:
        raise InputError(
            f"The times in {piece.path} have an offset from UTC, but those of the first file have "
            "none. Export all files alike."
        )
    cases = pl.DataFrame({"case": log.case_ids, "events": log.lengths})
    times = int(log.times.min()), int(log.times.max())
    return _Survey(cases, roles_in(table, trained)[0].case, times, log.notes)


def _read_partition(
    pieces: list[tuple[Piece, tuple[str, ...]]],
    ids: pl.Series,
    trained: Reading,
    cases: Table | None,
) -> EventLog:
    tables = []
    for path, of_file in groupby(pieces, key=lambda it: it[0].path):
        frames, rows = [], []
        for piece, case_columns in of_file:
            named = read_frame(piece.read(case_columns))
            wanted = names_in(named, case_columns, "case id").is_in(ids.implode())
            own = named.number_of_row[wanted.to_numpy()] - 1
            frames.append(piece.read()[own])
            rows.append(piece.first + own)
        tables.append(_located(pl.concat(frames), path, np.concatenate(rows)))
    return read_as_trained(stack(tables), trained, cases=cases).without_cells()
