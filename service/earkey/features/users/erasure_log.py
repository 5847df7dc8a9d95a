"""The erasure log, from which erasures are applied again after a restore.

It holds random row ids and nothing about a person. Each entry also goes to the service's log, which survives the loss
of the database.
"""

import time
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import BaseModel, ValidationError

from earkey.errors import EarkeyError
from earkey.storage import tenant_connection as sql
from earkey.storage.database import Database
from earkey.storage.tables import erasures
from earkey.storage.tenant_connection import Row, TenantConnection
from earkey.telemetry import log

type ErasureKind = Literal["tenant", "user", "profile", "sample", "device_key"]

_WRITER_TIMEOUT_SECONDS = 10
_BATCH_SIZE = 1000

_INSERT = sql.insert(erasures)


class Erasure(BaseModel):
    event: Literal["erasure"] = "erasure"
    tenant_id: str
    kind: ErasureKind
    id: str


def record_erasure(connection: TenantConnection, kind: ErasureKind, row_id: str) -> Erasure:
    """The entry is logged after the commit. The CLI deletes tenants, so a server logs those entries later."""
    connection.execute(_INSERT, id=row_id, kind=kind, erased_at=time.time(), log_pending=True)
    erasure = Erasure(tenant_id=connection.tenant_id, kind=kind, id=row_id)
    if kind != "tenant":
        connection.commit_log_events.append(erasure.model_dump())
    return erasure


def log_pending_erasures(database: Database) -> None:
    """An outbox: logs, at least once, the entries that their writer did not, such as after a crash or a lost commit."""
    logged_ids = {database.logged_events.popleft()["id"] for _ in range(len(database.logged_events))}
    is_overdue = (erasures.c.kind == "tenant") | (erasures.c.erased_at < time.time() - _WRITER_TIMEOUT_SECONDS)
    with database.engine.connect() as connection:
        rows = connection.execute(
            erasures.select().where(erasures.c.log_pending.is_not(None), is_overdue).limit(_BATCH_SIZE)
        ).all()
    for row in rows:
        if row.id not in logged_ids:
            log.info(**_build_erasure(row).model_dump())
            logged_ids.add(row.id)
    if logged_ids:
        with database.backend.begin() as connection:
            connection.execute(erasures.update().where(erasures.c.id.in_(logged_ids)), {"log_pending": None})


def export_erasures(database: Database) -> Iterator[Erasure]:
    with database.engine.connect() as connection:
        yield from map(_build_erasure, connection.execute(erasures.select().order_by(erasures.c.erased_at)))


def parse_erasures(lines: Iterable[str]) -> list[Erasure]:
    """From an export or from the service's log. Skips other log lines and a log collector's prefixes."""
    parsed = []
    for line_number, line in enumerate(lines, 1):
        if '"erasure"' in line:
            try:
                parsed.append(Erasure.model_validate_json(line[line.find("{") :]))
            except ValidationError:
                detail = f"Line {line_number} is a truncated or altered erasure entry. Fix or remove it, then retry."
                raise EarkeyError("invalid_ledger", detail) from None
    return parsed


def _build_erasure(row: Row) -> Erasure:
    return Erasure(tenant_id=row.tenant_id, kind=row.kind, id=row.id)
