"""`/keys`."""

from typing import Annotated

from fastapi import APIRouter

from earkey.api.dependencies import DatabaseDep
from earkey.api.openapi import BODY_STATUSES, describe_problems
from earkey.api.schemas import Name
from earkey.features.auth import service
from earkey.features.auth.dependencies import AdminPrincipal, require_scopes
from earkey.features.auth.principal import Principal
from earkey.features.auth.schemas import ALL_SCOPES, IssuedKey, KeyList, KeyRequest, OwnKey, RotationRequest

router = APIRouter(prefix="/keys", tags=["keys"])


@router.get("")
def list_keys(principal: AdminPrincipal, database: DatabaseDep) -> KeyList:
    """Scope `admin`. Includes revoked and expired keys, since the audit log refers to them."""
    return KeyList(items=service.list_keys(database, principal.tenant.id))


@router.get("/current")
def read_own_key(principal: Annotated[Principal, require_scopes(*ALL_SCOPES)], database: DatabaseDep) -> OwnKey:
    """Any scope. The calling key and its tenant."""
    return service.get_own_key(database, principal)


@router.post("", status_code=201, responses=describe_problems(*BODY_STATUSES))
def create_key(body: KeyRequest, principal: AdminPrincipal, database: DatabaseDep) -> IssuedKey:
    """Scope `admin`, and each scope of the new key."""
    return service.create_key(database, principal.tenant.id, body, principal.key_id, principal.scopes)


@router.post("/{key_id}/rotate", status_code=201, responses=describe_problems(404, *BODY_STATUSES))
def rotate_key(
    key_id: Name, principal: AdminPrincipal, database: DatabaseDep, body: RotationRequest | None = None
) -> IssuedKey:
    """Scope `admin`, and each scope of the key. Issues a replacement, and ends the key after `grace_seconds`."""
    request = body or RotationRequest()
    return service.rotate_key(database, principal.tenant.id, key_id, request, principal.key_id, principal.scopes)


@router.delete("/{key_id}", status_code=204, responses=describe_problems(404))
def revoke_key(key_id: Name, principal: AdminPrincipal, database: DatabaseDep) -> None:
    """Scope `admin`. The key and its challenge tokens stop working at once, on every replica."""
    service.revoke_key(database, principal.tenant.id, key_id, principal.key_id)
