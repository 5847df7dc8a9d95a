"""`/users`."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Path, Query
from pydantic import BeforeValidator

from earkey.api.dependencies import DatabaseDep
from earkey.api.openapi import describe_problems
from earkey.api.schemas import Name, Page
from earkey.features.audit.schemas import PageQuery
from earkey.features.auth.dependencies import require_scopes
from earkey.features.auth.principal import Principal
from earkey.features.users import erasure_service, service
from earkey.features.users.schemas import (
    AdaptedSampleQuery,
    ErasureQuery,
    Export,
    RefusedAttempt,
    User,
    UserFilter,
    UserSummary,
)

router = APIRouter(prefix="/users", tags=["users"])

# These routes match the undecoded path, so that the user `a%2Fexport` is not the export of the user `a`.
UserId = Annotated[Name, Path(description="Percent-encoded.", examples=["u1"]), BeforeValidator(unquote)]
UserReader = Annotated[Principal, require_scopes("read", "users")]
UserManager = Annotated[Principal, require_scopes("users")]

_NOT_FOUND = describe_problems(404)


@router.get("")
def list_users(
    query: Annotated[UserFilter, Query()], principal: UserReader, database: DatabaseDep
) -> Page[UserSummary]:
    """Scope `read` or `users`. Ordered by id."""
    return service.list_users(database, principal.tenant, query)


@router.get("/{user_id:path}/export", responses=_NOT_FOUND)
def export_user(
    user_id: UserId, principal: Annotated[Principal, require_scopes("export")], database: DatabaseDep
) -> Export:
    """Scope `export`. The user's samples, consent and history. The export is itself audited."""
    return service.export_user(database, principal, user_id)


@router.get("/{user_id:path}/refusals", responses=_NOT_FOUND)
def list_refused_attempts(
    user_id: UserId, query: Annotated[PageQuery, Query()], principal: UserReader, database: DatabaseDep
) -> Page[RefusedAttempt]:
    """Scope `read` or `users`. The user's attempts that ended in an error instead of a result, newest first."""
    return service.list_refused_attempts(database, principal.tenant.id, user_id, query)


@router.post("/{user_id:path}/unlock", responses=_NOT_FOUND)
def unlock_user(user_id: UserId, principal: UserManager, database: DatabaseDep) -> User:
    """Scope `users`. Clears the lock, any delay and the failure counts."""
    return service.unlock_user(database, principal, user_id)


@router.delete("/{user_id:path}/samples/{sample_id}", status_code=204, responses=describe_problems(404, 409))
def erase_sample(user_id: UserId, sample_id: Name, principal: UserManager, database: DatabaseDep) -> None:
    """Scope `users`. Erases an added or adapted sample. `GET /users/{user_id}` lists them."""
    erasure_service.erase_sample(database, principal, user_id, sample_id)


@router.delete("/{user_id:path}/adapted", status_code=204, responses=_NOT_FOUND)
def drop_adapted_samples(
    user_id: UserId, query: Annotated[AdaptedSampleQuery, Query()], principal: UserManager, database: DatabaseDep
) -> None:
    """Scope `users`. Erases the gestures that `adapt` stored."""
    erasure_service.erase_adapted_samples(database, principal, user_id, query.sample)


@router.get("/{user_id:path}", responses=_NOT_FOUND)
def read_user(user_id: UserId, principal: UserReader, database: DatabaseDep) -> User:
    """Scope `read` or `users`. Lockout state, profiles, and the list of samples without their content."""
    return service.get_user(database, principal.tenant, user_id)


@router.delete("/{user_id:path}", status_code=204, responses=describe_problems(404, 409))
def erase_user(
    user_id: UserId, query: Annotated[ErasureQuery, Query()], principal: UserManager, database: DatabaseDep
) -> None:
    """Scope `users`. Erases the user's key, samples, templates, replay hashes, challenges and stored responses."""
    erasure_service.erase_user(database, principal, user_id, query)
