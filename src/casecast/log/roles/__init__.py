"""Which column is the case, the activity, the time and so on: from names, then from content."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from casecast.errors import InputError
from casecast.log import names
from casecast.log.names import best_named, key_of, rank_of
from casecast.log.reading import Reading
from casecast.log.roles.content import (
    changes,
    counts_up,
    mostly,
    not_found,
    only,
    same_groups,
    sample,
    spread,
)
from casecast.log.roles.times import find_times
from casecast.log.table import Table
from casecast.log.values.time_guess import is_time
from casecast.log.wording import counted, listed

_DECIMAL = re.compile(r"-?\d*[.,]\d+")
_NUMBER = re.compile(r"-?[\d.,]+")
_WORDS = re.compile(r"\D+")
_SURE = 2  # the last rank of names that need no support from the content


def find_roles(
    table: Table, given: Reading, *, spoken_for: Collection[str] = (), single_events: bool = False
) -> tuple[Reading, list[str]]:
    """Fill the roles that `given` leaves empty, and say which were guesses.

    A column that is `spoken_for` gets a role only by a sure name.
    """
    roles, notes = given, []

    def free(role: str = "") -> list[str]:
        taken = roles.roles()
        return [
            name
            for name in table.columns
            if name not in taken and (name not in spoken_for or _is_sure(name, role))
        ]

    if not roles.case:
        roles = replace(roles, case=_find_case(table, free("case")))
    cases = _case_keys(table, roles.case)
    if roles.case and not single_events:
        _refuse_one_row_a_case(table, roles.case, cases)
    time, start = find_times(table, free(), cases, roles.time, roles.start_time)
    roles = replace(roles, time=time, start_time=start)
    if not roles.activity:
        roles = replace(roles, activity=_find_activity(table, free("activity"), cases))
    options = {"case id": "--case", "activity": "--activity", "time": "--time"}
    found = zip(options.items(), (roles.case, roles.activity, roles.time), strict=True)
    if missing := dict(option for option, columns in found if not columns):
        raise not_found(table, missing)

    resource = best_named(free("resource"), "resource")
    roles = replace(roles, resource=roles.resource or next(iter(resource), None))
    roles = replace(roles, lifecycle=roles.lifecycle or _find_lifecycle(table, free("lifecycle")))
    roles = replace(roles, sequence=roles.sequence or _find_sequence(table, free()))
    for role in "case", "activity", "time", "start_time":
        columns = getattr(roles, role)
        if columns != getattr(given, role) and not _is_plain(columns, role):
            what, option = role.replace("_", " "), role.replace("_", "-")
            notes.append(f"Took {listed(columns, ' and ')} as the {what}; --{option} changes it.")
    return roles, notes


def _is_sure(name: str, role: str) -> bool:
    return bool(role) and rank_of(name, role) in range(_SURE + 1)


def _is_plain(columns: Sequence[str], role: str) -> bool:
    """Whether the name says it all, so that a note would add nothing."""
    spoken = {"time": ("time", "end"), "start_time": ("start",)}.get(role, (role,))
    return len(columns) == 1 and any(_is_sure(columns[0], it) for it in spoken)


def _case_keys(table: Table, case: Sequence[str]) -> pl.Series:
    if len(case) == 1:
        return table.columns[case[0]]
    parts = {str(position): table.columns[name] for position, name in enumerate(case)}
    return pl.DataFrame(parts).hash_rows() if case else pl.zeros(len(table), eager=True)


def _refuse_one_row_a_case(table: Table, case: Sequence[str], cases: pl.Series) -> None:
    all_differ = all(part.n_unique() == len(part) for part in (cases.head(10_000), cases))
    if len(table) > 1 and all_differ and not cases.has_nulls():
        raise InputError(
            f"{table.name} has one row for each case ({counted(len(table), 'value')} of "
            f"{listed(case)}), but a log has a row for each event. Export the history of the "
            "cases, and give this table with --cases; or name another column with --case."
        )


def _find_case(table: Table, free: list[str]) -> tuple[str, ...]:
    # A "Vorgang" is a case or a step of one.
    steps = [it for it in best_named(free, "activity") if mostly(sample(table, it), _WORDS)]
    free = [name for name in free if name not in steps or rank_of(name, "case") is None]
    choices = best_named(free, "case")
    if not choices:  # ServiceNow's "number" is INC0000045; any other is more likely a quantity
        numbers = [name for name in free if key_of(name) == "number"]
        choices = [name for name in numbers if not mostly(sample(table, name), _NUMBER)]
    if not choices:
        fitting = [name for name in free if _could_name(table, name, "case")]
        fitting = [name for name in fitting if not names.NOT_A_CASE.search(key_of(name))]
        activities = [name for name in best_named(free, "activity") if _is_sure(name, "activity")]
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


def _find_activity(table: Table, free: list[str], cases: pl.Series) -> tuple[str, ...]:
    choices = best_named(free, "activity")
    if choices and rank_of(choices[0], "activity") not in (0, 1):
        free = [name for name in free if not _is_event_id(table, name)]
        choices = best_named(free, "activity")
    if not choices or not _is_sure(choices[0], "activity"):
        fitting = [
            name
            for name in free
            if _could_name(table, name, "activity")
            and changes(cases, table.columns[name]) != 0
            and not _holds_transitions(table, name)
            and key_of(name) != "duration"
        ]
        most = max(50, len(table) / 4)
        few = [name for name in fitting if 1 < table.columns[name].n_unique() <= most]
        worded = [name for name in few if not mostly(sample(table, name), _NUMBER)]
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


def _could_name(table: Table, name: str, role: str) -> bool:
    cells, texts = table.columns[name], sample(table, name)
    others = {"case", "activity", "time", "end", "start", "resource", "lifecycle", "sequence"}
    return not (
        cells.null_count() > 0.1 * len(cells) + 1
        or not texts
        or (rank_of(name, role) is None and any(rank_of(name, it) is not None for it in others))
        or names.PERSON_WORDS.search(key_of(name))
        or mostly(texts, _DECIMAL)
        or is_time(texts[0])
        or re.fullmatch(r"\d\d?:\d\d.*", texts[0])
    )


def _holds_transitions(table: Table, name: str) -> bool:
    cells = table.columns[name]
    if cells.dtype != pl.String or (cells[0] or "start").lower() not in names.TRANSITIONS:
        return False
    values = set(cells.drop_nulls().unique().head(50).str.to_lowercase())
    return {"start", "complete"} <= values <= names.TRANSITIONS


def _find_lifecycle(table: Table, free: list[str]) -> str | None:
    by_content = (name for name in free if _holds_transitions(table, name))
    return next(iter(best_named(free, "lifecycle")), None) or next(by_content, None)


def _find_sequence(table: Table, free: list[str]) -> str | None:
    for name in best_named(free, "sequence"):
        cells = table.columns[name]
        if cells.cast(pl.Float64, strict=False).null_count() == cells.null_count() < len(cells):
            return name
    return None
