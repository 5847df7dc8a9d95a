"""`/enroll`."""

from typing import Annotated

from fastapi import APIRouter

from earkey.api.dependencies import WorkQueueDep, inject_state
from earkey.api.openapi import BODY_STATUSES, describe_problems, describe_upload
from earkey.biometrics.enrollment import MAX_SAMPLES
from earkey.features.attempts.attempt import Attempt
from earkey.features.attempts.dependencies import require_attempt
from earkey.features.enrollment.schemas import Enrolled, EnrolledOnly, EnrollForm
from earkey.features.enrollment.service import EnrollmentService

router = APIRouter(tags=["enrol and verify"])


@router.post(
    "/enroll",
    status_code=201,
    responses=describe_problems(404, 409, *BODY_STATUSES),
    openapi_extra=describe_upload(EnrollForm, max_ears=MAX_SAMPLES, max_gestures=MAX_SAMPLES),
)
async def enroll_user(
    attempt: Annotated[Attempt, require_attempt("enroll", EnrollForm)],
    service: Annotated[EnrollmentService, inject_state("enrollment_service")],
    work_queue: WorkQueueDep,
) -> Enrolled | EnrolledOnly:
    """Scope `enroll`, or a challenge token. Needs 2 to 10 ears and 3 to 10 gestures; 5 of each is recommended."""
    tenant = attempt.principal.tenant
    result = await work_queue.run(tenant.id, service.enroll_user, attempt, user_id=attempt.claimed_user_id)
    return result.redact_for_token(tenant.policy) if attempt.principal.challenge else result
