"""`/calibration`."""

from typing import Annotated

from fastapi import APIRouter

from earkey.api.dependencies import WorkQueueDep, inject_state
from earkey.features.auth.dependencies import AnyPrincipal, ReadPrincipal
from earkey.features.calibration.schemas import CalibrationState
from earkey.features.calibration.service import CalibrationService

router = APIRouter(prefix="/calibration", tags=["calibration"])

ServiceDep = Annotated[CalibrationService, inject_state("calibration_service")]


@router.get("")
def read_calibration(principal: ReadPrincipal, service: ServiceDep) -> CalibrationState:
    """Scope `read`. The active calibration, and how much evidence it rests on."""
    return service.get_state(principal.tenant.id)


@router.post("")
async def recalibrate(principal: AnyPrincipal, service: ServiceDep, work_queue: WorkQueueDep) -> CalibrationState:
    """Scope `admin`. Builds a calibration from the tenant's users, and responds when it is active."""
    principal.require_scope("admin")
    return await service.recalibrate(principal, work_queue)
