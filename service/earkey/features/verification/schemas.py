"""Verification bodies and queries."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from earkey.api.schemas import DEFAULT_PROFILE, Name, Reference, ResponseBody, Timestamp
from earkey.biometrics.liveness import LivenessStatus
from earkey.features.audit.schemas import AuditEntry, EntryQuery
from earkey.features.calibration.schemas import CalibrationStatus
from earkey.features.policy.schemas import Policy

Verdict = Literal["accept", "reject"]
Reason = Literal["below_threshold", "ear_below_floor", "gesture_below_floor", "replay", "liveness_not_passed"]

MAX_OVERVIEW_ATTEMPTS = 2000


class VerifyForm(BaseModel):
    user_id: Name = Field(examples=["u1"])
    profile: Name = DEFAULT_PROFILE
    any_profile: bool = Field(False, description="Match all of the user's profiles, within the same false-match rate.")
    signature: str | None = Field(None, description="For a bound profile: base64 of an ECDSA signature, DER or r||s.")

    @model_validator(mode="after")
    def _check_profile_choice(self) -> Self:
        if self.any_profile and "profile" in self.model_fields_set:
            raise ValueError("Give `profile` or `any_profile`, not both")
        return self


class TraitScores(BaseModel):
    """-log10 of the share of impostors who score at least as high: 0 is no evidence, 3 is one in 1,000."""

    ear: float | None
    gesture: float
    fused: float


class DecisionOnly(BaseModel):
    """The response to a challenge token, unless the policy has `reveal_scores`."""

    id: str
    decision: Verdict


class Verification(ResponseBody):
    id: str
    user_id: str
    profile: str = Field(description="With `any_profile`, the best match. Empty once the profile is erased.")
    decision: Verdict
    reasons: list[Reason]
    scores: TraitScores
    threshold: float
    alpha: float
    beta: float
    policy_version: int
    calibration: CalibrationStatus
    generation: str
    liveness: LivenessStatus = "unavailable"
    device_bound: bool = Field(False, description="The profile's device key signed the request.")
    locked_user: bool = Field(False, description="This attempt locked the user.")

    def redact_for_token(self, policy: Policy) -> Verification | DecisionOnly:
        return self if policy.reveal_scores else DecisionOnly(id=self.id, decision=self.decision)


class PastVerification(Verification):
    at: Timestamp
    challenge: str | None = None
    reference: Reference | None = None

    @classmethod
    def from_entry(cls, entry: AuditEntry) -> Self:
        return cls.model_validate({"profile": "", **entry.detail, **dict(entry), "decision": entry.outcome})


class VerificationFilter(EntryQuery):
    decision: Verdict | None = None


class Overview(BaseModel):
    since: Timestamp = Field(description=f"Later than requested if over {MAX_OVERVIEW_ATTEMPTS} attempts came since.")
    truncated: bool
    accepted: int
    rejected: int
    reasons: dict[str, int] = Field(description="Of rejections; one can have several.")
    refusals: dict[str, int] = Field(description="Attempts that got no decision, by error code.")
    liveness: dict[str, int] = Field(description="Decisions, by liveness result.")


class SampleQuality(BaseModel):
    usable: bool
    code: str | None = None
    detail: str | None = Field(None, description="A hint that an app can show.")
    quality: float | None = Field(None, description="Of a usable ear; higher is better.")


class SampleReport(BaseModel):
    """One entry for each part, in the order sent."""

    usable: bool = Field(description="Whether all ears and gestures are.")
    ears: list[SampleQuality]
    gestures: list[SampleQuality]
    liveness: LivenessStatus
