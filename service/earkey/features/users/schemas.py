"""User bodies and queries."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from earkey.api.schemas import Cursor, Name, PageSize, Purpose, Timestamp
from earkey.features.audit.schemas import AuditEntry
from earkey.features.users.sample_repository import Modality, Origin


class UserFilter(BaseModel):
    prefix: Cursor = Field("", description="Only ids that start with this.")
    cursor: Cursor = ""
    limit: PageSize = 50


class ErasureQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelled `profile` must not erase the whole user.

    profile: Name | None = Field(None, description="Erase only this profile. Erasing the last one erases the user.")
    keep_user: bool = Field(False, description="Fail with 409 instead of erasing the user.")


class AdaptedSampleQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sample: Name | None = Field(None, description="Erase only the adapted sample with this id.")


class UserSummary(BaseModel):
    user_id: str
    created_at: Timestamp
    active_at: Timestamp = Field(description="The latest enrollment or decision. Retention counts from here.")
    failures: int = Field(description="Consecutive.")
    locked: bool
    wait_until: Timestamp | None


class Sample(BaseModel):
    id: str
    trait: Modality
    origin: Origin
    created_at: Timestamp


class Profile(BaseModel):
    name: str
    consent: str
    consented_at: Timestamp
    has_gyroscope: bool
    created_at: Timestamp
    device_key_id: str | None = Field(description="The hex SHA-256 of the device key, if the profile is bound.")
    samples: list[Sample]


class User(UserSummary):
    profiles: list[Profile]


class RefusedAttempt(BaseModel):
    id: str
    at: Timestamp
    purpose: Purpose
    code: str
    message: str


class ExportedSample(Sample):
    profile: str
    jpeg_base64: str | None = Field(None, description="An ear, with its margin.")
    gesture: dict[str, Any] | None = Field(None, description="A gesture document, as `/enroll` takes it.")


class Export(User):
    samples: list[ExportedSample]
    history: list[AuditEntry]
