"""Challenge bodies."""

from pydantic import BaseModel, ConfigDict, Field

from earkey.api.schemas import Mode, Name, Purpose, Reference, RequestBody, ResponseBody, Timestamp
from earkey.features.challenges.options import ChallengeOptions
from earkey.features.challenges.repository import ChallengeStatus
from earkey.features.enrollment.schemas import Enrolled, EnrolledOnly
from earkey.features.policy.schemas import LivenessMode
from earkey.features.verification.schemas import DecisionOnly, Verification


class ChallengeRequest(ChallengeOptions, RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user_id": "u1", "purpose": "verify"}]})

    user_id: Name
    purpose: Purpose
    profile: Name | None = None
    reference: Reference | None = Field(None, description="Your own, such as the id of the payment.")
    mode: Mode | None = Field(None, description="To enroll; `create` by default.")
    consent: Reference | None = Field(None, description="To enroll; required for `create`.")
    ttl_seconds: int | None = Field(None, ge=30, le=900, description="By default 120 to verify, 600 to enroll.")


class IssuedChallenge(BaseModel):
    id: str
    token: str = Field(description="For the phone. Returned only once.")
    expires_at: Timestamp
    capture_url: str = Field(description="The capture page for this challenge, with the token in its fragment.")


class Challenge(ChallengeOptions, ResponseBody):
    id: str
    status: ChallengeStatus = Field(description="`expired` also after three 422s, or when its API key ends.")
    user_id: str
    purpose: Purpose
    profile: str = Field(description="Empty with `any_profile`; `result.profile` names the match.")
    reference: str | None
    mode: Mode | None
    consent: str | None
    refusals: int
    ttl_seconds: int
    created_at: Timestamp
    expires_at: Timestamp
    result: Verification | Enrolled | None = Field(description="The full response of `/verify` or `/enroll`.")


class OwnChallenge(BaseModel):
    id: str
    purpose: Purpose
    mode: Mode | None
    tenant: str = Field(description="The tenant's name.")
    display_name: str = Field(description="The name to show to the user.")
    description: str | None
    return_url: str | None = Field(description="Add `challenge_id` to its query, never the outcome.")
    expires_at: Timestamp
    expires_in: float = Field(description="Seconds, for a phone whose clock is wrong.")
    attempts_left: int = Field(description="How many more 422s end the challenge.")
    bind_device: bool
    device_key_ids: list[str] = Field(description="The hex SHA-256 of each device key that may sign.")
    signature_required: bool
    liveness: LivenessMode
    locked: bool
    retry_after: int | None = Field(description="Seconds until the user may try.")


class OwnChallengeStatus(OwnChallenge):
    status: ChallengeStatus
    result: Verification | DecisionOnly | EnrolledOnly | None = Field(description="As `/verify` or `/enroll` gave it.")
