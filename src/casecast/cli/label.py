"""`casecast label`"""

from pathlib import Path
from typing import Annotated

from typer import Option
lazy import polars as pl

from casecast.cli import options
from casecast.cli.options import ColumnOptions, LabelOptions, SourceOptions, given
from casecast.cli.terminal import note, print_json, print_table
lazy from casecast.cohort.labelling import label_log
lazy from casecast.cohort.split import shortage
lazy from casecast.report.table_file import check_table_path, write_table

EXAMPLES = 3


@options.with_option_groups
def label(
    logs: options.Logs,
    source: SourceOptions,
    labelling: LabelOptions,
    columns: ColumnOptions,
    outcome: Annotated[str, options.OUTCOME],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Write each case's label.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Show how a rule divides the cases."""
    options.check_outputs([output], [*logs, source.cases])
    if output:
        check_table_path(output, "a table of labels", ("case", "outcome", "decided_at"))
    log = source.read(logs)
    prepared = label_log(log, outcome, **given(labelling))
    if given(columns):
        prepared.audit(**given(columns))  # They change no label, but a misspelt one is an error.
    labels = prepared.labels()
    if output:
        write_table(labels, output)

    note(*log.notes, prepared.closing.explanation)
    if problem := shortage(prepared.cohort, with_outcome=True):
        note(f"`train` would refuse this: {problem}")
    kinds = {
        name: labels.filter(pl.col("outcome").eq_missing(value))["case"]
        for name, value in (("true", True), ("false", False), ("unknown", None))
    }
    examples = {name: cases.head(EXAMPLES).to_list() for name, cases in kinds.items()}
    if as_json:
        counts = {name: len(cases) for name, cases in kinds.items()}
        print_json({"outcome": outcome, "cases": labels.height, **counts, "examples": examples})
        return
    rows = (
        (name, len(cases), f"{len(cases) / labels.height:.1%}", ", ".join(examples[name]))
        for name, cases in kinds.items()
    )
    print_table(outcome, ("outcome", "cases", "share", "examples"), rows)
