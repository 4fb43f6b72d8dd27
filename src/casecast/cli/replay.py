"""`casecast replay`"""

from contextlib import closing
from typing import Annotated

from typer import Option

from casecast.cli import options
from casecast.cli.serve import Token
from casecast.cli.terminal import note, print_json, progress_bars, say
from casecast.errors import InputError
lazy from casecast.live.replay import Service
lazy from casecast.log.read import read_like


def replay(
    logs: options.Logs,
    to: Annotated[str, Option(metavar="URL", help="A `casecast serve --clock events`.")],
    speed: Annotated[
        float | None,
        Option(metavar="TIMES", help="86400 is a day a second. As fast as it can, if not given."),
    ] = None,
    cases: options.CaseTable = None,
    charset: options.Charset = None,
    token: Token = None,
    as_json: options.AsJson = False,
) -> None:
    """Stream a log's events into a running service, in the order of time."""
    if speed is not None and not speed > 0:
        raise InputError(f"--speed must be above 0, not {speed}. 86400 is a day a second.")
    with closing(Service(to, token)) as service:
        log = read_like(logs, service.read_options(), cases=cases, charset=charset)
        note(*log.notes)
        with progress_bars() as progress:
            service.replay(log, speed, lambda share: progress("Replaying", share))
        counts = service.counts()
    if as_json:
        print_json({"sent": len(log), "open": counts["open"], "alarms": counts["alarms"]})
    else:
        say(
            f"Sent {len(log):,} events. The service has {counts['open']:,} open cases, and has "
            f"raised {counts['alarms']:,} alarms."
        )
