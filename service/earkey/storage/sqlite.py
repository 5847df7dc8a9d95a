"""The SQLite backend."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "wal_autocheckpoint=5000")


class SqliteBackend:
    def __init__(self, data_directory: Path, timeout: float, **engine_options: Any) -> None:
        self._path = data_directory / "earkey.db"
        if not self._path.exists():
            data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
        url = sa.URL.create("sqlite", database=str(self._path))
        self.engine = sa.create_engine(url, connect_args={"timeout": timeout}, **engine_options)
        sa.event.listen(self.engine, "connect", _set_pragmas)
        self._timeout = timeout
        # SQLite's busy handler polls with sleeps. Within one process a lock is faster and fair.
        self._write_lock = threading.Lock()

    @contextmanager
    def begin(self) -> Iterator[sa.Connection]:
        """A write transaction without the tenant filter."""
        if not self._write_lock.acquire(timeout=self._timeout):
            raise sa.exc.TimeoutError(f"The write lock was not released within {self._timeout} s.")
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        finally:
            self._write_lock.release()

    def is_writable(self, _connection: sa.Connection) -> bool:
        return os.access(self._path, os.W_OK)


def _set_pragmas(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
