"""Audit log entries and filters."""

from typing import Any

from pydantic import AwareDatetime, BaseModel, Field

from earkey.api.schemas import Cursor, Name, PageSize, Timestamp


class AuditEntry(BaseModel):
    id: str
    at: Timestamp
    action: str
    actor: str = Field(description="The id of the API key, or `cli` or `system`.")
    user_id: str | None
    outcome: str | None = Field(description="A decision, or an error code.")
    detail: dict[str, Any]


class PageQuery(BaseModel):
    cursor: Cursor | None = None
    limit: PageSize = 50


class EntryQuery(PageQuery):
    user_id: Name | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None


class AuditFilter(EntryQuery):
    action: Name | None = None
    outcome: Name | None = None
