"""Creates, reads and cancels challenges."""

import time
from typing import get_args

from earkey.api.schemas import DEFAULT_PROFILE, Purpose
from earkey.errors import EarkeyError
from earkey.features.audit.repository import record_event
from earkey.features.auth.principal import Principal
from earkey.features.calibration.cache import CalibrationCache
from earkey.features.challenges import repository
from earkey.features.challenges.options import ChallengeOptions
from earkey.features.challenges.repository import MAX_ERROR_COUNT, TOKEN_PREFIX, ChallengeRecord
from earkey.features.challenges.schemas import Challenge, ChallengeRequest, IssuedChallenge, OwnChallengeStatus
from earkey.features.enrollment.preconditions import check_enrollment_target
from earkey.features.enrollment.schemas import Enrolled, EnrollForm
from earkey.features.policy.rules import is_return_url_allowed
from earkey.features.policy.schemas import LivenessMode
from earkey.features.policy.service import check_passable
from earkey.features.tenants.repository import Tenant
from earkey.features.users import repository as user_repository
from earkey.features.users.device_binding import compute_key_id
from earkey.features.users.lockout import check_lockout, compute_retry_after
from earkey.features.verification.decision import resolve_attempt_rule
from earkey.features.verification.liveness import resolve_liveness_mode
from earkey.features.verification.schemas import Verification
from earkey.storage.database import Database
from earkey.storage.ids import generate_ordered_id, generate_secret

_DEFAULT_TTL_SECONDS: dict[Purpose, int] = {"verify": 120, "enroll": 600}
_PURPOSE_FIELDS: dict[Purpose, tuple[str, ...]] = {
    "enroll": ("mode", "consent", "bind_device"),
    "verify": ("target_fmr", "min_ear_score", "min_gesture_score", "any_profile"),
}


def create_challenge(
    database: Database, calibrations: CalibrationCache, principal: Principal, request: ChallengeRequest, base_url: str
) -> IssuedChallenge:
    """Raises the error that the phone would get whatever it sent, so that the user does not lift in vain."""
    principal.require_scope(request.purpose)
    _check_request(request, principal.tenant)
    _check_overrides(request, principal.tenant, calibrations)
    now, token = time.time(), generate_secret(TOKEN_PREFIX)
    challenge = ChallengeRecord(
        id=generate_ordered_id(),
        key_id=principal.key_id,
        user_id=request.user_id,
        purpose=request.purpose,
        profile="" if request.any_profile else request.profile or DEFAULT_PROFILE,
        mode=request.mode or "create" if request.purpose == "enroll" else None,
        consent=request.consent,
        reference=request.reference,
        options=request.model_dump_json(include=set(ChallengeOptions.model_fields), exclude_defaults=True),
        created_at=now,
        expires_at=now + (request.ttl_seconds or _DEFAULT_TTL_SECONDS[request.purpose]),
    )
    with database.write(principal.tenant.id) as connection:
        user_repository.pin_user(connection, request.user_id)  # A concurrent erasure then deletes this challenge too.
        if challenge.purpose == "enroll":
            check_enrollment_target(connection, EnrollForm.model_validate(challenge, from_attributes=True))
        else:
            owner = user_repository.get_user(connection, request.user_id)
            if challenge.profile:
                owner.get_profile(challenge.profile)
            check_lockout(owner.user, principal.tenant.policy, now)
        repository.insert_challenge(connection, challenge, token)
    capture_url = f"{base_url.rstrip('/')}/capture#token={token}"
    return IssuedChallenge.model_validate({**vars(challenge), "token": token, "capture_url": capture_url})


def get_challenge(database: Database, principal: Principal, challenge_id: str) -> Challenge:
    principal.require_scope("read", "enroll", "verify")
    with database.read(principal.tenant.id) as connection:
        challenge = repository.get_challenge(connection, challenge_id)
    principal.require_scope("read", challenge.purpose)
    derived = {
        "status": challenge.status,
        "refusals": challenge.error_count,
        "ttl_seconds": round(challenge.expires_at - challenge.created_at),
        "result": _parse_result(challenge),
    }
    return Challenge.model_validate(vars(challenge) | dict(challenge.parsed_options) | derived)


