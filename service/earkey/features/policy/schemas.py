"""The policy's fields, constraints and defaults, and the bodies derived from them."""

from functools import lru_cache
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, create_model

from earkey.api.schemas import Label, RequestBody, Timestamp

_UNSAFE_SCHEMES = frozenset({"http", "javascript", "vbscript", "data", "blob", "file", "about", "ftp", "ws", "wss"})


def _validate_return_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme in _UNSAFE_SCHEMES or (parts.scheme == "https" and not parts.hostname) or "@" in parts.netloc:
        raise ValueError("Must be an https address or an app's own scheme, without credentials")
    return url


EngineName = Literal["learned", "paper"]
LivenessMode = Literal["off", "report", "require"]  # From the weakest to the strictest.
Weight = Annotated[float, Field(ge=0, le=1)]
Fmr = Annotated[float, Field(ge=1e-9, le=0.5)]
Score = Annotated[float, Field(ge=0, le=20)]
FailureCount = Annotated[int, Field(ge=1, le=1000)]
Version = Annotated[int, Field(ge=1, lt=2**31)]
# As a browser writes it in `Origin`: lower case, no path, no wildcard.
Origin = Annotated[
    str, StringConstraints(max_length=200, pattern=r"^[a-z][a-z0-9+.-]*://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?$")
]
# Printable ASCII without a backslash, which browsers read as a slash.
ReturnUrl = Annotated[
    str,
    StringConstraints(max_length=2000, pattern=r"^[a-z][a-z0-9+.-]*:[\x21-\x5b\x5d-\x7e]+$"),
    AfterValidator(_validate_return_url),
]


class Policy(BaseModel):
    """Of `target_fmr` and `threshold`, the pinned one is set and the other is null."""

    model_config = ConfigDict(frozen=True)

    engine: EngineName = "learned"
    alpha: Weight = 0.5
    beta: Weight = 0.5
    target_fmr: Fmr | None = 0.001
    threshold: Score | None = None
    min_ear_score: Score = 0.7
    min_gesture_score: Score = 1.0
    allow_single_trait: bool = False
    delay_after: FailureCount | None = 5
    lock_after: FailureCount | None = 20
    daily_failures: FailureCount | None = 20
    reject_replays: bool = True
    adapt: bool = True
    reveal_scores: bool = False
    retention_days: Annotated[int, Field(ge=1, le=36500)] = 1095
    check_ear: bool = True
    allowed_origins: Annotated[list[Origin], Field(max_length=50)] = []
    display_name: Label | None = None
    allowed_return_urls: Annotated[list[ReturnUrl], Field(max_length=50)] = []
    liveness: LivenessMode = "report"


@lru_cache(maxsize=1024)
def decode_policy(document: str) -> Policy:
    """The stored document uses the wire names. A field added by a later release takes its default."""
    return Policy.model_validate_json(document)


class ChangeOptions(RequestBody):
    confirm: bool = Field(
        False,
        description="Required to raise the false-match rate over 1%, to lower `min_gesture_score` under 0.5, "
        "or to set a `retention_days` that erases users now.",
    )
    expected_version: Version | None = Field(None, description="Fail with 409 if another version is active.")


def _build_change_model() -> Any:
    """Every field of `Policy`, optional and without a default. The pinned fields cannot be set to null."""
    annotations = {name: info.rebuild_annotation() for name, info in Policy.model_fields.items()}
    annotations |= {"target_fmr": Fmr, "threshold": Score}
    fields: dict[str, Any] = {name: (type_, Field(default_factory=lambda: None)) for name, type_ in annotations.items()}
    return create_model("PolicyFields", __base__=ChangeOptions, **fields)


class PolicyChange(_build_change_model()):  # type: ignore[misc]
    """Omitted fields keep their values."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"alpha": 0.6, "target_fmr": 0.001}]})


class Restore(ChangeOptions):
    version: Version = Field(examples=[1])


class PolicyInForce(Policy):
    """With both `target_fmr` and `threshold`: the pinned one as given, the other derived from it."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    target_fmr: float
    threshold: float
    pinned: Literal["target_fmr", "threshold"]
    version: int


class PolicyVersion(BaseModel):
    version: int
    created_at: Timestamp
    actor: str
    policy: Policy
