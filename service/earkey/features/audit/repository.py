"""Audit log rows."""

import time
from collections.abc import Collection
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from earkey.features.audit.schemas import AuditEntry, EntryQuery
from earkey.storage import tenant_connection as sql
from earkey.storage.ids import compute_id_prefix, generate_ordered_id
from earkey.storage.tables import audit
from earkey.storage.tenant_connection import Row, TenantConnection

CLI_ACTOR = "cli"
SYSTEM_ACTOR = "system"

_INSERT = sql.insert(audit)


def record_event(
    connection: TenantConnection,
    action: str,
    actor: str,
    *,
    user_id: str | None = None,
    outcome: str | None = None,
    entry_id: str | None = None,
    **detail: Any,
) -> None:
    connection.execute(
        _INSERT,
        id=entry_id or generate_ordered_id(),
        at=time.time(),
        action=action,
        actor=actor,
        user_id=user_id,
        outcome=outcome,
        detail=orjson.dumps(detail).decode(),
    )


def search_entries(
    connection: TenantConnection,
    query: EntryQuery,
    *,
    actions: Collection[str] = (),
    outcome: str | None = None,
    not_before: float = 0,
) -> list[AuditEntry]:
    """Newest first, up to `query.limit + 1` entries, for `build_page`."""
    statement = sql.select(audit).where(audit.c.at >= not_before).order_by(audit.c.id.desc()).limit(query.limit + 1)
    if query.user_id is not None:
        statement = statement.where(audit.c.user_id == query.user_id)
    for column, values in ((audit.c.action, actions), (audit.c.outcome, [outcome] if outcome else [])):
        if values:
            # The user's index is by far the most selective. An expression keeps the planner off the other indexes.
            statement = statement.where((column + "" if query.user_id else column).in_(values))
    if query.since:
        statement = statement.where(audit.c.id >= compute_id_prefix(query.since.timestamp()))
    if query.until:
        statement = statement.where(audit.c.id < compute_id_prefix(query.until.timestamp()))
    if query.cursor:
        statement = statement.where(audit.c.id < query.cursor)
    return [_build_entry(row) for row in connection.execute(statement)]


def find_entry(connection: TenantConnection, entry_id: str) -> AuditEntry | None:
    row = connection.execute(sql.select(audit).where(audit.c.id == entry_id)).first()
    return _build_entry(row) if row else None


def redact_entries(connection: TenantConnection, user_id: str, profile_name: str | None = None) -> None:
    """Remove the consent reference and the profile name from the entries of a user, or of one of their profiles."""
    redacted: sa.ColumnElement[Any]
    if connection.unfiltered.dialect.name == "sqlite":
        document = sa.type_coerce(audit.c.detail, sa.JSON)
        redacted = sa.func.json_remove(audit.c.detail, "$.consent", "$.profile")
    else:
        document = sa.type_coerce(sa.cast(audit.c.detail, JSONB), JSONB)
        redacted = sa.cast(document.op("-")(sa.literal_column("ARRAY['consent', 'profile']")), sa.Text)
    profile = document["profile"].as_string()
    condition = profile.is_not(None) if profile_name is None else profile == profile_name
    connection.execute(sql.update(audit).where(audit.c.user_id == user_id, condition).values(detail=redacted))


def list_expired_ids(connection: TenantConnection, before: float, limit: int) -> list[str]:
    statement = sql.select(audit, audit.c.id).where(audit.c.id < compute_id_prefix(before)).limit(limit)
    return list(connection.execute(statement).scalars())


def delete_entries(connection: TenantConnection, entry_ids: list[str]) -> None:
    connection.execute(sql.delete(audit).where(audit.c.id.in_(entry_ids)))


def _build_entry(row: Row) -> AuditEntry:
    return AuditEntry.model_validate({**row._mapping, "detail": orjson.loads(row.detail)})
