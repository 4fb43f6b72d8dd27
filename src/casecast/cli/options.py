"""The arguments and options that several verbs share."""

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from casecast.errors import InputError
lazy from casecast.log.event_log import EventLog
lazy from casecast.log.read import read_log

Logs = Annotated[
    list[Path], Argument(metavar="LOG...", help="XES, CSV, xlsx, Parquet or JSON Lines.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `train` wrote.")]
Within = Annotated[
    str | None,
    Option(metavar="TIME", help="Add the chances of ending, and of the outcome, within 7d or 36h."),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
CaseTable = Annotated[
    Path | None, Option(metavar="TABLE", help="A table with a row for each case.")
]
Charset = Annotated[
    str | None, Option(metavar="NAME", help="The encoding of text files, such as cp1250.")
]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a report.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
]
Closed = Annotated[
    str | None,
    Option(
        metavar="RULE|all",
        help="When a case has ended: 'F(\"Paid\")' for good, or 'ends(\"Closed\")' until it "
        "reopens. Inferred if not given.",
    ),
]
OUTCOME = Option(
    metavar="RULE", help="What to predict, such as 'F(\"Reject\")' or 'duration > 14d'."
)


def _columns(purpose: str) -> Any:
    return Option(metavar="COLUMN", help=f"{purpose} May be repeated.")


def _amount(of_what: str) -> Any:
    return Option(metavar="AMOUNT", help=of_what)


@dataclass
class SourceOptions:
    case: Annotated[list[str] | None, _columns("The case id.")] = None
    activity: Annotated[list[str] | None, _columns("The activity.")] = None
    time: Annotated[list[str] | None, _columns("When the event ended.")] = None
    start_time: Annotated[list[str] | None, _columns("When the event began.")] = None
    time_format: Annotated[
        str | None, Option(metavar="FORMAT", help="Such as '%d/%m/%Y %H:%M'.")
    ] = None
    time_zone: Annotated[str | None, Option(metavar="ZONE", help="Such as Europe/Berlin.")] = None
    cases: CaseTable = None
    charset: Charset = None

    def read(self, logs: list[Path]) -> EventLog:
        return read_log(logs, **vars(self))


@dataclass
class LabelOptions:
    closed: Closed = None
    cost: Annotated[
        str | None, Option(metavar="COLUMN", help="An amount for each event, or a case's total.")
    ] = None
    working_hours: Annotated[
        str | None, Option(metavar="HOURS", help="For `working` deadlines: 'Mon-Fri 09:00-17:00'.")
    ] = None
    holidays: Annotated[
        list[str] | None, Option(metavar="PLACE|DATE", help="Such as NL, DE-BY or 2025-12-24.")
    ] = None
    pause: Annotated[
        str | None, Option(metavar="CONDITION", help="Events that stop the deadline's clock.")
    ] = None


@dataclass
class ColumnOptions:
    use: Annotated[list[str] | None, _columns("Learn from a column that is left out.")] = None
    ignore: Annotated[list[str] | None, _columns("Do not learn from a column.")] = None


@dataclass
class PipelineOptions:
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="history, last_state, window, index, aggregation.")
    ] = None
    bucketing: Annotated[
        str | None, Option(metavar="BY", help="Trees for each length, state or cluster; or none.")
    ] = None
    balance: Annotated[
        str | None, Option(metavar="HOW", help="weights, undersample, oversample or none.")
    ] = None
    search: Annotated[
        str | None, Option(metavar="HOW", help="Tune the outcome's trees: random, tpe or none.")
    ] = None


@dataclass
class AlarmOptions:
    capacity: Annotated[
        int | None, Option(metavar="N", help="How many new alarms the team can take a day.")
    ] = None
    outcome_cost: Annotated[float | None, _amount("Of a case that meets the rule.")] = None
    action_cost: Annotated[float | None, _amount("Of acting on an alarm.")] = None
    false_alarm_cost: Annotated[float | None, _amount("Further, of acting needlessly.")] = None
    effectiveness: Annotated[
        float | None, Option(metavar="SHARE", help="Of the outcome's cost that acting prevents.")
    ] = None
    smoothing: Annotated[
        float | None, Option(metavar="SHARE", help="The weight of a case's earlier scores.")
    ] = None


def given(*groups: object) -> dict[str, Any]:
    """The options that were given, as keyword arguments."""
    return {
        name: value for group in groups for name, value in vars(group).items() if value is not None
    }


def with_option_groups(verb: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options of their own."""
    own = inspect.signature(verb).parameters
    groups: dict[str, Any] = {
        name: it.annotation for name, it in own.items() if is_dataclass(it.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(verb)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        verb(**values)

    spread = [it for name, it in own.items() if name not in groups]
    spread += [it for group in fields.values() for it in group.values()]
    run.__signature__ = inspect.Signature([it.replace(kind=it.KEYWORD_ONLY) for it in spread])  # type: ignore[attr-defined]
    run.__annotations__ = {it.name: it.annotation for it in spread}
    return run


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Refuse, before any work, a file that cannot be written or that would replace another."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is given twice, and would be overwritten. Use another name.")
        if taken & set(path.resolve().parents):
            raise InputError(f"{path} would become part of the data set. Write it elsewhere.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give a file's name.")
        if not (folder := path.resolve().parent).is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"Cannot write {path}: its folder is missing or read-only.")
        taken.add(path.resolve())
