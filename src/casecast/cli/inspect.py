"""`casecast inspect`"""

from typing import Annotated

from casecast.cli import options
from casecast.cli.options import ColumnOptions, LabelOptions, SourceOptions, given
from casecast.cli.tables import print_columns
from casecast.cli.terminal import print_json, say
lazy from casecast.cohort.labelling import describe_columns, label_log


@options.with_option_groups
def inspect(
    logs: options.Logs,
    source: SourceOptions,
    labelling: LabelOptions,
    columns: ColumnOptions,
    outcome: Annotated[str | None, options.OUTCOME] = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what was read, guessed and left out."""
    log = source.read(logs)
    prepared = label_log(log, outcome, despite_doubt=True, **given(labelling))
    findings = prepared.audit(**given(columns))
    described = describe_columns(log.read_options, findings)
    summary = log.summary()
    open_cases = int((~prepared.cohort.closed).sum())
    used = [name for name, finding in findings.items() if finding.used]
    closing = prepared.closing.with_dormancy(log, used).explanation
    if as_json:
        print_json(summary | {"open_cases": open_cases, "closing": closing, "columns": described})
        return
    say(
        "{cases:,} cases and {events:,} events, from {first_time} to {last_time}.".format(**summary)
    )
    for text in (*log.notes, closing, f"{open_cases:,} cases count as open."):
        say(text)
    print_columns(described)
