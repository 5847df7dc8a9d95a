"""What a backend may set for one challenge. Stored as JSON under the wire names."""

from pydantic import BaseModel, Field

from earkey.api.schemas import Label
from earkey.features.policy.schemas import Fmr, LivenessMode, ReturnUrl, Score


class ChallengeOptions(BaseModel):
    return_url: ReturnUrl | None = Field(None, description="Must be in the policy's `allowed_return_urls`.")
    description: Label | None = Field(None, description="Shown to the user as text.")
    target_fmr: Fmr | None = Field(None, description="To verify. No higher than the policy's.")
    min_ear_score: Score | None = Field(None, description="To verify. No lower than the policy's.")
    min_gesture_score: Score | None = Field(None, description="To verify. No lower than the policy's.")
    liveness: LivenessMode | None = Field(None, description="No weaker than the policy's.")
    bind_device: bool = Field(False, description="To enroll: the phone must send a `device_key`.")
    any_profile: bool = Field(False, description="To verify: match all profiles, within the same false-match rate.")
