"""Connections and transactions, with the same interface on SQLite and Postgres."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from earkey.errors import EarkeyError
from earkey.settings import Settings
from earkey.storage.keyring import Keyring
from earkey.storage.postgres import PostgresBackend
from earkey.storage.sqlite import SqliteBackend
from earkey.storage.tenant_connection import TenantConnection
from earkey.telemetry import log

REQUEST_TIMEOUT_SECONDS = 5
MAINTENANCE_TIMEOUT_SECONDS = 3600  # A migration or a tenant deletion may touch every row.

# IntegrityError is a lost race with an erasure or a key rotation: a retry sees the new state.
DATABASE_ERRORS = (
    sa.exc.OperationalError,
    sa.exc.InterfaceError,
    sa.exc.InternalError,
    sa.exc.IntegrityError,
    sa.exc.TimeoutError,
)

_MAX_LOGGED_EVENTS = 10_000
_ENGINE_OPTIONS = {
    "isolation_level": "AUTOCOMMIT",  # Saves a BEGIN and a ROLLBACK on each read. `begin` sends its own BEGIN.
    "hide_parameters": True,
    "pool_size": 8,
    "max_overflow": 12,
    "pool_timeout": REQUEST_TIMEOUT_SECONDS,
    "pool_use_lifo": True,
}


class Database:
    def __init__(self, settings: Settings, timeout: float = REQUEST_TIMEOUT_SECONDS) -> None:
        """`timeout` bounds each statement, in seconds."""
        self.keyring = Keyring(settings)
        self.backend = (
            PostgresBackend(settings.database_url.get_secret_value(), timeout, **_ENGINE_OPTIONS)
            if settings.database_url
            else SqliteBackend(settings.data_dir, timeout, **_ENGINE_OPTIONS)
        )
        self.engine = self.backend.engine
        self.logged_events: deque[dict[str, Any]] = deque(maxlen=_MAX_LOGGED_EVENTS)  # For the writer to acknowledge.

    @contextmanager
    def read(self, tenant_id: str) -> Iterator[TenantConnection]:
        """Without a transaction: each statement sees what is committed when it runs."""
        with self.engine.connect() as connection:
            yield TenantConnection(connection, tenant_id)

    @contextmanager
    def write(self, tenant_id: str) -> Iterator[TenantConnection]:
        """One transaction, committed when the block ends without an exception."""
        with self.backend.begin() as connection:
            tenant_connection = TenantConnection(connection, tenant_id)
            yield tenant_connection
        for event in tenant_connection.commit_log_events:
            log.info(**event)
            self.logged_events.append(event)


def convert_database_error(error: sa.exc.SQLAlchemyError) -> EarkeyError:
    cause = getattr(error, "orig", None)
    match getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", None):
        case "53100" | "SQLITE_FULL":
            return EarkeyError("storage_full", "The database's disk is full. Nothing changed. Free space, then retry.")
        case "25006" | "SQLITE_READONLY":
            return build_unavailable_error("is read-only")
        case "55P03" | "SQLITE_BUSY":
            return build_unavailable_error("timed out waiting for a lock")
    return build_unavailable_error("is not responding")


def build_unavailable_error(cause: str) -> EarkeyError:
    return EarkeyError("database_unavailable", f"The database {cause}. Retry shortly.", retry_after=1)