def get_own_challenge(database: Database, principal: Principal) -> OwnChallengeStatus:
    challenge, tenant, now = principal.require_challenge(), principal.tenant, time.time()
    options, result, owner = challenge.parsed_options, _parse_result(challenge), None
    if challenge.purpose == "verify":
        with database.read(tenant.id) as connection:
            owner = user_repository.find_user(connection, challenge.user_id)
    profiles = [profile for profile in owner.profiles if challenge.profile in ("", profile.name)] if owner else []
    key_ids = [compute_key_id(profile.device_key) for profile in profiles]
    derived = {
        "tenant": tenant.name,
        "display_name": tenant.policy.display_name or tenant.name,
        "expires_in": max(0, challenge.expires_at - now),
        "attempts_left": MAX_ERROR_COUNT - challenge.error_count,
        "device_key_ids": sorted({key_id for key_id in key_ids if key_id}),
        "signature_required": bool(key_ids) and all(key_ids),
        "liveness": resolve_liveness_mode(principal),
        "locked": bool(owner and owner.user.locked),
        "retry_after": compute_retry_after(owner.user, tenant.policy, now) if owner else None,
        "status": challenge.status,
        "result": result and result.redact_for_token(tenant.policy),
    }
    return OwnChallengeStatus.model_validate(vars(challenge) | dict(options) | derived)


def cancel_challenge(database: Database, principal: Principal, challenge_id: str) -> None:
    with database.write(principal.tenant.id) as connection:
        is_cancelled = repository.cancel_challenge(connection, challenge_id)
        challenge = repository.get_challenge(connection, challenge_id)
        principal.require_scope("admin", challenge.purpose)
        if challenge.result:
            raise EarkeyError("challenge_completed", "This challenge has a result already. Read it instead.")
        if is_cancelled:
            detail = {"challenge": challenge.id, "reference": challenge.reference}
            record_event(connection, "challenge.cancel", principal.key_id, user_id=challenge.user_id, **detail)


def _parse_result(challenge: ChallengeRecord) -> Verification | Enrolled | None:
    if challenge.result is None:
        return None
    return (Verification if challenge.purpose == "verify" else Enrolled).model_validate_json(challenge.result)


def _check_request(request: ChallengeRequest, tenant: Tenant) -> None:
    for purpose, names in _PURPOSE_FIELDS.items():
        for name in names:
            if purpose != request.purpose and getattr(request, name) != ChallengeRequest.model_fields[name].default:
                raise EarkeyError("invalid_request", f"`{name}` goes with `purpose: {purpose}` only.", part=name)
    if request.any_profile and request.profile:
        raise EarkeyError("invalid_request", "Give `profile` or `any_profile`, not both.", part="any_profile")
    if request.return_url and not is_return_url_allowed(tenant.policy, request.return_url):
        detail = "`return_url` must equal one of the policy's `allowed_return_urls`, apart from its query."
        raise EarkeyError("return_url_not_allowed", detail, part="return_url")


def _check_overrides(request: ChallengeRequest, tenant: Tenant, calibrations: CalibrationCache) -> None:
    modes, policy = get_args(LivenessMode), tenant.policy
    if request.liveness and modes.index(request.liveness) < modes.index(policy.liveness):
        raise _build_weaker_error("liveness", policy.liveness)
    if (request.target_fmr, request.min_ear_score, request.min_gesture_score) == (None, None, None):
        return
    version = calibrations.get_active(tenant)
    policy_fmr = policy.target_fmr or version.get_rule(tenant).target_fmr
    if request.target_fmr is not None and request.target_fmr > policy_fmr:
        raise _build_weaker_error("target_fmr", policy_fmr)
    for name in ("min_ear_score", "min_gesture_score"):
        if (value := getattr(request, name)) is not None and value < getattr(policy, name):
            raise _build_weaker_error(name, getattr(policy, name))
    check_passable(resolve_attempt_rule(version, tenant, request, profile_count=1), version.calibration)


def _build_weaker_error(name: str, policy_value: object) -> EarkeyError:
    detail = f"A challenge can only be stricter than the policy, whose `{name}` is {policy_value}."
    return EarkeyError("weaker_than_policy", detail, part=name)
