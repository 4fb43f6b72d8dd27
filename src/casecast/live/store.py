"""What outlives the process, in SQLite: events as they were sent, cases' statuses and alarms.

No score or feature is stored, so any model can take the state over.
"""

import os
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from casecast.errors import InputError
from casecast.live.migration import migrate
from casecast.live.records import Event
from casecast.live.schema import APPLICATION, FIELDS, VERSION, create_tables, require_fields
from casecast.model.model import Model

FILE = "monitor.sqlite"
PROBE_AFTER_FAILURE = 2**20  # bytes: a nearly full disk still takes a small write

Status = Literal["open", "ended", "closed"]  # Ended by the model's closing, or closed by hand.


class StorageError(OSError):
    """The state could not be written, and is as it was before."""


class StoredAlarm(NamedTuple):
    case: str
    rule: str | None
    time: int
    cause: str
    probability: float


class Store:
    """Without a folder, the database is a temporary file. Writes belong inside `writing`."""

    def __init__(self, folder: str | os.PathLike[str] | None, model: Model) -> None:
        self._folder, self._resources, self._has_failed = folder, ExitStack(), False
        self._file = None if folder is None else Path(folder, FILE).absolute()
        with self.opening():
            if self._file and not self._file.exists():
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._file.touch(mode=0o600)
            self._db = sqlite3.connect(
                self._file or "", timeout=0, isolation_level=None, check_same_thread=False
            )
            self._resources.callback(weakref.finalize(self, self._db.close))
            self._prepare(model)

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

    def _prepare(self, model: Model) -> None:
        # The exclusive lock is held until the process ends, however it ends.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        is_new = not self._one("SELECT count(*) FROM sqlite_master")
        if not is_new and self._one("PRAGMA application_id") != APPLICATION:
            raise InputError(f"{self._file} is another program's file. Give another --state.")
        if (version := self._one("PRAGMA user_version")) > VERSION:
            raise InputError(
                f"The state {self._folder} has format version {version}, and this casecast reads "
                f"up to version {VERSION}. Upgrade casecast."
            )
        # SQLite gives a new journal or write-ahead log the permissions of the database.
        for file in self._file.parent.glob(f"{FILE}*") if self._file else ():
            if file.name.removeprefix(FILE) in ("", "-wal", "-shm", "-journal"):
                file.chmod(0o600)
        for setting in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"):
            self._db.execute(f"PRAGMA {setting}")
        self._db.execute("PRAGMA cache_size = -32000")  # KiB
        with self.writing():
            if is_new:
                create_tables(self._db)
            elif version < VERSION:
                migrate(self._db, model)
            require_fields(self._db, FIELDS)

    def close(self) -> None:
        self._resources.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All of the block's writes are on disk when it ends, or none is."""
        if self._file and not self._file.exists():  # SQLite would write on, to no file.
            raise StorageError("Cannot write the state: its file has been removed.")
        try:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield
        except sqlite3.OperationalError as error:
            self._has_failed = True
            raise StorageError(f"Cannot write the state: {error}.") from error

    def check_writable(self) -> None:
        """Raise `StorageError` unless a write reaches the state's file."""
        size = PROBE_AFTER_FAILURE if self._has_failed else 16
        with self.writing():
            self._db.execute("REPLACE INTO probe VALUES (1, randomblob(?))", (size,))
        self._has_failed = False

    def add_events(self, events: Iterable[Event]) -> None:
        rows = (event[1:] for event in events)
        self._db.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def update_events(self, events: Iterable[Event]) -> None:
        """Give stored events another time, activity or id."""
        rows = ((event.time, event.activity, event.id, event.number) for event in events)
        self._db.executemany("UPDATE events SET time=?, activity=?, event_id=? WHERE id=?", rows)

    def history(self, case: str) -> list[Event]:
        """A case's events, in the order in which they came."""
        return self._events("case_id = ?", case)

    def events_at(self, case: str, time: int, activity: str) -> list[Event]:
        return self._events("case_id = ? AND time = ? AND activity = ?", case, time, activity)

    def events_with_id(self, case: str, id: str) -> list[Event]:
        return self._events("case_id = ? AND event_id = ?", case, id)

    def status(self, case: str) -> Status | None:
        """None if no event of the case has come."""
        return self._one("SELECT status FROM cases WHERE case_id = ?", case)

    def set_status(self, cases: Iterable[str], status: Status) -> None:
        self._db.executemany("REPLACE INTO cases VALUES (?, ?)", ((it, status) for it in cases))

    def cases(self, status: Status) -> list[str]:
        query = "SELECT case_id FROM cases WHERE status = ? ORDER BY case_id"
        return [case for (case,) in self._db.execute(query, (status,))]

    def add_alarms(self, alarms: list[StoredAlarm]) -> None:
        """A case keeps its first alarm under each rule."""
        self._db.executemany(
            "INSERT INTO alarms SELECT NULL, :case, :rule, :time, :cause, :probability"
            " WHERE NOT EXISTS (SELECT 1 FROM alarms WHERE case_id = :case AND rule IS :rule)",
            map(StoredAlarm._asdict, alarms),
        )

    def alarms(self, after: int, limit: int) -> dict[int, StoredAlarm]:
        return self._alarms("id > ? ORDER BY id LIMIT ?", after, limit)

    def alarms_of(self, case: str) -> dict[int, StoredAlarm]:
        return self._alarms("case_id = ? ORDER BY id", case)

    def count(self, table: Literal["events", "alarms"]) -> int:
        return self._one(f"SELECT max(id) FROM {table}") or 0  # Ids have no gaps.

    def setting(self, name: Literal["latest_time", "read_by"]) -> Any:
        return self._one(f"SELECT {name} FROM settings")

    def set(self, name: Literal["latest_time", "read_by"], value: str | int | None) -> None:
        self._db.execute(f"UPDATE settings SET {name} = ?", (value,))

    def _events(self, condition: str, *values: object) -> list[Event]:
        rows = self._db.execute(f"SELECT * FROM events WHERE {condition}", values)
        return list(map(Event._make, sorted(rows)))

    def _alarms(self, condition: str, *values: object) -> dict[int, StoredAlarm]:
        rows = self._db.execute(f"SELECT * FROM alarms WHERE {condition}", values)
        return {number: StoredAlarm(*alarm) for number, *alarm in rows}

    def _one(self, query: str, *values: object) -> Any:
        rows = self._db.execute(query, values).fetchall()
        return rows[0][0] if rows else None
