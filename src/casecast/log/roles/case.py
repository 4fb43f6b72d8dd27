"""Which column is the case id."""

import re
from collections.abc import Sequence

import polars as pl

from casecast.errors import InputError
from casecast.log import names
from casecast.log.names import best_named, is_sure, key_of, rank_of
from casecast.log.roles.content import (
    NUMBER,
    changes,
    could_name,
    mostly,
    only,
    same_groups,
    sample,
    spread,
)
from casecast.log.table import Table
from casecast.log.wording import counted, listed

_WORDS = re.compile(r"\D+")


def find_case(table: Table, free: list[str]) -> tuple[str, ...]:
    # A "Vorgang" is a case or a step of one.
    steps = [it for it in best_named(free, "activity") if mostly(sample(table, it), _WORDS)]
    free = [name for name in free if name not in steps or rank_of(name, "case") is None]
    choices = best_named(free, "case")
    if not choices:  # ServiceNow's "number" is INC0000045; any other is more likely a quantity
        numbers = [name for name in free if key_of(name) == "number"]
        choices = [name for name in numbers if not mostly(sample(table, name), NUMBER)]
    if not choices:
        fitting = [name for name in free if could_name(table, name, "case")]
        fitting = [name for name in fitting if not names.NOT_A_CASE.search(key_of(name))]
        activities = [name for name in best_named(free, "activity") if is_sure(name, "activity")]
        namesakes = {key_of(name) + "id": name for name in free}
        fitting = [
            name
            for name in fitting
            if not _is_instance(table, name, next(iter(activities), namesakes.get(key_of(name))))
        ]
        counts = {name: table.columns[name].n_unique() for name in fitting}
        ids = [name for name in fitting if names.IDENTIFIER.search(key_of(name))]
        repeated = {name: count for name, count in counts.items() if 1 < count <= 0.8 * len(table)}
        # A log has more cases than activities, people or categories.
        many = [name for name in repeated if 2 * repeated[name] > max(repeated.values())]
        unique = [it for it in ids if counts[it] == len(table) and key_of(it) not in namesakes]
        choices = [name for name in ids if name in repeated] or unique[:1] or many
        if len(choices) == 1 and choices[0] not in many and choices[0] in repeated:
            choices += many
        if len(choices) == 1 and choices[0] in repeated:
            # A product or a whole amount can have many values too, but its rows lie far apart.
            least, far = counts[choices[0]] / (1 if ids else 10), spread(table.columns[choices[0]])
            rivals = (name for name in repeated if repeated[name] > least)
            choices += [name for name in rivals if 4 * spread(table.columns[name]) < far]
    # A key and an id of the same cases, as Jira has, are one choice.
    first, *others = [table.columns[name] for name in choices] or [pl.Series()]
    if all(same_groups(first, other) for other in others):
        choices = choices[:1]
    case = only(table, choices, "the case id", "--case")
    return (case,) if case else ()


def _is_instance(table: Table, name: str, activity: str | None) -> bool:
    """An activity instance's id joins a start to its completion: it has just one activity."""
    if activity is None:
        return False
    ids, activities = table.columns[name], table.columns[activity]
    return changes(ids, activities) == 0 and 1 < activities.n_unique() < ids.n_unique()


def case_keys(table: Table, case: Sequence[str]) -> pl.Series:
    if len(case) == 1:
        return table.columns[case[0]]
    parts = {str(position): table.columns[name] for position, name in enumerate(case)}
    return pl.DataFrame(parts).hash_rows() if case else pl.zeros(len(table), eager=True)


def refuse_one_row_a_case(table: Table, case: Sequence[str], cases: pl.Series) -> None:
    all_differ = all(part.n_unique() == len(part) for part in (cases.head(10_000), cases))
    if len(table) > 1 and all_differ and not cases.has_nulls():
        raise InputError(
            f"{table.name} has one row for each case ({counted(len(table), 'value')} of "
            f"{listed(case)}), but a log has a row for each event. Export the history of the "
            "cases, and give this table with --cases; or name another column with --case."
        )
