"""Which column is the activity."""

import polars as pl

from casecast.log import names
from casecast.log.names import best_named, is_sure, key_of, rank_of
from casecast.log.roles.content import (
    NUMBER,
    changes,
    could_name,
    counts_up,
    holds_transitions,
    mostly,
    only,
    sample,
)
from casecast.log.table import Table


def find_activity(table: Table, free: list[str], cases: pl.Series) -> tuple[str, ...]:
    choices = best_named(free, "activity")
    if choices and rank_of(choices[0], "activity") not in (0, 1):
        free = [name for name in free if not _is_event_id(table, name)]
        choices = best_named(free, "activity")
    if not choices or not is_sure(choices[0], "activity"):
        fitting = [
            name
            for name in free
            if could_name(table, name, "activity")
            and changes(cases, table.columns[name]) != 0
            and not holds_transitions(table, name)
            and key_of(name) != "duration"
        ]
        most = max(50, len(table) / 4)
        few = [name for name in fitting if 1 < table.columns[name].n_unique() <= most]
        worded = [name for name in few if not mostly(sample(table, name), NUMBER)]
        choices = (
            best_named(fitting, "activity")
            or [name for name in few if names.ACTIVITY_WORDS.search(key_of(name))]
            or worded
            or choices
        )
        if len(choices) == 1 and counts_up(cases, table.columns[choices[0]]):
            choices = choices + worded
    activity = only(table, choices, "the activity", "--activity")
    return (activity,) if activity else ()


def _is_event_id(table: Table, name: str) -> bool:
    cells = table.columns[name].head(10_000)
    return len(cells) > 50 and cells.n_unique() == len(cells)
