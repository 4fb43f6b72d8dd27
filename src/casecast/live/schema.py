"""The tables of the state, in format 2. A change here needs a new version and a migration."""

import sqlite3
from collections.abc import Iterable

APPLICATION = int.from_bytes(b"cast")
VERSION = 2

# Times are microseconds since 1970.
TABLES = {
    "events": (
        "id INTEGER PRIMARY KEY",  # in the order of arrival
        "case_id TEXT NOT NULL",
        "time INTEGER NOT NULL",  # This and the activity are as the last model read the record.
        "activity TEXT NOT NULL",
        "event_id TEXT",
        "record TEXT NOT NULL",  # JSON, as it was sent
        "from_export INTEGER NOT NULL",
    ),
    "cases": ("case_id TEXT PRIMARY KEY", "status TEXT NOT NULL"),
    "alarms": (
        "id INTEGER PRIMARY KEY AUTOINCREMENT",  # Readers keep it as a cursor: never used again.
        "case_id TEXT NOT NULL",
        "rule TEXT",  # NULL for a model that was trained from a table of labels
        "time INTEGER NOT NULL",
        "cause TEXT NOT NULL",
        "probability REAL NOT NULL",
    ),
    # One row. `read_by` is a hash of what decided the cases' statuses and the events' times.
    "settings": ("latest_time INTEGER", "read_by TEXT"),
    "probe": ("id INTEGER PRIMARY KEY", "filler BLOB"),  # written to see if writing works
}
FIELDS = [f"{table}.{it.split()[0]}" for table, columns in TABLES.items() for it in columns]


def create_tables(database: sqlite3.Connection) -> None:
    for statement in (
        *(f"CREATE TABLE {table} ({', '.join(columns)})" for table, columns in TABLES.items()),
        "CREATE INDEX events_by_time ON events (case_id, time)",
        "CREATE INDEX events_by_id ON events (case_id, event_id) WHERE event_id IS NOT NULL",
        "CREATE INDEX alarms_by_case ON alarms (case_id)",
        "INSERT INTO settings DEFAULT VALUES",
        f"PRAGMA application_id = {APPLICATION}",
        f"PRAGMA user_version = {VERSION}",
    ):
        database.execute(statement)


def require_fields(database: sqlite3.Connection, fields: Iterable[str]) -> None:
    """Raise `sqlite3.DatabaseError` unless the database has exactly these `table.column`s."""
    query = (
        "SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'"
    )
    found = {field for (field,) in database.execute(query)}
    if differing := found.symmetric_difference(fields):
        field = min(differing)
        raise sqlite3.DatabaseError(f"{field} is {'unknown' if field in found else 'missing'}")
