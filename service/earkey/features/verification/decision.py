"""The rule for one attempt, and the reasons to reject it."""

import math
from dataclasses import replace

from earkey.biometrics.fusion import Decision, Rule, resolve_rule
from earkey.biometrics.liveness import LivenessStatus
from earkey.features.calibration.version import CalibrationVersion
from earkey.features.challenges.options import ChallengeOptions
from earkey.features.policy.rules import build_tuning
from earkey.features.policy.schemas import LivenessMode
from earkey.features.tenants.repository import Tenant


def resolve_attempt_rule(
    version: CalibrationVersion, tenant: Tenant, options: ChallengeOptions, profile_count: int
) -> Rule:
    """The stricter of the policy and the challenge, with a Bonferroni correction for `profile_count` comparisons."""
    rule = version.get_rule(tenant)
    if profile_count == 1 and not (options.target_fmr or options.min_ear_score or options.min_gesture_score):
        return rule
    tuning = replace(
        build_tuning(tenant.policy),
        threshold=None,
        target_fmr=min(rule.target_fmr, options.target_fmr or 1) / profile_count,
        min_ear_score=max(rule.min_ear_score, options.min_ear_score or 0),
        # The correction also keeps the rate at which a stolen ear passes.
        min_gesture_score=max(rule.min_gesture_score, options.min_gesture_score or 0) + math.log10(profile_count),
    )
    stricter_rule = resolve_rule(tuning, version.calibration)
    return replace(stricter_rule, threshold=max(stricter_rule.threshold, rule.threshold))


def list_reject_reasons(
    decision: Decision, is_replay: bool, liveness_mode: LivenessMode, liveness: LivenessStatus
) -> list[str]:
    guards = {"replay": is_replay, "liveness_not_passed": liveness_mode == "require" and liveness != "passed"}
    return [*decision.reasons, *(reason for reason, applies in guards.items() if applies)]
