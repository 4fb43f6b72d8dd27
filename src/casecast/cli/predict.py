"""`casecast predict`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from casecast.cli import options
from casecast.cli.tables import print_list
from casecast.cli.terminal import note, print_json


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
    cases: options.CaseTable = None,
    report: options.Report = None,
    as_json: options.AsJson = False,
) -> None:
    """Rank the open cases. Into a pipe, the list is CSV."""
    from casecast.model.model import load
    from casecast.report.page import check_report_name, write_report
    from casecast.report.table_file import check_suffix, for_csv, with_iso_times, write_table

    options.check_outputs([output, report], [model_file, *logs, cases])
    if output:
        check_suffix(output)
    if report:
        check_report_name(report)
    model = load(model_file)
    log = model.read(logs, cases=cases)
    table = model.predict(log, as_of=as_of, every_event=every_event)

    if output:
        write_table(table, output)
    if report:
        write_report(report, model, log, as_of=as_of, predictions=None if every_event else table)
    note(*log.notes)
    if as_json:
        print_json({"rule": model.outcome, "rows": with_iso_times(table).to_dicts()})
    elif sys.stdout.isatty() and not every_event:
        print_list(model, table)
    elif not output:
        sys.stdout.buffer.write(for_csv(table).write_csv().encode())
    if output:
        note(f"Wrote {table.height:,} rows to {output}.")
    if report:
        note(f"Wrote {report}.")
