"""The Postgres backend. It works through PgBouncer in transaction mode, and with a frozen or failed-over server."""

import selectors
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, override

import psycopg
import sqlalchemy as sa
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy.engine.default import DefaultExecutionContext

from earkey.errors import EarkeyError

_CONNECT_TIMEOUT_SECONDS = 3  # For each host.
_PREPARE_THRESHOLD = 2


class _TimeoutConnection(psycopg.Connection[Any]):
    """Adds a client-side timeout, since a frozen server enforces none of its own and still acknowledges TCP packets."""

    response_timeout: float | None = _CONNECT_TIMEOUT_SECONDS

    @override
    def wait[T](self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or self.response_timeout)
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"No response within {self.response_timeout} s.") from None


class PostgresBackend:
    def __init__(self, url: str, timeout: float, **engine_options: Any) -> None:
        self._parameters = _parse_url(url)
        self._timeout = timeout
        self.engine = sa.create_engine("postgresql+psycopg://", creator=self._connect, **engine_options)
        sa.event.listen(self.engine, "checkout", _discard_closed_connection)
        sa.event.listen(self.engine, "before_cursor_execute", _request_binary_results)
        sa.event.listen(self.engine, "handle_error", _reconnect_if_read_only)
        # Set for each transaction: poolers refuse these as start-up options, and share session settings among clients.
        timeouts = {
            "lock_timeout": 0.3 * timeout,
            "statement_timeout": 0.8 * timeout,
            "idle_in_transaction_session_timeout": 2 * timeout,
        }
        self._begin_sql = "BEGIN" + "".join(f"; SET LOCAL {name} = '{value}s'" for name, value in timeouts.items())

    @contextmanager
    def begin(self) -> Iterator[sa.Connection]:
        """A write transaction without the tenant filter."""
        with self.engine.begin() as connection:
            connection.exec_driver_sql(self._begin_sql)
            yield connection

    def is_writable(self, connection: sa.Connection) -> bool:
        if connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "off":
            return True
        connection.invalidate()  # A new connection may reach the new primary.
        return False

    def _connect(self) -> _TimeoutConnection:
        connection = _TimeoutConnection.connect(autocommit=True, prepare_threshold=None, **self._parameters)
        connection.response_timeout = self._timeout
        # A pooler reports a made-up process id, and may send each transaction to another session.
        if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
            connection.prepare_threshold = _PREPARE_THRESHOLD
        return connection


def _parse_url(url: str) -> dict[str, Any]:
    url = url.replace("postgresql+psycopg://", "postgresql://", 1)
    if not url.startswith(("postgresql://", "postgres://")):
        raise EarkeyError("invalid_setting", "EARKEY_DATABASE_URL must start with postgresql://. Unset it for SQLite.")
    try:
        parameters = conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # Its message may quote the password.
        detail = "EARKEY_DATABASE_URL is not a valid libpq URI. Percent-encode special characters in the password."
        raise EarkeyError("invalid_setting", detail) from None
    defaults = {"target_session_attrs": "read-write"} if "," in str(parameters.get("host")) else {}
    return {"connect_timeout": _CONNECT_TIMEOUT_SECONDS, **defaults, **parameters, "client_encoding": "utf8"}


def _discard_closed_connection(connection: _TimeoutConnection, *_: object) -> None:
    """An idle socket is readable only if the server has closed it. Unlike `pool_pre_ping`, this needs no round trip."""
    with selectors.PollSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if selector.select(0):
            raise sa.exc.InvalidatePoolError


def _request_binary_results(
    _connection: object,
    cursor: psycopg.Cursor[Any],
    _statement: str,
    _parameters: object,
    context: DefaultExecutionContext,
    _is_many: bool,
) -> None:
    """Text results encode bytea as hex, which doubles its size and must be parsed."""
    if context.execution_options.get("tenant_filtered"):  # Not catalog queries, whose types lack a binary loader.
        cursor.format = psycopg.pq.Format.BINARY


def _reconnect_if_read_only(context: sa.engine.ExceptionContext) -> None:
    if isinstance(context.original_exception, psycopg.errors.ReadOnlySqlTransaction):
        context.is_disconnect = True
