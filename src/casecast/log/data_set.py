"""A Parquet data set that need not fit in memory, partitioned by case.

It is read twice: in pieces, to find where each case's rows are, and then a partition at a time.
What is settled for the whole log, such as its zone, is settled on a sample of its cases.
"""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from casecast.log.assemble import check_not_empty
from casecast.log.columns.attributes import TYPES
from casecast.log.columns.case_table import NoCaseInCommon
from casecast.log.columns.identities import names_in
from casecast.log.columns.strays import ANY_DAY, count_days, usual_days
from casecast.log.event_log import EventLog
from casecast.log.parts import Parts
from casecast.log.read import Source, read_table
from casecast.log.read_options import ReadOptions
from casecast.log.reread import read_as_trained, roles_in
from casecast.log.sources.frames import read_frame
from casecast.log.sources.parquet import ParquetFile, files_in
from casecast.log.table import Table, stack
from casecast.workers.cluster import Cluster
from casecast.workers.jobs import in_order

PARTITION_EVENTS = 500_000
SAMPLE_EVENTS = 200_000
MOST_EVENTS_AT_ONCE = 4_000_000  # Fewer are read as any other log is.

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Piece:
    """Some consecutive rows of one file."""

    file: ParquetFile
    first: int
    rows: int

    def read(self) -> Table:
        """Its messages name the file and the file's own rows."""
        table = read_frame(self.file.read(self.first, self.rows), str(self.file.source))
        return replace(table, number_of_row=table.number_of_row + self.first)


@dataclass(frozen=True)
class _Survey:
    cases: pl.DataFrame  # the ids in the order of their first events, and their numbers of events
    times: tuple[int, ...]  # the first start and the last end, if any event is left
    days: np.ndarray  # [2, days]: the days since 1970, and their numbers of times
    notes: tuple[str, ...]
    sample: Table


def find_pieces(source: Source) -> list[Piece]:
    """The pieces of Parquet files or folders that are large together. Other sources have none."""
    named = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(it, str | os.PathLike) for it in named):
        return []
    paths = [Path(it).expanduser().absolute() for it in named]
    if not all(it.is_dir() or (it.suffix == ".parquet" and it.is_file()) for it in paths):
        return []
    pieces = []
    for path in paths:
        for file in files_in(path) if path.is_dir() else [ParquetFile(path, str(path))]:
            rows = file.count_rows()
            firsts = range(0, rows, PARTITION_EVENTS)
            pieces += [Piece(file, first, min(PARTITION_EVENTS, rows - first)) for first in firsts]
    return pieces if sum(it.rows for it in pieces) > MOST_EVENTS_AT_ONCE else []


def partition(
    pieces: Sequence[Piece],
    trained: ReadOptions,
    cases: Source | None,
    cluster: Cluster,
    charset: str | None,
) -> Parts:
    """Cases are grouped as they first appear, so that a partition mostly reads few pieces."""
    share = SAMPLE_EVENTS / sum(piece.rows for piece in pieces)
    surveys, usual = _surveys(pieces, trained, share, cluster)
    case_table = None if cases is None else read_table(cases, charset)
    sampled = _joined([it.sample for it in surveys])
    if not len(sampled):  # of a few very long cases
        sampled = pieces[0].read()
    sample = read_as_trained(sampled, trained, cases=case_table, usual_days=usual)
    for note in sample.notes:
        logger.info("In a sample of %s events: %s", f"{len(sample):,}", note)

    found = pl.concat(it.cases.with_columns(piece=pl.lit(at)) for at, it in enumerate(surveys))
    sizes = found.group_by("case", maintain_order=True).agg(pl.col("events").sum())
    part = (pl.col("events").cum_sum() - pl.col("events")) // PARTITION_EVENTS
    found = found.join(sizes.select("case", part=part), "case").sort("part")
    readers = [
        partial(
            _read_partition,
            [pieces[at] for at in own["piece"].unique().sort()],
            own["case"].unique(),
            sample.read_options,
            case_table,
            usual,
        )
        for own in found.partition_by("part")
    ]
    times = [time for it in surveys for time in it.times]
    return Parts(readers, min(times), max(times), sample, is_sampled=True)


def _surveys(
    pieces: Sequence[Piece], trained: ReadOptions, share: float, cluster: Cluster
) -> tuple[list[_Survey], range]:
    """Also the days that the log covers: only the whole of it shows which times are strays."""
    calls = (partial(_survey, it, trained, share, ANY_DAY) for it in pieces)
    surveys = list(in_order(calls, cluster))
    found, counts = np.hstack([it.days for it in surveys])
    days, places = np.unique(found, return_inverse=True)
    usual = usual_days(days, np.bincount(places, counts))
    for at, piece in enumerate(pieces):
        if surveys[at].days[0, 0] < usual.start or surveys[at].days[0, -1] >= usual.stop:
            known, surveys[at] = surveys[at].notes, _survey(piece, trained, share, usual)
            logger.warning(" ".join(it for it in surveys[at].notes if it not in known))
    return surveys, usual


def _survey(piece: Piece, trained: ReadOptions, share: float, usual: range) -> _Survey:
    table = piece.read()
    check_not_empty(table)
    log = read_as_trained(table, trained, usual_days=usual)
    sampled = log.case_ids.filter(log.case_ids.hash() / 2.0**64 < share)
    return _Survey(
        pl.DataFrame({"case": log.case_ids, "events": log.lengths}),
        (int(log.starts.min()), int(log.times.max())) if len(log) else (),
        np.array(count_days(log.times, log.starts[log.starts != log.times])),
        log.notes,
        _of_cases(table, sampled, trained),
    )


def _read_partition(
    pieces: list[Piece], ids: pl.Series, options: ReadOptions, cases: Table | None, usual: range
) -> EventLog:
    table = _joined([_of_cases(piece.read(), ids, options) for piece in pieces])
    try:
        log = read_as_trained(table, options, cases=cases, usual_days=usual)
    except NoCaseInCommon:
        log = read_as_trained(table, options, usual_days=usual)
    # Other files have what these lack, or the case table has it for other cases.
    absent = (
        pl.lit(None, TYPES[kind]).alias(name)
        for name, kind in options.attributes.items()
        if name not in log.events
    )
    return EventLog(log.events.with_columns(absent), options, ties=log.ties)


def _of_cases(table: Table, ids: pl.Series, trained: ReadOptions) -> Table:
    cases = names_in(table, roles_in(table, trained)[0].case, "case id")
    return table.take(cases.is_in(ids.implode()).arg_true().to_numpy())


def _joined(tables: list[Table]) -> Table:
    """One table, in which the pieces of a file are one file again."""
    table = stack(tables)
    origins = tuple(dict.fromkeys(table.origins))
    places = np.array([origins.index(it) for it in table.origins])
    return replace(table, origins=origins, origin_of_row=places[table.origin_of_row])
