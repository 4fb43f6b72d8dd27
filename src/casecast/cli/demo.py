"""`casecast demo`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from casecast.cli.tables import print_assessment, print_list
from casecast.cli.terminal import note, progress_bars, say
from casecast.errors import InputError


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="For the files.")] = Path(
        "casecast-demo"
    ),
) -> None:
    """Simulate insurance claims, train a model and rank the open claims."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    log_file, model_file, list_file = (
        folder / name for name in ("claims.csv", "claims.casecast", "open-claims.csv")
    )
    with progress_bars() as progress:
        progress("Simulating", 0)
        from casecast.log.simulate import DEMO_OUTCOME, simulate
        from casecast.model.train import train
        from casecast.report.table_file import write_table

        write_table(simulate(), log_file)
        model = train(log_file, DEMO_OUTCOME, cost="cost", progress=progress)
    model.save(model_file)
    table = model.predict(log_file)
    write_table(table, list_file)

    say(f"Which claims will be rejected? The rule is {DEMO_OUTCOME}.")
    if model.assessment:
        print_assessment(model.assessment)
    print_list(table)
    note(f"\nWrote {log_file}, {model_file} and {list_file}.")
