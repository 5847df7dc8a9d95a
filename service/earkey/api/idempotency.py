"""Responses stored under an `Idempotency-Key`."""

import hashlib
import time
from dataclasses import dataclass

import sqlalchemy as sa

from earkey.errors import EarkeyError
from earkey.storage import tenant_connection as sql
from earkey.storage.tables import stored_responses
from earkey.storage.tenant_connection import TenantConnection

MAX_KEY_LENGTH = 255
_RETENTION_SECONDS = 600

_INSERT = sql.insert(stored_responses)
_SELECT = sql.select(stored_responses, stored_responses.c.parts_digest, stored_responses.c.result).where(
    stored_responses.c.id == sa.bindparam("response_id")
)


@dataclass(frozen=True)
class StoredResponse:
    request_digest: str
    document: str


def compute_response_id(credential_id: str, idempotency_key: str | None) -> str | None:
    if not idempotency_key:
        return None
    if len(idempotency_key) > MAX_KEY_LENGTH:
        detail = f"Idempotency-Key exceeds {MAX_KEY_LENGTH} characters. Use a UUID."
        raise EarkeyError("invalid_request", detail, part="Idempotency-Key")
    return hashlib.sha256(f"{credential_id} {idempotency_key}".encode()).hexdigest()


def store_response(connection: TenantConnection, response_id: str, user_pk: str, response: StoredResponse) -> None:
    """Raises IntegrityError if `response_id` is in use, which rolls back the repeated request."""
    connection.execute(
        _INSERT,
        id=response_id,
        user_pk=user_pk,
        parts_digest=response.request_digest,
        result=response.document,
        expires_at=time.time() + _RETENTION_SECONDS,
    )


def find_response(connection: TenantConnection, response_id: str) -> StoredResponse | None:
    row = connection.execute(_SELECT, response_id=response_id).first()
    return StoredResponse(*row) if row else None


def delete_user_responses(connection: TenantConnection, user_pk: str) -> None:
    connection.execute(sql.delete(stored_responses).where(stored_responses.c.user_pk == user_pk))
