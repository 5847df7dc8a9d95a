"""`/challenges`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from earkey.api.dependencies import DatabaseDep, SettingsDep, WorkQueueDep, inject_state
from earkey.api.openapi import BODY_STATUSES, describe_problems
from earkey.api.schemas import Name
from earkey.features.auth.dependencies import AnyPrincipal, require_scopes
from earkey.features.auth.principal import Principal
from earkey.features.calibration.dependencies import CalibrationCacheDep
from earkey.features.challenges import service
from earkey.features.challenges.long_poll import ChallengeWatcher
from earkey.features.challenges.schemas import (
    Challenge,
    ChallengeRequest,
    IssuedChallenge,
    OwnChallenge,
    OwnChallengeStatus,
)

router = APIRouter(prefix="/challenges", tags=["challenges"])


@router.post("", status_code=201, responses=describe_problems(404, 409, 423, *BODY_STATUSES))
async def create_challenge(
    body: ChallengeRequest,
    principal: AnyPrincipal,
    request: Request,
    database: DatabaseDep,
    calibrations: CalibrationCacheDep,
    work_queue: WorkQueueDep,
    settings: SettingsDep,
) -> IssuedChallenge:
    """Scope `enroll` or `verify`, matching the purpose. Fails with the error that the phone's call would get."""
    arguments = database, calibrations, principal, body, settings.public_url or str(request.base_url)
    return await work_queue.run(principal.tenant.id, service.create_challenge, *arguments, user_id=body.user_id)


@router.get("/current")
async def read_own_challenge(principal: AnyPrincipal, database: DatabaseDep, work_queue: WorkQueueDep) -> OwnChallenge:
    """Challenge token only. What the token is for, or 401 unless it is pending. Does not consume it."""
    principal.require_challenge().check_pending()
    return await work_queue.run(principal.tenant.id, service.get_own_challenge, database, principal)


@router.get("/current/status")
async def read_own_challenge_status(
    principal: AnyPrincipal, database: DatabaseDep, work_queue: WorkQueueDep
) -> OwnChallengeStatus:
    """Challenge token only. The same in every state, with the outcome: for a phone that lost a response."""
    return await work_queue.run(principal.tenant.id, service.get_own_challenge, database, principal)


@router.get("/{challenge_id}", responses=describe_problems(404))
async def read_challenge(
    challenge_id: Name,
    principal: AnyPrincipal,
    database: DatabaseDep,
    work_queue: WorkQueueDep,
    watcher: Annotated[ChallengeWatcher, inject_state("challenge_watcher")],
    wait: Annotated[float, Query(ge=0, le=30, description="Seconds to wait while the challenge is pending.")] = 0,
) -> Challenge:
    """Scope `read`, or that of its purpose. Trust this result, never one that the phone reports."""
    challenge = await work_queue.run_lookup(service.get_challenge, database, principal, challenge_id)
    if challenge.status != "pending" or not wait:
        return challenge
    await watcher.wait_for_change(principal.tenant.id, challenge_id, wait)
    return await work_queue.run_lookup(service.get_challenge, database, principal, challenge_id)


@router.delete("/{challenge_id}", status_code=204, responses=describe_problems(404, 409))
def cancel_challenge(
    challenge_id: Name,
    principal: Annotated[Principal, require_scopes("admin", "enroll", "verify")],
    database: DatabaseDep,
) -> None:
    """Scope `admin`, or that of its purpose. The token stops working."""
    service.cancel_challenge(database, principal, challenge_id)
