"""`/audit`."""

from typing import Annotated

from fastapi import APIRouter, Query

from earkey.api.dependencies import DatabaseDep
from earkey.api.schemas import Page
from earkey.features.audit import service
from earkey.features.audit.schemas import AuditEntry, AuditFilter
from earkey.features.auth.dependencies import AdminPrincipal

router = APIRouter(tags=["audit"])


@router.get("/audit")
def read_audit_log(
    query: Annotated[AuditFilter, Query()], principal: AdminPrincipal, database: DatabaseDep
) -> Page[AuditEntry]:
    """Scope `admin`. Decisions, refused attempts and changes, newest first."""
    return service.list_entries(database, principal.tenant.id, query)
