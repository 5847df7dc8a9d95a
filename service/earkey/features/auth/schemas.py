"""API key bodies."""

import time
from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from earkey.api.schemas import Name, RequestBody, ResponseBody, Timestamp

KeyScope = Literal["admin", "read", "enroll", "verify", "export", "users"]
ALL_SCOPES: list[KeyScope] = list(get_args(KeyScope))
MAX_GRACE_SECONDS = 7 * 86400


def _require_future(value: datetime) -> datetime:
    if not time.time() < value.timestamp() < 2**37:
        raise ValueError("Must be in the future, and before the year 6000")
    return value


FutureTime = Annotated[AwareDatetime, Field(strict=False), AfterValidator(_require_future)]


class KeyRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "backend", "scopes": ["enroll", "verify"]}]})

    name: Name = "unnamed"
    scopes: Annotated[list[KeyScope], Field(min_length=1, max_length=20)]
    rate_limit: int = Field(30_000, ge=1, le=10_000_000, description="Requests a minute, over all replicas.")
    expires_at: FutureTime | None = None


class RotationRequest(RequestBody):
    grace_seconds: int = Field(0, ge=0, le=MAX_GRACE_SECONDS, description="How long the old key and its tokens work.")
    expires_at: FutureTime | None = Field(None, description="Of the new key. By default that of the old key.")


class ApiKey(ResponseBody):
    id: str
    name: str
    prefix: str = Field(description="The key's first characters, to identify it.")
    scopes: list[KeyScope]
    rate_limit: int
    created_at: Timestamp
    revoked_at: Timestamp | None
    expires_at: Timestamp | None


class IssuedKey(ApiKey):
    api_key: str = Field(description="Returned only once.")


class OwnKey(ApiKey):
    tenant: str


class KeyList(BaseModel):
    items: list[ApiKey]
