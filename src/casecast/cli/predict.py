"""`casecast predict`"""

import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option
lazy import polars as pl

from casecast.cli import options
from casecast.cli.tables import print_list
from casecast.cli.terminal import note, print_json
from casecast.files import check_report_path
lazy from casecast.log.data_set import find_pieces
lazy from casecast.model.model import load
lazy from casecast.report.page import write_report
lazy from casecast.report.table_file import (
    check_table_path,
    with_iso_times,
    write_chunks,
    write_csv,
)

LIST_COLUMNS = ("case", "events", "time", "status")  # with which every list begins


def predict(
    model_file: options.ModelFile,
    logs: options.Logs,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="A .csv, .xlsx or .parquet.")
    ] = None,
    as_of: Annotated[
        str | None, Option(metavar="TIME", help="Score as of this time, not the log's last.")
    ] = None,
    every_event: Annotated[
        bool, Option("--every-event", help="A row for each event, as answered at that event.")
    ] = False,
    within: options.Within = None,
    cases: options.CaseTable = None,
    charset: options.Charset = None,
    report: options.Report = None,
    cluster: options.Cluster = None,
    as_json: options.AsJson = False,
) -> None:
    """Rank the open cases. Into a pipe, the list is CSV."""
    options.check_outputs([output, report], [model_file, *logs, cases])
    check_report_path(report)
    if output:
        check_table_path(output, "a list", LIST_COLUMNS)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # to remove the draft
    model = load(model_file)
    at_once = report or not find_pieces(logs)
    log = model.read(logs, cases=cases, charset=charset) if at_once else None
    chunks: Iterable[pl.DataFrame] = model.predict_in_chunks(
        logs if log is None else log,
        as_of=as_of,
        every_event=every_event,
        within=within,
        cases=cases if log is None else None,
        charset=charset,
        cluster=cluster,
    )
    table = None
    if as_json or not every_event:
        table = pl.concat(chunks)
        chunks = [table]

    rows = write_chunks(chunks, output) if output else None
    if report:
        listed = None if every_event else table
        write_report(report, model, log, as_of=as_of, within=within, predictions=listed)
    note(*(log.notes if log else ()))
    if table is not None and as_json:
        print_json({"rule": model.outcome, "rows": with_iso_times(table).to_dicts()})
    elif table is not None and sys.stdout.isatty():
        print_list(model, table, within)
    elif not output:
        write_csv(chunks, sys.stdout.buffer)
    if output:
        note(f"Wrote {rows:,} rows to {output}.")
    if report:
        note(f"Wrote {report}.")
