"""Which column is the case, the activity, the time and so on: from names, then from content."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from casecast.log.names import best_named, is_sure
from casecast.log.read_options import JOINED_ROLES, ReadOptions
from casecast.log.roles.activity import find_activity
from casecast.log.roles.case import case_keys, find_case, refuse_one_row_a_case
from casecast.log.roles.content import holds_transitions, not_found
from casecast.log.roles.times import find_times
from casecast.log.table import Table
from casecast.log.wording import listed


def find_roles(
    table: Table,
    given: ReadOptions,
    *,
    spoken_for: Collection[str] = (),
    single_events: bool = False,
) -> tuple[ReadOptions, list[str]]:
    """Fill the roles that `given` leaves empty, and say which were guesses.

    A column that is `spoken_for` gets a role only by a sure name.
    """
    roles, notes = given, []

    def free(role: str = "") -> list[str]:
        taken = roles.roles()
        return [
            name
            for name in table.columns
            if name not in taken and (name not in spoken_for or (role and is_sure(name, role)))
        ]

    if not roles.case:
        roles = replace(roles, case=find_case(table, free("case")))
    cases = case_keys(table, roles.case)
    if roles.case and not single_events:
        refuse_one_row_a_case(table, roles.case, cases)
    time, start = find_times(table, free(), cases, roles.time, roles.start_time)
    roles = replace(roles, time=time, start_time=start)
    if not roles.activity:
        roles = replace(roles, activity=find_activity(table, free("activity"), cases, time))
    options = {"case id": "--case", "activity": "--activity", "time": "--time"}
    found = zip(options.items(), (roles.case, roles.activity, roles.time), strict=True)
    if missing := dict(option for option, columns in found if not columns):
        raise not_found(table, missing)

    resource = best_named(free("resource"), "resource")
    roles = replace(roles, resource=roles.resource or next(iter(resource), None))
    roles = replace(roles, lifecycle=roles.lifecycle or _find_lifecycle(table, free("lifecycle")))
    roles = replace(roles, sequence=roles.sequence or _find_sequence(table, free()))
    for role in JOINED_ROLES:
        columns = getattr(roles, role)
        if columns != getattr(given, role) and not _is_plain(columns, role):
            what, option = role.replace("_", " "), role.replace("_", "-")
            notes.append(f"Took {listed(columns, ' and ')} as the {what}; --{option} changes it.")
    return roles, notes


def _is_plain(columns: Sequence[str], role: str) -> bool:
    """Whether the name says it all, so that a note would add nothing."""
    spoken = {"time": ("time", "end"), "start_time": ("start",)}.get(role, (role,))
    return len(columns) == 1 and any(is_sure(columns[0], it) for it in spoken)


def _find_lifecycle(table: Table, free: list[str]) -> str | None:
    by_content = (name for name in free if holds_transitions(table, name))
    return next(iter(best_named(free, "lifecycle")), None) or next(by_content, None)


def _find_sequence(table: Table, free: list[str]) -> str | None:
    for name in best_named(free, "sequence"):
        cells = table.columns[name]
        if cells.cast(pl.Float64, strict=False).null_count() == cells.null_count() < len(cells):
            return name
    return None
