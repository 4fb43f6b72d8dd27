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
    """The case id's column among the `free` ones, or none. Several candidates are an error."""
    # A "Vorgang" is a case or a step of one.
    steps = [it for it in best_named(free, "activity") if mostly(sample(table, it), _WORDS)]
    free = [name for name in free if name not in steps or rank_of(name, "case") is None]
    choices = best_named(free, "case")
    if not choices:  # ServiceNow's "number" is INC0000045; any other is more likely a quantity
        numbers = [name for name in free if key_of(name) == "number"]
        choices = [name for name in numbers if not mostly(sample(table, name), NUMBER)]
    choices = choices or _by_content(table, free)
    # A key and an id of the same cases, as Jira has, are one choice.
    first, *others = [table.columns[name] for name in choices] or [pl.Series()]
    if all(same_groups(first, other) for other in others):
        choices = choices[:1]
    case = only(table, choices, "the case id", "--case")
    return (case,) if case else ()


def _by_content(table: Table, free: list[str]) -> list[str]:
    """The columns that could be the case id where no name says so. One alone is a safe guess."""
    activity = next((it for it in best_named(free, "activity") if is_sure(it, "activity")), None)
    namesakes = {key_of(name) + "id": name for name in free}
    counts = {
        name: table.columns[name].n_unique()
        for name in free
        if could_name(table, name, "case")
        and not names.NOT_A_CASE.search(key_of(name))
        and not _is_instance(table, name, activity or namesakes.get(key_of(name)))
    }
    repeated = {name: count for name, count in counts.items() if 1 < count <= 0.8 * len(table)}
    # A log has more cases than activities, people or categories.
    many = [name for name in repeated if 2 * repeated[name] > max(repeated.values())]
    ids = [name for name in counts if names.IDENTIFIER.search(key_of(name))]
    unique = [it for it in ids if counts[it] == len(table) and key_of(it) not in namesakes]
    choices = [name for name in ids if name in repeated] or unique[:1] or many
    if len(choices) > 1:
        most = max(choices, key=counts.__getitem__)
        choices = [it for it in choices if it == most or not _is_shared(table, it, most)]
    if len(choices) != 1 or (choice := choices[0]) not in repeated:
        return choices
    if choice not in many:
        return choices + many
    # A product or a whole amount can have many values too, but its rows lie far apart.
    least, far = counts[choice] / (1 if ids else 10), spread(table.columns[choice])
    choices += [it for it in repeated if counts[it] > least and 4 * spread(table.columns[it]) < far]
    # With no id, the case may be a person: a learner, a visitor.
    is_scattered = not ids and 4 * far > counts[choice]
    least = counts[choice] * (0.25 if is_scattered else 2)
    people = (name for name in free if names.PERSON_WORDS.search(key_of(name)))
    return choices + [name for name in people if table.columns[name].n_unique() > least]


def _is_shared(table: Table, name: str, case: str) -> bool:
    """Whether a column has a few values that take turns within the cases, as clerks do."""
    cells, cases = table.columns[name], table.columns[case]
    count = cases.n_unique()
    return (
        4 * cells.n_unique() < count
        and 2 * (changes(cases, cells) or 0) > count
        and (spread(cases) < spread(cells))
    )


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
