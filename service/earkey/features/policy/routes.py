"""`/policy`."""

from typing import Annotated

from fastapi import APIRouter, Query

from earkey.api.dependencies import DatabaseDep
from earkey.api.openapi import BODY_STATUSES, describe_problems
from earkey.api.schemas import Page, PageSize
from earkey.features.auth.dependencies import AdminPrincipal, ReadPrincipal
from earkey.features.calibration.dependencies import CalibrationCacheDep
from earkey.features.policy import service
from earkey.features.policy.preview import Forecast, preview_change
from earkey.features.policy.schemas import PolicyChange, PolicyInForce, PolicyVersion, Restore, Version

router = APIRouter(prefix="/policy", tags=["policy"])


@router.get("", responses=describe_problems(409))
def read_policy(principal: ReadPrincipal, calibrations: CalibrationCacheDep) -> PolicyInForce:
    """Scope `read`."""
    return service.get_policy(calibrations, principal.tenant)


@router.patch("", responses=describe_problems(409, *BODY_STATUSES))
def change_policy(
    change: PolicyChange, principal: AdminPrincipal, database: DatabaseDep, calibrations: CalibrationCacheDep
) -> PolicyInForce:
    """Scope `admin`. Creates a version, which every replica applies from its next request."""
    return service.update_policy(database, calibrations, principal, change)


@router.post("/restore", responses=describe_problems(404, 409, *BODY_STATUSES))
def restore_policy(
    restore: Restore, principal: AdminPrincipal, database: DatabaseDep, calibrations: CalibrationCacheDep
) -> PolicyInForce:
    """Scope `admin`. Creates a version that equals an earlier one."""
    return service.update_policy(database, calibrations, principal, restore)


@router.post("/preview", responses=describe_problems(*BODY_STATUSES))
def preview_policy(
    principal: ReadPrincipal,
    database: DatabaseDep,
    calibrations: CalibrationCacheDep,
    change: PolicyChange | None = None,
) -> Forecast:
    """Scope `read`. The effect of a change under the active calibration. Saves nothing."""
    return preview_change(database, calibrations, principal.tenant, change or PolicyChange())


@router.get("/history")
def list_policy_versions(
    principal: ReadPrincipal,
    database: DatabaseDep,
    cursor: Annotated[Version | None, Query()] = None,
    limit: Annotated[PageSize, Query()] = 50,
) -> Page[PolicyVersion]:
    """Scope `read`. Newest first."""
    return service.list_versions(database, principal.tenant.id, cursor, limit)
