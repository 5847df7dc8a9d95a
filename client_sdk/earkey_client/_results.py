"""The result types. Unknown response fields are ignored, for compatibility with newer servers.

A result that can describe a failure is true in an `if` only on success.
"""

from dataclasses import dataclass, field, is_dataclass
from datetime import datetime
from functools import cache
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

type CalibrationStatus = Literal["measured", "provisional"]
type ChallengeStatus = Literal["pending", "completed", "expired", "cancelled"]
type Decision = Literal["accept", "reject"]
type LivenessMode = Literal["off", "report", "require"]
type LivenessStatus = Literal["passed", "failed", "unavailable"]
type Mode = Literal["create", "add", "replace"]
type Purpose = Literal["enroll", "verify"]


@dataclass(frozen=True)
class Scores:
    """-log10 of the fraction of impostors who score at least as high."""

    ear: float | None
    gesture: float
    fused: float


@dataclass(frozen=True)
class Verification:
    """True only if accepted. With a challenge token, only `id` and `decision` are set."""

    id: str
    decision: Decision
    user_id: str | None = None
    profile: str | None = None
    reasons: list[str] = field(default_factory=list)
    scores: Scores | None = None
    threshold: float | None = None
    alpha: float | None = None
    beta: float | None = None
    policy_version: int | None = None
    calibration: CalibrationStatus | None = None
    generation: str | None = None
    at: datetime | None = None
    reference: str | None = None
    challenge: str | None = None
    liveness: LivenessStatus | None = None
    device_bound: bool | None = None
    locked_user: bool | None = None

    @property
    def accepted(self) -> bool:
        return self.decision == "accept"

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Skipped:
    part: str
    index: int
    code: str
    detail: str


@dataclass(frozen=True)
class Enrolment:
    """With a challenge token, only `id` and `skipped` are set."""

    id: str
    skipped: list[Skipped]
    user_id: str | None = None
    profile: str | None = None
    mode: Mode | None = None
    ears: int | None = None
    gestures: int | None = None
    calibration: CalibrationStatus | None = None
    liveness: LivenessStatus | None = None
    device_bound: bool | None = None


@dataclass(frozen=True)
class SampleQuality:
    usable: bool
    code: str | None
    detail: str | None
    quality: float | None

    def __bool__(self) -> bool:
        return self.usable


@dataclass(frozen=True)
class SampleReport:
    """True only if `usable`."""

    usable: bool
    ears: list[SampleQuality]
    gestures: list[SampleQuality]
    liveness: LivenessStatus | None = None

    def __bool__(self) -> bool:
        return self.usable


@dataclass(frozen=True)
class IssuedChallenge:
    id: str
    expires_at: datetime
    token: str = field(repr=False)
    capture_url: str = field(repr=False)


class _ChallengeOutcome:
    status: ChallengeStatus
    purpose: Purpose
    result: dict[str, Any] | None

    @property
    def verification(self) -> Verification | None:
        return deserialize(Verification, self.result) if self.purpose == "verify" else None

    @property
    def enrollment(self) -> Enrolment | None:
        return deserialize(Enrolment, self.result) if self.purpose == "enroll" else None

    @property
    def accepted(self) -> bool:
        """Whether this is a completed verification with the decision `accept`. An enrollment is never accepted."""
        return self.status == "completed" and bool(self.verification)

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Challenge(_ChallengeOutcome):
    """True only if `accepted`. `result` is the raw JSON of `verification` or `enrollment`."""

    id: str
    status: ChallengeStatus
    user_id: str
    purpose: Purpose
    profile: str  # Empty with `any_profile`.
    reference: str | None
    mode: Mode | None
    consent: str | None
    refusals: int
    expires_at: datetime
    result: dict[str, Any] | None
    created_at: datetime | None = None
    return_url: str | None = None
    description: str | None = None
    ttl_seconds: int | None = None
    target_fmr: float | None = None
    min_ear_score: float | None = None
    min_gesture_score: float | None = None
    liveness: LivenessMode | None = None
    bind_device: bool = False
    any_profile: bool = False


