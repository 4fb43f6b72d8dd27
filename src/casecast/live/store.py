"""What outlives the process, in SQLite: events as they were given, closes and alarms.

Nothing that a model computes for a case is stored, so any model can take the state over.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from casecast.errors import InputError

FILE = "monitor.sqlite"
APPLICATION = int.from_bytes(b"cast")
VERSION = 1

SCHEMA = (
    "CREATE TABLE events (id INTEGER PRIMARY KEY, name TEXT NOT NULL, event_id TEXT,"
    " record TEXT NOT NULL, UNIQUE (name, event_id))",
    "CREATE TABLE open_cases (name TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE closes (name TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE alarms (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,"
    " time INTEGER NOT NULL, cause TEXT NOT NULL, probability REAL NOT NULL)",
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)


class StorageError(OSError):
    """The state could not be written, and is as it was before."""


class Event(NamedTuple):
    case: str
    id: str | None
    record: str  # JSON


class Alarm(NamedTuple):
    case: str
    time: int
    cause: str
    probability: float


class Store:
    """Without a folder, the database is a temporary file. Writes belong inside `writing`."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder, self._resources = folder, ExitStack()
        with self.opening():
            if folder is not None:
                Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
            path = "" if folder is None else Path(folder, FILE)
            self._db = sqlite3.connect(
                path, timeout=0, isolation_level=None, check_same_thread=False
            )
            self._resources.callback(self._db.close)
            self._prepare(folder)

    @contextmanager
    def opening(self) -> Iterator[None]:
        """If the block fails, the state is released, and a fault of the file is put into words."""
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            try:
                yield
            except (OSError, sqlite3.Error) as error:
                if getattr(error.__cause__ or error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
                    raise InputError(
                        f"The state {self._folder} is in use by another monitor. Stop that one, or "
                        "give another --state."
                    ) from error
                raise InputError(
                    f"Cannot open the state {self._folder}: {error.__cause__ or error}. Mend it, "
                    "or give another --state."
                ) from error
            on_failure.pop_all()

    def _prepare(self, folder: object) -> None:
        # The exclusive lock is held until the process ends, however it ends.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        is_new = not self._one("SELECT count(*) FROM sqlite_master")
        if not is_new and self._one("PRAGMA application_id") != APPLICATION:
            raise InputError(f"{folder} holds another program's {FILE}. Give another --state.")
        if (version := self._one("PRAGMA user_version")) > VERSION:
            raise InputError(
                f"The state {folder} has format version {version}, and this casecast reads up to "
                f"version {VERSION}. Upgrade casecast."
            )
        for setting in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"):
            self._db.execute(f"PRAGMA {setting}")
        self._db.execute("PRAGMA cache_size = -32000")  # KiB
        with self.writing():
            for statement in SCHEMA if is_new else ():
                self._db.execute(statement)

    def close(self) -> None:
        self._resources.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All of the block's writes are on disk when it ends, or none is."""
        try:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield
        except sqlite3.OperationalError as error:
            raise StorageError(f"Cannot write the state: {error}.") from error

    def add_events(self, events: Iterable[Event]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?)", events)

    def has_event(self, case: str, event_id: str) -> bool:
        return bool(self._one("SELECT 1 FROM events WHERE name=? AND event_id=?", case, event_id))

    def has_case(self, case: str) -> bool:
        return bool(self._one("SELECT 1 FROM events WHERE name = ? LIMIT 1", case))

    def history(self, case: str) -> list[Event]:
        """A case's events, in the order in which they came."""
        query = "SELECT name, event_id, record FROM events WHERE name = ? ORDER BY id"
        return list(map(Event._make, self._db.execute(query, (case,))))

    def open_cases(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT name FROM open_cases")]

    def mark_open(self, cases: list[str]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO open_cases VALUES (?)", zip(cases))
        self._db.executemany("DELETE FROM closes WHERE name = ?", zip(cases))

    def mark_over(self, cases: list[str]) -> None:
        self._db.executemany("DELETE FROM open_cases WHERE name = ?", zip(cases))

    def mark_closed(self, case: str) -> None:
        self.mark_over([case])
        self._db.execute("INSERT OR IGNORE INTO closes VALUES (?)", (case,))

    def is_closed(self, case: str) -> bool:
        return bool(self._one("SELECT 1 FROM closes WHERE name = ?", case))

    def mark_all_but_closed_open(self) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO open_cases SELECT name FROM events EXCEPT SELECT * FROM closes"
        )

    def add_alarms(self, alarms: list[Alarm]) -> None:
        """A case keeps its first alarm."""
        self._db.executemany("INSERT OR IGNORE INTO alarms VALUES (NULL, ?, ?, ?, ?)", alarms)

    def alarms(self, after: int, limit: int) -> dict[int, Alarm]:
        return self._alarms("id > ? ORDER BY id LIMIT ?", after, limit)

    def alarms_of(self, case: str) -> dict[int, Alarm]:
        return self._alarms("name = ?", case)

    @property
    def alarm_count(self) -> int:
        return self._one("SELECT max(id) FROM alarms") or 0  # Ids have no gaps.

    @property
    def event_count(self) -> int:
        return self._one("SELECT max(id) FROM events") or 0

    def setting(self, key: str) -> Any:
        return self._one("SELECT value FROM settings WHERE key = ?", key)

    def set(self, key: str, value: str | int) -> None:
        self._db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value))

    def _alarms(self, condition: str, *values: object) -> dict[int, Alarm]:
        rows = self._db.execute(f"SELECT * FROM alarms WHERE {condition}", values)
        return {number: Alarm(*alarm) for number, *alarm in rows}

    def _one(self, query: str, *values: object) -> Any:
        rows = self._db.execute(query, values).fetchall()
        return rows[0][0] if rows else None
