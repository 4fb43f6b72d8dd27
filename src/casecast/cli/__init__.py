"""The command: a thin call into the library for each verb.

The library is imported lazily, so that `--help` is quick.
"""

import logging
import sys

import typer

from casecast.cli import benchmark, demo, evaluate, inspect, label, predict, replay, serve, train
from casecast.cli.terminal import note
from casecast.errors import InputError

app = typer.Typer(
    help="Learn from an event log how each running case will end, when, at what cost, and why.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for verb in (
    demo.demo,
    inspect.inspect,
    label.label,
    train.train,
    predict.predict,
    evaluate.evaluate,
    serve.serve,
    replay.replay,
    benchmark.benchmark,
):
    app.command()(verb)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main() -> None:
    logger = logging.getLogger("casecast")
    logger.handlers, logger.propagate = [_Notes()], False
    logger.setLevel(logging.INFO)
    logging.getLogger("distributed.client").disabled = True  # We say what went wrong ourselves.
    try:
        app(prog_name="casecast")
    except (InputError, OSError) as error:  # or a full disk, behind `> list.csv`
        note(f"Error: {error}")
        sys.exit(2)
