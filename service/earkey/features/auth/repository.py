"""API key rows. Only a hash is stored, and every request looks it up, so a revocation applies at once."""

import time
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from earkey.features.auth.principal import Principal
from earkey.features.auth.schemas import ALL_SCOPES, ApiKey, KeyRequest
from earkey.features.challenges import repository as challenge_repository
from earkey.features.tenants.repository import SELECT_SNAPSHOT, SNAPSHOT_COLUMN_COUNT, build_snapshot
from earkey.storage import tenant_connection as sql
from earkey.storage.ids import generate_ordered_id, hash_secret
from earkey.storage.tables import api_keys, challenges, rate_windows, tenants
from earkey.storage.tenant_connection import Row, TenantConnection

_TOKEN_RATE_LIMIT = 120  # Separate from the key's, so that a phone cannot exhaust that.
_PREFIX_LENGTH = 9
_ADMIN_INCLUDES = frozenset({"read", "users"})

_SECRET_HASH = sa.bindparam("hash", type_=sa.LargeBinary)
_IS_ACTIVE = api_keys.c.revoked_at.is_(None) & (
    api_keys.c.expires_at.is_(None) | (api_keys.c.expires_at > sa.bindparam("now", type_=sa.Double))
)
_SELECT_WITH_KEY = SELECT_SNAPSHOT.join(api_keys, api_keys.c.tenant_id == tenants.c.id).where(_IS_ACTIVE)
_SELECT_BY_KEY = _SELECT_WITH_KEY.add_columns(api_keys.c.id, api_keys.c.scopes, api_keys.c.rate_limit).where(
    api_keys.c.secret_hash == _SECRET_HASH
)
_SELECT_BY_TOKEN = (
    _SELECT_WITH_KEY.join(challenges, challenges.c.key_id == api_keys.c.id)
    .add_columns(*challenge_repository.RECORD_COLUMNS)
    .where(challenges.c.token_hash == _SECRET_HASH)
)


def find_principal(connection: sa.Connection, secret: str) -> Principal | None:
    """One query reads the credential, the policy and the active calibration id, so none of them is stale."""
    is_token = secret.startswith(challenge_repository.TOKEN_PREFIX)
    parameters = {"hash": hash_secret(secret), "now": time.time()}
    rows = connection.execute(_SELECT_BY_TOKEN if is_token else _SELECT_BY_KEY, parameters).all()
    if not rows:
        return None
    tenant, values = build_snapshot(rows), rows[0][SNAPSHOT_COLUMN_COUNT:]
    if is_token:
        challenge = challenge_repository.ChallengeRecord(*values)
        return Principal(tenant, challenge.key_id, frozenset(), _TOKEN_RATE_LIMIT, challenge)
    key_id, scope_names, rate_limit = values
    scopes = frozenset(scope_names.split())
    return Principal(tenant, key_id, scopes | _ADMIN_INCLUDES if "admin" in scopes else scopes, rate_limit)


def insert_key(connection: TenantConnection, request: KeyRequest, secret: str) -> ApiKey:
    expires_at = request.expires_at and request.expires_at.timestamp()
    row = connection.execute(
        sql.insert(api_keys).returning(*api_keys.c),
        id=generate_ordered_id(),
        name=request.name,
        secret_hash=hash_secret(secret),
        prefix=secret[:_PREFIX_LENGTH],
        scopes=" ".join(scope for scope in ALL_SCOPES if scope in request.scopes),
        rate_limit=request.rate_limit,
        created_at=time.time(),
        expires_at=expires_at,
        original_expires_at=expires_at,
    ).one()
    return _build_key(row)


def list_keys(connection: TenantConnection) -> list[ApiKey]:
    return [_build_key(row) for row in connection.execute(sql.select(api_keys).order_by(api_keys.c.id))]


def find_key(connection: TenantConnection, key_id: str, *, lock: bool = False) -> ApiKey | None:
    statement = sql.select(api_keys).where(api_keys.c.id == key_id)
    row = connection.execute(statement.with_for_update() if lock else statement).first()
    return _build_key(row) if row else None


def get_original_expiry(connection: TenantConnection, key_id: str) -> datetime | None:
    """The `expires_at` that the key was issued with, before any grace period."""
    statement = sql.select(api_keys, api_keys.c.original_expires_at).where(api_keys.c.id == key_id)
    timestamp = connection.execute(statement).scalar_one()
    return None if timestamp is None else datetime.fromtimestamp(timestamp, UTC)


def update_key(connection: TenantConnection, key_id: str, **values: Any) -> ApiKey:
    statement = sql.update(api_keys).where(api_keys.c.id == key_id).returning(*api_keys.c)
    return _build_key(connection.execute(statement, **values).one())


def increment_rate_window(connection: TenantConnection, credential_id: str, minute: int, count: int) -> int:
    """Returns the window's new total. A replica whose clock lags counts into the newer minute."""
    is_current = rate_windows.c.minute >= minute
    on_conflict = {
        "used": sa.case((is_current, rate_windows.c.used + count), else_=count),
        "minute": sa.case((is_current, rate_windows.c.minute), else_=minute),
    }
    return connection.upsert_row(rate_windows, {"id": credential_id, "minute": minute, "used": count}, on_conflict).used


def _build_key(row: Row) -> ApiKey:
    return ApiKey.model_validate({**row._mapping, "scopes": row.scopes.split()})
