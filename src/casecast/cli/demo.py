"""`casecast demo`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from casecast.cli.options import check_outputs
from casecast.cli.predict import LIST_COLUMNS
from casecast.cli.tables import print_assessment, print_drivers, print_list
from casecast.cli.terminal import note, progress_bars, say
from casecast.errors import InputError
from casecast.files import check_model_path, check_report_path
lazy from casecast.log.read import read_log
lazy from casecast.log.simulate import DEMO_OUTCOME, simulate
lazy from casecast.model.train import train
lazy from casecast.report.page import write_report
lazy from casecast.report.table_file import check_table_path, write_table

FILES = ("claims.csv", "claims.casecast", "open-claims.csv", "report.html")


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="For the files.")] = Path(
        "casecast-demo"
    ),
) -> None:
    """Simulate insurance claims, train a model, rank the open claims and write the report."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    files = [folder / name for name in FILES]
    check_outputs(files, [])
    log_file, model_file, list_file, report = files
    events = simulate()
    check_table_path(log_file, "the demo's log", events.columns)
    check_model_path(model_file)
    check_table_path(list_file, "a list", LIST_COLUMNS)
    check_report_path(report)
    write_table(events, log_file)
    with progress_bars() as progress:
        log = read_log(log_file)
        model = train(log, DEMO_OUTCOME, cost="cost", progress=progress)
    model.save(model_file)
    table = model.predict(log)
    write_table(table, list_file)
    write_report(report, model, log, predictions=table)

    say(f"Which claims will be rejected? The rule is {DEMO_OUTCOME}.")
    if model.assessment:
        print_assessment(model, model.assessment)
    print_drivers(model)
    print_list(model, table)
    note(f"\nWrote {log_file}, {model_file} and {list_file}.", f"Open {report} in a browser.")
