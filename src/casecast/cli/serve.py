"""`casecast serve`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from casecast.cli import options
from casecast.cli.terminal import note
from casecast.errors import InputError
lazy from casecast.live.monitor import Monitor
lazy from casecast.live.store import StorageError
lazy from casecast.live.web.server import listen, run, url_of
lazy from casecast.model.model import load

Token = Annotated[
    str | None,
    Option(
        envvar="CASECAST_TOKEN",
        metavar="TEXT",
        help="The service's secret. Other users can see an option, so prefer the variable.",
    ),
]


def serve(
    model_file: options.ModelFile,
    state: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keeps events and alarms. MODEL with .state, if not given."),
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    clock: Annotated[
        Literal["wall", "events"],
        Option(help="With `events`, now is the latest event's time."),
    ] = "wall",
    time_zone: Annotated[
        str | None,
        Option(metavar="ZONE", help="Where the training log's times were, if they had no zone."),
    ] = None,
    start_from: Annotated[
        list[Path] | None,
        Option(metavar="LOG", help="An export with the cases that are open now. May be repeated."),
    ] = None,
    within: options.Within = None,
    cases: options.CaseTable = None,
    charset: options.Charset = None,
    token: Token = None,
) -> None:
    """Score events as they happen, over HTTP, and show the open cases on a dashboard."""
    if cases and not start_from:
        raise InputError("--cases goes with an export. Give that with --start-from.")
    token = (token or "").strip() or None
    with listen(host, port, token) as listener:
        model = load(model_file)
        export = model.read(start_from, cases=cases, charset=charset) if start_from else None
        state = state or model_file.with_suffix(".state")
        try:
            with Monitor(model, state, clock, time_zone=time_zone, within=within) as monitor:
                if export is not None:
                    note(*export.notes, f"The export has {monitor.load(export):,} new events.")
                note(f"The state in {state} has {monitor.counts['open']:,} open cases.")
                note(f"The dashboard is at {url_of(listener)}")
                run(monitor, listener, token)
        except StorageError as error:
            raise InputError(f"{error} Make room in {state}, or give another --state.") from error
