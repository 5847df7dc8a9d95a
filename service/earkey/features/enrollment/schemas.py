"""Enrollment bodies."""

from pydantic import BaseModel, Field

from earkey.api.schemas import DEFAULT_PROFILE, Mode, Name, Reference, ResponseBody
from earkey.biometrics.enrollment import Skipped
from earkey.biometrics.liveness import LivenessStatus
from earkey.features.calibration.schemas import CalibrationStatus
from earkey.features.policy.schemas import Policy


class EnrollForm(BaseModel):
    user_id: Name = Field(examples=["u1"])
    consent: Reference | None = Field(None, description="Your reference; required to create.", examples=["form-v1"])
    profile: Name = DEFAULT_PROFILE
    mode: Mode = "create"
    device_key: str | None = Field(None, description="Binds the profile: base64 of a P-256 SubjectPublicKeyInfo.")


class EnrolledOnly(BaseModel):
    """The response to a challenge token."""

    id: str
    skipped: list[Skipped]


class Enrolled(ResponseBody):
    id: str
    user_id: str
    profile: str
    mode: Mode
    ears: int = Field(description="How many the profile now holds.")
    gestures: int
    skipped: list[Skipped]
    calibration: CalibrationStatus
    liveness: LivenessStatus = "unavailable"
    device_bound: bool = False

    def redact_for_token(self, _policy: Policy) -> EnrolledOnly:
        return EnrolledOnly(id=self.id, skipped=self.skipped)
