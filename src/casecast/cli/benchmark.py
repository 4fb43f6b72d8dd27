"""`casecast benchmark`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from casecast.cli import options
from casecast.cli.options import PipelineOptions, given
from casecast.cli.terminal import note, print_json, print_table
from casecast.errors import InputError
lazy from casecast.benchmark import Task, run_study
lazy from casecast.study.comparison import Comparison
lazy from casecast.study.downloads import PUBLISHER
lazy from casecast.study.study import usual_methods


@options.with_option_groups
def benchmark(
    pipeline: PipelineOptions,
    data: Annotated[Path, Option(metavar="DIR", help="The folder that holds the logs.")],
    output: Annotated[
        Path, Option("-o", "--output", metavar="DIR", help="For the results. Runs in it are kept.")
    ],
    tasks: Annotated[
        list[str] | None, Argument(metavar="[TASK...]", help="Such as 'bpic2015_*'. Else all.")
    ] = None,
    protocol: Annotated[
        str, Option(metavar="NAME", help="honest, published, paper or paper-by-case.")
    ] = "honest",
    preset: Annotated[str | None, Option(metavar="fast|balanced|best|paper")] = None,
    repeats: Annotated[int | None, Option(metavar="N", help="5 for the paper's, else 1.")] = None,
    log: Annotated[Path | None, Option(metavar="FILE", help="Your own log, as a task.")] = None,
    outcome: Annotated[str | None, options.OUTCOME] = None,
    closed: options.Closed = None,
    offline: Annotated[bool, Option("--offline", help="Do not fetch missing logs.")] = False,
    cluster: options.Cluster = None,
    as_json: options.AsJson = False,
) -> None:
    """Compare methods on public logs, and write tidy results and a report."""
    if (log or outcome or closed) and not (log and outcome):
        raise InputError("A task of your own needs both --log and --outcome.")
    own = [Task(log.name, str(log.resolve()), outcome, closed=closed)] if log and outcome else []
    study = run_study(
        [*(tasks or ()), *own],
        usual_methods(protocol, preset, **given(pipeline)),
        data=data,
        output=output,
        protocol=protocol,
        repeats=repeats,
        publisher=None if offline else PUBLISHER,
        cluster=cluster,
    )
    note(*(f"Not run: {task}. {why}" for task, why in study.not_run.items()))
    if study.all_failed or study.comparison is None:
        raise InputError("No task could be run.")
    if as_json:
        print_json({"results": study.figures.to_dicts(), "not_run": study.not_run})
    else:
        _print_comparison(study.comparison)
    note(f"Saved {output / 'results.csv'} and {output / 'report.html'}.")


def _print_comparison(it: Comparison) -> None:
    rows: list[list[object]] = [
        [task, *(it.value(task, method, it.figure) for method in it.methods)] for task in it.tasks
    ]
    shared = it.tasks_of(*it.methods)
    means = (it.mean(method, it.figure, shared) for method in it.methods)
    rows.append([f"mean of the {len(shared)} that all have", *means])
    print_table(f"{it.protocol}: {it.figure}", ("task", *it.methods), rows)
