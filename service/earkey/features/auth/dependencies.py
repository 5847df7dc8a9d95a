"""Authentication as FastAPI dependencies."""

from collections.abc import AsyncIterator
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from earkey.errors import EarkeyError
from earkey.features.auth.principal import Principal
from earkey.features.auth.schemas import KeyScope
from earkey.features.auth.service import authenticate_secret

_bearer = HTTPBearer(
    scheme_name="bearer", description="An API key, or a challenge token where the route says so.", auto_error=False
)
BearerCredentials = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


def get_bearer_secret(credentials: HTTPAuthorizationCredentials | None) -> str:
    if credentials is None or not credentials.credentials.strip():
        raise EarkeyError("unauthenticated", "Send `Authorization: Bearer <API key or challenge token>`.")
    return credentials.credentials.strip()


async def load_principal(request: Request, credentials: HTTPAuthorizationCredentials | None) -> Principal:
    state = request.app.state
    return await state.work_queue.run_lookup(authenticate_secret, state.database, get_bearer_secret(credentials))


async def authenticate_request(request: Request, credentials: BearerCredentials) -> Principal:
    principal = await load_principal(request, credentials)
    request.state.tenant_id = principal.tenant.id
    request.state.allowed_origins = principal.tenant.policy.allowed_origins
    await request.app.state.rate_limiter.count_request(principal)
    return principal


# For `async` routes, which authorize the principal and call the work queue themselves.
AnyPrincipal = Annotated[Principal, Depends(authenticate_request)]


def require_scopes(*any_of: KeyScope) -> Any:
    """For synchronous routes: authorizes the request, and holds one of the tenant's thread slots while it runs."""

    async def authorize_request(request: Request, principal: AnyPrincipal) -> AsyncIterator[Principal]:
        principal.require_scope(*any_of)
        locked_user_id = request.path_params.get("user_id") if request.method != "GET" else None
        async with request.app.state.work_queue.acquire_slot(
            principal.tenant.id, locked_user_id and unquote(locked_user_id)
        ):
            yield principal

    return Depends(authorize_request, scope="function")


AdminPrincipal = Annotated[Principal, require_scopes("admin")]
ReadPrincipal = Annotated[Principal, require_scopes("read")]
