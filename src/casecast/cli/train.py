"""`casecast train`"""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from casecast.cli import options
from casecast.cli.options import AlarmOptions, ColumnOptions, ReadingOptions, StudyOptions, given
from casecast.cli.tables import print_assessment, print_columns
from casecast.cli.terminal import note, print_json, progress_bars

SECONDS_TO_FINISH = 0.5  # for saving, printing and leaving


@options.with_option_groups
def train(
    logs: options.Logs,
    reading: ReadingOptions,
    study: StudyOptions,
    columns: ColumnOptions,
    alarms: AlarmOptions,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file.")],
    outcome: Annotated[str | None, options.OUTCOME] = None,
    preset: Annotated[str, Option(metavar="fast|balanced|best|paper")] = "balanced",
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For the whole command.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed repeats a run.")] = 0,
    as_json: options.AsJson = False,
) -> None:
    """Learn from a log, and say how good the model is."""
    began = time.monotonic()
    options.check_outputs([output], [*logs, reading.cases])
    with progress_bars() as progress:
        progress("Reading", 0)
        from casecast.evaluation.alarms import Alarms
        from casecast.model.presets import find_preset
        from casecast.model.train import train as train_model

        find_preset(preset, time_limit)
        policy = Alarms(**given(alarms))
        log = reading.read(logs)
        if time_limit is not None:
            time_limit = max(time_limit - (time.monotonic() - began) - SECONDS_TO_FINISH, 0.01)
        model = train_model(
            log,
            outcome,
            preset=preset,
            time_limit=time_limit,
            seed=seed,
            alarms=policy,
            progress=progress,
            **given(study, columns),
        )
    model.save(output)

    note(*log.notes, *model.notes)
    if as_json:
        assessment = asdict(model.assessment) if model.assessment else {}
        about = {"model": str(output), "rule": model.outcome, "columns": model.columns}
        print_json(log.summary() | about | assessment | {"notes": [*log.notes, *model.notes]})
    else:
        if model.assessment:
            print_assessment(model.assessment)
        print_columns(model.columns)
    note(f"Saved {output}.")
