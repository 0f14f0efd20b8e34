"""The workspace's SQLite database: data sets and reviews. Every change is one transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from screenroom.core.errors import InputError

BUSY_SECONDS = 30

# Entry n takes a database from version n to n + 1. A released entry never changes.
MIGRATIONS = (
    (
        "CREATE TABLE revision (number INTEGER NOT NULL)",
        "INSERT INTO revision VALUES (0)",
        """CREATE TABLE datasets (id TEXT PRIMARY KEY, opened TEXT NOT NULL, listed INTEGER NOT NULL,
           record TEXT NOT NULL)""",
        "CREATE TABLE reviews (id TEXT PRIMARY KEY, name TEXT NOT NULL, created TEXT NOT NULL)",
        """CREATE TABLE entries (id TEXT NOT NULL, review TEXT NOT NULL REFERENCES reviews,
           kind TEXT NOT NULL, written TEXT NOT NULL, record TEXT NOT NULL, members TEXT,
           PRIMARY KEY (review, kind, id))""",
    ),
    (
        "ALTER TABLE reviews ADD COLUMN removed INTEGER NOT NULL DEFAULT 0",
        "CREATE TABLE lassos (id TEXT PRIMARY KEY, rows TEXT NOT NULL)",
        """CREATE TABLE current_reviews (page TEXT NOT NULL, data TEXT NOT NULL,
           review TEXT NOT NULL REFERENCES reviews, since TEXT NOT NULL, PRIMARY KEY (page, data))""",
        # Each data set's current review is the one that it was last marked in or, failing that, seen in.
        """INSERT OR REPLACE INTO current_reviews
           SELECT json_extract(record, '$.page'), coalesce(json_extract(record, '$.state.data'), 'example'),
           review, written FROM entries ORDER BY kind != 'view', written""",
        # An empty list of Discovery's layers stood for the default ones. It now means none.
        """UPDATE entries SET record = json_set(record, '$.state.layer', NULL)
           WHERE json_extract(record, '$.state.layer') = '[]'""",
    ),
)


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        if self._version() != len(MIGRATIONS):
            self._migrate()

    def rows(self, query: str, *parameters: Any) -> list[Any]:
        with self._connected() as database:
            return database.execute(query, parameters).fetchall()

    def revision(self) -> int:
        """Changes whenever the store does, so that pages know when to show other people's notes."""
        return self.rows("SELECT number FROM revision")[0][0]

    @contextmanager
    def changing(self, *, announce: bool = True) -> Iterator[sqlite3.Connection]:
        with self._connected() as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield database
            if announce:
                database.execute("UPDATE revision SET number = number + 1")

    def _version(self) -> int:
        version = self.rows("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise InputError(f"{self.path} was written by a newer Screenroom. Upgrade to open it.")
        return version

    def _migrate(self) -> None:
        with self.changing() as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            for migration in MIGRATIONS[version:]:
                for statement in migration:
                    database.execute(statement)
            database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)) as database:
                database.execute("PRAGMA foreign_keys = ON")
                yield database
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"The workspace's {self.path.name} could not be used: {error}. This change was not saved."
            ) from error


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
