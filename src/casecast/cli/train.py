"""`casecast train`"""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from casecast.cli import options
from casecast.cli.options import (
    AlarmOptions,
    ColumnOptions,
    LabelOptions,
    PipelineOptions,
    SourceOptions,
    given,
)
from casecast.cli.tables import (
    print_assessment,
    print_columns,
    print_drivers,
    print_verdict,
    quality_as_json,
)
from casecast.cli.terminal import note, print_json, progress_bars
from casecast.files import check_model_path, check_report_path
lazy from casecast.cohort.labelling import label_log
lazy from casecast.evaluation.alarms import Alarms
lazy from casecast.log.event_log import EventLog
lazy from casecast.model.presets import find_preset
lazy from casecast.model.train import train as train_model
lazy from casecast.report.page import write_report

SECONDS_TO_FINISH = 1.0  # for starting, saving, printing and leaving
# What a time limit keeps back for the report, which scores and explains each open case.
REPORT_SECONDS, REPORT_CASES_A_SECOND, REPORT_EVENTS_A_SECOND = 1.0, 4000, 60_000


@options.with_option_groups
def train(
    logs: options.Logs,
    source: SourceOptions,
    labelling: LabelOptions,
    columns: ColumnOptions,
    alarms: AlarmOptions,
    pipeline: PipelineOptions,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file.")],
    outcome: Annotated[str | None, options.OUTCOME] = None,
    preset: Annotated[str, Option(metavar="fast|balanced|best|paper")] = "balanced",
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For the whole command.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed repeats a run.")] = 0,
    report: options.Report = None,
    cluster: options.Cluster = None,
    as_json: options.AsJson = False,
) -> None:
    """Learn from a log, and say how good the model is."""
    began = time.monotonic()
    options.check_outputs([output, report], [*logs, source.cases])
    check_model_path(output)
    check_report_path(report)
    with progress_bars() as progress:
        progress("Reading", 0)
        find_preset(preset, time_limit, **given(pipeline))
        policy = Alarms(**given(alarms))
        log = source.read(logs).without_cells()
        if time_limit is not None:
            kept = SECONDS_TO_FINISH + (_seconds_for_report(log, labelling) if report else 0)
            time_limit = max(time_limit - (time.monotonic() - began) - kept, 0.01)
        model = train_model(
            log,
            outcome,
            preset=preset,
            time_limit=time_limit,
            seed=seed,
            alarms=policy,
            cluster=cluster,
            progress=progress,
            **given(labelling, columns, pipeline),
        )
        model.save(output)
        if report:
            progress("Writing the report", 0)
            write_report(report, model, log)

    note(*log.notes, *model.notes)
    if as_json:
        assessment = quality_as_json(model, model.assessment)
        about = {"model": str(output), "rule": model.outcome, "columns": model.columns}
        print_json(log.summary() | about | assessment | {"notes": [*log.notes, *model.notes]})
    else:
        if model.assessment:
            print_assessment(model, model.assessment)
        print_drivers(model)
        print_columns(model.columns)
        print_verdict(model.assessment)
    note(f"Saved {output} and {report}." if report else f"Saved {output}.")


def _seconds_for_report(log: EventLog, labelling: LabelOptions) -> float:
    closing = label_log(log, None, closed=labelling.closed, cost=labelling.cost).closing
    lengths = log.lengths[~closing.closed(log, int(log.times.max()))]
    scoring = len(lengths) / REPORT_CASES_A_SECOND + lengths.sum() / REPORT_EVENTS_A_SECOND
    return REPORT_SECONDS + float(scoring)
