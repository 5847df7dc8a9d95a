"""Authenticates requests, and issues, rotates and revokes API keys."""

import time
from collections.abc import Collection

from earkey.errors import EarkeyError
from earkey.features.audit.repository import record_event
from earkey.features.auth import repository
from earkey.features.auth.principal import Principal
from earkey.features.auth.schemas import ApiKey, IssuedKey, KeyRequest, KeyScope, OwnKey, RotationRequest
from earkey.storage.database import Database
from earkey.storage.ids import generate_secret
from earkey.storage.tenant_connection import TenantConnection

KEY_PREFIX = "ek_"


def authenticate_secret(database: Database, secret: str) -> Principal:
    with database.engine.connect() as connection:
        principal = repository.find_principal(connection, secret)
    if principal is None:
        raise EarkeyError("invalid_credential", "This API key or challenge token is unknown, revoked or expired.")
    return principal


def list_keys(database: Database, tenant_id: str) -> list[ApiKey]:
    with database.read(tenant_id) as connection:
        return repository.list_keys(connection)


def get_own_key(database: Database, principal: Principal) -> OwnKey:
    with database.read(principal.tenant.id) as connection:
        key = repository.find_key(connection, principal.key_id)
    if key is None:
        raise _build_unknown_key_error()
    return OwnKey(**dict(key), tenant=principal.tenant.name)


def create_key(
    database: Database, tenant_id: str, request: KeyRequest, actor: str, actor_scopes: Collection[str]
) -> IssuedKey:
    _check_grantable(request.scopes, actor_scopes)
    with database.write(tenant_id) as connection:
        return issue_key(connection, request, actor)


def revoke_key(database: Database, tenant_id: str, key_id: str, actor: str) -> ApiKey:
    with database.write(tenant_id) as connection:
        return _end_key(connection, _lock_unrevoked_key(connection, key_id), actor, grace_seconds=0)


def rotate_key(
    database: Database, tenant_id: str, key_id: str, request: RotationRequest, actor: str, actor_scopes: Collection[str]
) -> IssuedKey:
    with database.write(tenant_id) as connection:
        old_key = _lock_unrevoked_key(connection, key_id)
        _check_grantable(old_key.scopes, actor_scopes)
        expires_at = request.expires_at or repository.get_original_expiry(connection, key_id)
        if expires_at and expires_at.timestamp() <= time.time():
            detail = "This key has expired, and its replacement would too. Give a new `expires_at`."
            raise EarkeyError("invalid_request", detail, part="expires_at")
        _end_key(connection, old_key, actor, request.grace_seconds)
        replacement = KeyRequest.model_construct(
            name=old_key.name, scopes=old_key.scopes, rate_limit=old_key.rate_limit, expires_at=expires_at
        )
        return issue_key(connection, replacement, actor)


def issue_key(connection: TenantConnection, request: KeyRequest, actor: str) -> IssuedKey:
    secret = generate_secret(KEY_PREFIX)
    key = repository.insert_key(connection, request, secret)
    record_event(connection, "key.create", actor, key_id=key.id, name=key.name, scopes=key.scopes)
    return IssuedKey(**dict(key), api_key=secret)


def _end_key(connection: TenantConnection, key: ApiKey, actor: str, grace_seconds: int) -> ApiKey:
    record_event(connection, "key.revoke", actor, key_id=key.id, name=key.name, grace_seconds=grace_seconds)
    ends_at = time.time() + grace_seconds
    if not grace_seconds:
        return repository.update_key(connection, key.id, revoked_at=ends_at)
    expires_at = min(ends_at, key.expires_at.timestamp()) if key.expires_at else ends_at
    return repository.update_key(connection, key.id, expires_at=expires_at)


def _lock_unrevoked_key(connection: TenantConnection, key_id: str) -> ApiKey:
    key = repository.find_key(connection, key_id, lock=True)
    if key is None or key.revoked_at:
        raise _build_unknown_key_error()
    return key


def _check_grantable(scopes: list[KeyScope], actor_scopes: Collection[str]) -> None:
    """Otherwise `admin` could obtain `export` by creating a key."""
    if missing := sorted(set(scopes).difference(actor_scopes)):
        raise EarkeyError("forbidden", f"A key can grant only scopes that it has. This one lacks {', '.join(missing)}.")


def _build_unknown_key_error() -> EarkeyError:
    return EarkeyError("unknown_key", "The tenant has no unrevoked key with this id. List the keys to see their ids.")
