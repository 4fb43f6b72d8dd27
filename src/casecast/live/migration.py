"""From a state of format 1 to format 2. No other code knows of format 1."""

import json
import re
import sqlite3

from casecast.live.schema import create_tables, require_fields
from casecast.log.values.texts import case_id_of, join_names, split_name
from casecast.model.model import Model

_TABLES = {
    "events": "id name event_id record",
    "open_cases": "name",
    "closes": "name",
    "alarms": "id name time cause probability",
    "settings": "key value",
}
_NO_ID = "no id ({})"
_MADE_UP_ID = re.compile(r"[0-9a-f]{16}-[0-9]+")  # as the rows of an export or a replay got
_JOINED_ID = "\x1f"  # where the training log has a column "event_id", whose values are no ids

# `read_by` stays empty, so the monitor reads every event and fills in its time and activity.
_COPIES = (
    "INSERT INTO events SELECT id, case_id(name), 0, '', sent_id(event_id),"
    " with_case(record, name), is_made_up(event_id) FROM old_events",
    "INSERT OR IGNORE INTO cases SELECT case_id(name), iif(name IN old_closes, 'closed', 'open')"
    " FROM old_events GROUP BY name ORDER BY max(id) DESC",
    "INSERT INTO alarms SELECT id, case_id(name), rule(), time, cause, probability FROM old_alarms",
    "UPDATE settings SET latest_time = (SELECT value FROM old_settings WHERE key = 'latest')",
)


def migrate(database: sqlite3.Connection, model: Model) -> None:
    """Call inside one transaction. Format 1 kept no rule: its alarms count as the model's."""
    fields = [f"{table}.{it}" for table, columns in _TABLES.items() for it in columns.split()]
    require_fields(database, fields)
    columns = model.read_options.case
    database.create_function("case_id", 1, lambda name: _case_id(name, len(columns)))
    database.create_function("with_case", 2, lambda record, name: _with_case(record, name, columns))
    database.create_function("sent_id", 1, _sent_id)
    database.create_function("is_made_up", 1, lambda id: bool(_MADE_UP_ID.fullmatch(id or "")))
    database.create_function("rule", 0, lambda: model.outcome)
    for table in _TABLES:
        database.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    create_tables(database)
    for statement in (*_COPIES, *(f"DROP TABLE old_{table}" for table in _TABLES)):
        database.execute(statement)


def _case_id(name: str, parts: int) -> str:
    """Format 1 kept "1001.0" apart from "1001", and took "NULL" for an id."""
    found = join_names(split_name(name, parts), case_id_of)
    return found or join_names([_NO_ID.format(name), *[None] * (parts - 1)]) or name


def _with_case(record: str, name: str, columns: tuple[str, ...]) -> str:
    if join_names(split_name(name, len(columns)), case_id_of):
        return record
    return json.dumps(json.loads(record) | {columns[0]: _NO_ID.format(name)})


def _sent_id(id: str | None) -> str | None:
    return None if id is None or _JOINED_ID in id or _MADE_UP_ID.fullmatch(id) else id
