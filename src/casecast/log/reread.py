"""A later export, read as the training log was."""

from contextlib import suppress
from dataclasses import replace

import polars as pl

from casecast.errors import InputError
from casecast.log.assemble import assemble, prepare
from casecast.log.columns.attributes import TYPES
from casecast.log.columns.event_times import zone_of_column
from casecast.log.event_log import ACTIVITY, CASE, START, TIME, UTC_OFFSET, EventLog
from casecast.log.names import is_known
from casecast.log.read_options import JOINED_ROLES, ReadOptions
from casecast.log.roles import find_roles
from casecast.log.roles.times import with_partner
from casecast.log.table import Table, match_names
from casecast.log.wording import listed

# A column stands in for one that is absent only by its name: a comment is no activity.
_KNOWN_AS = {"case": ["case"], "activity": ["activity"], "time": ["time", "end"]}


def read_as_trained(
    table: Table,
    trained: ReadOptions,
    *,
    own: ReadOptions | None = None,
    cases: Table | None = None,
    time_format: str | None = None,
    usual_days: range | None = None,
) -> EventLog:
    """`own` is how the table has been read already, if it has."""
    roles, notes = roles_in(table, trained, own)
    table = prepare(table, roles, cases)

    sources = match_names([*trained.roles(), *trained.attributes], table)
    for name, found in (trained.resource, roles.resource), (trained.lifecycle, roles.lifecycle):
        if name and found and name not in sources and found not in sources.values():
            sources[name] = found
    formats = {sources[name]: it for name, it in trained.formats.items() if name in sources}
    for ours, theirs in (trained.time, roles.time), (trained.start_time, roles.start_time):
        if ours and theirs and ours[0] in trained.formats:
            formats[theirs[0]] = trained.formats[ours[0]]
    zone = (own and own.time_zone) or trained.time_zone
    options = replace(
        roles,
        attributes={
            sources[name]: it for name, it in trained.attributes.items() if name in sources
        },
        formats=formats,
        time_zone=zone or zone_of_column(table.columns[roles.time[0]]),
        utc_offset=trained.utc_offset,
    )
    log = assemble(
        table, options, trained=True, time_format=time_format, notes=notes, usual_days=usual_days
    )

    columns = {name: log.events[name] for name in (CASE, ACTIVITY, TIME, START, UTC_OFFSET)}
    absent = []
    for name, kind in trained.attributes.items():
        if name in sources:
            columns[name] = log.events[sources[name]]
        elif not table.has_header:
            columns[name] = pl.Series(dtype=TYPES[kind]).clear(len(log))
            absent.append(name)
    events = pl.DataFrame(columns)
    result = replace(
        trained,
        attributes={name: kind for name, kind in trained.attributes.items() if name in columns},
        time_zone=log.read_options.time_zone,
        utc_offset=log.read_options.utc_offset,
    )
    unseen = (f"No event has {listed(absent)}: read as missing.",) if absent else ()
    written = log.written and replace(log.written, events=events, like=trained)
    return EventLog(events, result, log.notes + unseen, written, log.ties)


def roles_in(
    table: Table, trained: ReadOptions, own: ReadOptions | None = None
) -> tuple[ReadOptions, list[str]]:
    """The training log's roles in the table's own names. What it lacks is recognised afresh."""
    names = match_names([*trained.roles(), *trained.attributes], table)
    own_names = match_names(own.roles(), table) if own else {}
    joined = {}
    for role in JOINED_ROLES:
        joined[role] = _all_of(getattr(trained, role), names)
        if own and not joined[role] and getattr(trained, role):
            joined[role] = _all_of(getattr(own, role), own_names)
    unknown = [name for name in table.columns if name not in names.values()]
    for role in "time", "start_time":
        if unknown and len(joined[role]) == 1:
            joined[role] = with_partner(table, joined[role][0], unknown)
    roles = ReadOptions(
        joined["case"],
        joined["activity"],
        joined["time"],
        joined["start_time"],
        lifecycle=names.get(trained.lifecycle or ""),
        resource=names.get(trained.resource or ""),
        sequence=names.get(trained.sequence or ""),
    )
    notes: list[str] = []
    if not names.keys() >= trained.roles().keys():
        # A failure here would advise an option, and scoring has none: the check below speaks.
        with suppress(InputError):
            roles, _ = find_roles(table, roles, spoken_for=set(names.values()), single_events=True)
        for role, known in _KNOWN_AS.items():
            found = getattr(roles, role)
            if found != joined[role] and not is_known(found[0], known):
                roles = replace(roles, **{role: joined[role]})  # type: ignore[arg-type]
    if not trained.start_time:
        roles = replace(roles, start_time=())
    for role in JOINED_ROLES:
        ours, theirs = getattr(trained, role), getattr(roles, role)
        if _all_of(ours, names) == theirs and (theirs or not ours):
            continue
        lacking = f"{table.name} lacks {listed(name for name in ours if name not in names)}"
        what = role.replace("_", " ")
        if theirs and _all_of(ours, names):
            notes.append(f"Took {listed(theirs, ' and ')} as the {what}.")
        elif role == "start_time" and not theirs and not table.has_header:
            notes.append(f"{lacking}: each event starts when it ends.")
        elif not theirs or (len(theirs) < len(ours) and role in ("case", "activity")):
            raise InputError(f"{lacking}, which gave the {what} in training. Add it to the export.")
        else:
            notes.append(f"{lacking}: took {listed(theirs, ' and ')} as the {what}.")
    return roles, notes


def _all_of(columns: tuple[str, ...], names: dict[str, str]) -> tuple[str, ...]:
    return tuple(names[name] for name in columns) if names.keys() >= set(columns) else ()