@dataclass(frozen=True)
class CurrentChallenge(_ChallengeOutcome):
    """A challenge as the holder of its token sees it. True only if `accepted`."""

    id: str
    status: ChallengeStatus
    purpose: Purpose
    mode: Mode | None
    tenant: str
    display_name: str
    description: str | None
    return_url: str | None
    expires_at: datetime
    expires_in: float
    attempts_left: int
    bind_device: bool
    device_key_ids: list[str]
    signature_required: bool
    liveness: LivenessMode
    locked: bool
    retry_after: int | None
    result: dict[str, Any] | None


@dataclass(frozen=True)
class Policy:
    """In `PolicyVersion`, `version` and `pinned` are None, and only one of `target_fmr` and `threshold` is set."""

    engine: str
    alpha: float
    beta: float
    target_fmr: float | None
    threshold: float | None
    min_ear_score: float
    min_gesture_score: float
    allow_single_trait: bool
    delay_after: int | None
    lock_after: int | None
    daily_failures: int | None
    reject_replays: bool
    adapt: bool
    reveal_scores: bool
    retention_days: int
    check_ear: bool
    allowed_origins: list[str]
    version: int | None = None
    pinned: Literal["target_fmr", "threshold"] | None = None
    display_name: str | None = None
    allowed_return_urls: list[str] = field(default_factory=list)
    liveness: LivenessMode = "report"


@dataclass(frozen=True)
class PolicyVersion:
    version: int
    created_at: datetime
    actor: str
    policy: Policy


@dataclass(frozen=True)
class Forecast:
    policy: Policy
    calibration: CalibrationStatus
    expected: dict[str, Any]
    recent_decisions: int
    would_change: list[dict[str, Any]]
    would_erase: int
    recent_accepted: int | None = None


@dataclass(frozen=True)
class Calibration:
    status: CalibrationStatus
    generation: str
    engine: str
    model_hash: str
    built_at: datetime
    rebuild_due: bool
    users: int
    evidence: dict[str, Any]


@dataclass(frozen=True)
class Sample:
    id: str
    trait: Literal["ear", "gesture"]
    origin: Literal["enrolled", "added", "adapted"]
    created_at: datetime


@dataclass(frozen=True)
class Profile:
    name: str
    consent: str
    consented_at: datetime
    has_gyroscope: bool
    created_at: datetime
    samples: list[Sample]
    device_key_id: str | None = None


@dataclass(frozen=True)
class User:
    """`profiles` is None in the result of `list_users`."""

    user_id: str
    created_at: datetime
    active_at: datetime
    failures: int
    locked: bool
    wait_until: datetime | None
    profiles: list[Profile] | None = None


@dataclass(frozen=True)
class ApiKey:
    """`api_key` is set only by `create_key` and `rotate_key`."""

    id: str
    name: str
    prefix: str
    scopes: list[str]
    rate_limit: int
    created_at: datetime
    revoked_at: datetime | None
    api_key: str | None = field(default=None, repr=False)
    expires_at: datetime | None = None


@dataclass(frozen=True)
class Refusal:
    """An attempt that ended in an error instead of a decision."""

    id: str
    at: datetime
    purpose: Purpose
    code: str
    message: str | None


@dataclass(frozen=True)
class Overview:
    """Counts of the verification attempts after `since`."""

    since: datetime
    truncated: bool
    accepted: int
    rejected: int
    reasons: dict[str, int]
    refusals: dict[str, int]
    liveness: dict[LivenessStatus, int] = field(default_factory=dict)


@dataclass(frozen=True)
class AuditEntry:
    id: str
    at: datetime
    action: str
    actor: str
    user_id: str | None
    outcome: str | None
    detail: dict[str, Any]


@dataclass(frozen=True)
class Page[Item]:
    """True only if `items` is not empty."""

    items: list[Item]
    next_cursor: str | None = None

    def __bool__(self) -> bool:
        return bool(self.items)


_get_field_types = cache(get_type_hints)


def deserialize(annotation: Any, value: Any) -> Any:
    """Convert the parsed JSON `value` to the type `annotation`."""
    if value is None:
        return None
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        return deserialize(arguments[0], value)
    if origin is list:
        return [deserialize(arguments[0], item) for item in value]
    if origin is Page:
        return Page([deserialize(arguments[0], item) for item in value["items"]], value.get("next_cursor"))
    if isinstance(annotation, type) and is_dataclass(annotation):
        types = _get_field_types(annotation)
        return annotation(**{name: deserialize(types[name], value[name]) for name in types if name in value})
    return datetime.fromisoformat(value) if annotation is datetime else value
