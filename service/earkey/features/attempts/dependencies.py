"""Authorizes an upload, and only then reads its body."""

import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Depends, Request
from pydantic import BaseModel

from earkey.api import idempotency
from earkey.api.multipart import Upload, read_upload
from earkey.api.schemas import Purpose
from earkey.errors import EarkeyError
from earkey.features.attempts.attempt import Attempt
from earkey.features.auth.dependencies import BearerCredentials, authenticate_request, load_principal
from earkey.features.auth.principal import Principal
from earkey.storage.database import Database

_MAX_PRINCIPAL_AGE_SECONDS = 0.02


def require_attempt(purpose: Purpose, form_type: type[BaseModel]) -> Any:
    async def receive_attempt(request: Request, credentials: BearerCredentials) -> AsyncIterator[Attempt]:
        principal = await authenticate_request(request, credentials)
        state, challenge, authenticated_at = request.app.state, principal.challenge, time.monotonic()
        if challenge is None:
            principal.require_scope(purpose)
        elif challenge.purpose != purpose:
            raise EarkeyError("forbidden", f"This token was issued to {challenge.purpose}. Send it to that route.")
        response_id = idempotency.compute_response_id(principal.credential_id, request.headers.get("idempotency-key"))
        if challenge and challenge.status != "pending":
            arguments = state.database, principal.tenant.id, response_id
            if not await state.work_queue.run(principal.tenant.id, _has_stored_response, *arguments):
                challenge.check_pending()
        async with receive_upload(request, principal, form_type.model_fields) as upload:
            if time.monotonic() - authenticated_at > _MAX_PRINCIPAL_AGE_SECONDS:
                # The key may have been revoked, or the policy changed, while the body arrived.
                principal = await load_principal(request, credentials)
            yield Attempt(principal, purpose, upload, response_id)
        if challenge:
            state.challenge_watcher.notify_waiters(challenge.id)

    return Depends(receive_attempt, scope="function")


@asynccontextmanager
async def receive_upload(request: Request, principal: Principal, text_parts: Collection[str]) -> AsyncIterator[Upload]:
    """The body counts against the credential's and the tenant's memory until the block ends."""
    state = request.app.state
    state.work_queue.check_capacity(principal.tenant.id)
    with state.upload_budget.open_reservation(principal.tenant.id, principal.credential_id) as reservation:
        request.state.body_reader.reservation = reservation
        yield await read_upload(request, text_parts)


def _has_stored_response(database: Database, tenant_id: str, response_id: str | None) -> bool:
    with database.read(tenant_id) as connection:
        return bool(response_id and idempotency.find_response(connection, response_id))
