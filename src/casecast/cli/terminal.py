"""Results go to standard output, notes and progress to standard error. A log's text stays text."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

lazy from rich import box
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn
lazy from rich.table import Table
lazy from rich.text import Text

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # which a terminal would obey
WIDTH_OF_A_FILE = 160


def say(text: str = "") -> None:
    print(_printable(text))


def note(*notes: str) -> None:
    for text in notes:
        print(CONTROL.sub("\ufffd", text), file=sys.stderr)


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], figures: bool = False
) -> None:
    """Numbers are aligned to the right, and with `figures` all columns but the first."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for at, name in enumerate(header):
        numeric = (figures and at > 0) or any(type(row[at]) in (int, float) for row in rows)
        table.add_column(
            Text(_printable(name)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(_printable(_cell(value))) for value in row))
    say(f"\n{title}")
    Console(width=None if sys.stdout.isatty() else WIDTH_OF_A_FILE).print(table)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """A bar for each stage, on a terminal. Yields a function of a stage and its further share."""
    columns = (SpinnerColumn("line"), "{task.description}", BarColumn(), TimeElapsedColumn())
    hidden = not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=hidden) as bars:
        tasks: dict[str, Any] = {}

        def advance(stage: str, share: float) -> None:
            if stage not in tasks:
                for earlier in tasks.values():
                    bars.update(earlier, completed=1)
                tasks[stage] = bars.add_task(stage, total=1)
            bars.advance(tasks[stage], share)

        yield advance


def _printable(text: str) -> str:
    """Without control characters, and with escapes for those that the code page lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    return CONTROL.sub("\ufffd", text).encode(encoding, "backslashreplace").decode(encoding)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else str(value)
