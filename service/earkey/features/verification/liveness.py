"""Applies the liveness check to an upload."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from earkey.api.multipart import Upload
from earkey.biometrics.ear.sample import Ear
from earkey.biometrics.liveness import LivenessStatus, check_liveness
from earkey.errors import EarkeyError
from earkey.features.auth.principal import Principal
from earkey.features.policy.schemas import LivenessMode
from earkey.telemetry import STAGE_SECONDS


def resolve_liveness_mode(principal: Principal) -> LivenessMode:
    """The stricter of the policy's and the challenge's."""
    challenge_mode = principal.challenge and principal.challenge.parsed_options.liveness
    return max(principal.tenant.policy.liveness, challenge_mode or "off", key=get_args(LivenessMode).index)


def assess_liveness(upload: Upload, ears: Sequence[Ear], mode: LivenessMode) -> LivenessStatus:
    """The i-th clip belongs to the i-th gesture. Several clips pass if more of them pass than fail."""
    gestures = upload.get_parts("gesture")
    clips, clip_times = (upload.get_parts(name, max_count=len(gestures)) for name in ("clip", "clip_times"))
    if len(clips) != len(clip_times):
        part = "clip" if len(clips) < len(clip_times) else "clip_times"
        raise EarkeyError("missing_part", "Send one `clip_times` part for each `clip` part.", part=part)
    if mode == "off" or not clips:
        return "unavailable"
    frames = [ear.frame for ear in ears]
    with STAGE_SECONDS.labels("liveness").time():
        counts = Counter(check_liveness(*parts, frames) for parts in zip(clips, clip_times, gestures, strict=False))
    return "passed" if counts["passed"] > counts["failed"] else "failed" if counts["failed"] else "unavailable"
