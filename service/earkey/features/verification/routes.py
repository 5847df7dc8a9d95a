"""`/verify`, `/samples/check`, `/verifications` and `/overview`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from earkey.api.dependencies import DatabaseDep, WorkQueueDep, inject_state
from earkey.api.openapi import BODY_STATUSES, describe_problems, describe_upload
from earkey.api.schemas import Name, Page
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.enrollment import MAX_SAMPLES
from earkey.biometrics.probe import MAX_BURST
from earkey.features.attempts.attempt import Attempt
from earkey.features.attempts.dependencies import receive_upload, require_attempt
from earkey.features.auth.dependencies import AnyPrincipal, ReadPrincipal
from earkey.features.verification import history
from earkey.features.verification.quality import check_samples
from earkey.features.verification.schemas import (
    DecisionOnly,
    Overview,
    PastVerification,
    SampleReport,
    Verification,
    VerificationFilter,
    VerifyForm,
)
from earkey.features.verification.service import VerificationService

router = APIRouter()


@router.post(
    "/verify",
    tags=["enrol and verify"],
    responses=describe_problems(404, 409, 423, *BODY_STATUSES),
    openapi_extra=describe_upload(VerifyForm, max_ears=MAX_BURST, max_gestures=1),
)
async def verify_user(
    attempt: Annotated[Attempt, require_attempt("verify", VerifyForm)],
    service: Annotated[VerificationService, inject_state("verification_service")],
    work_queue: WorkQueueDep,
) -> Verification | DecisionOnly:
    """Scope `verify`, or a challenge token. An accept and a reject are both 200; an unusable sample is 422."""
    tenant = attempt.principal.tenant
    result = await work_queue.run(tenant.id, service.verify_user, attempt, user_id=attempt.claimed_user_id)
    return result.redact_for_token(tenant.policy) if attempt.principal.challenge else result


@router.post(
    "/samples/check",
    tags=["enrol and verify"],
    responses=describe_problems(*BODY_STATUSES),
    openapi_extra=describe_upload(None, max_ears=MAX_SAMPLES, max_gestures=MAX_SAMPLES),
)
async def check_quality(
    request: Request,
    principal: AnyPrincipal,
    ear_models: Annotated[EarModels, inject_state("ear_models")],
    work_queue: WorkQueueDep,
) -> SampleReport:
    """Scope `enroll` or `verify`, or a challenge token. Quality and liveness only: no user, no score, no token use."""
    if principal.challenge:
        principal.challenge.check_pending()
    else:
        principal.require_scope("enroll", "verify")
    async with receive_upload(request, principal, ()) as upload:
        tenant, user_id = principal.tenant, principal.challenge.user_id if principal.challenge else None
        return await work_queue.run(tenant.id, check_samples, ear_models, tenant.policy, upload, user_id=user_id)


@router.get("/verifications", tags=["verifications"])
def list_verifications(
    query: Annotated[VerificationFilter, Query()], principal: ReadPrincipal, database: DatabaseDep
) -> Page[PastVerification]:
    """Scope `read`. Decisions, newest first."""
    return history.list_verifications(database, principal.tenant.id, query)


@router.get("/verifications/{verification_id}", tags=["verifications"], responses=describe_problems(404))
def read_verification(verification_id: Name, principal: ReadPrincipal, database: DatabaseDep) -> PastVerification:
    """Scope `read`."""
    return history.get_verification(database, principal.tenant.id, verification_id)


@router.get("/overview", tags=["verifications"])
def read_overview(
    principal: ReadPrincipal, database: DatabaseDep, hours: Annotated[int, Query(ge=1, le=24 * 90)] = 24
) -> Overview:
    """Scope `read`. Counts over the latest verification attempts."""
    return history.compute_overview(database, principal.tenant.id, hours)
