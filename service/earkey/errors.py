"""Error types. The API renders them as problem documents, and the CLI as one line."""

from typing import Any

# Any other code is a 422: the request is well-formed, but a part of it is unusable.
CODES_BY_STATUS = {
    400: ("malformed_body",),
    401: ("unauthenticated", "invalid_credential", "challenge_expired", "challenge_spent", "challenge_cancelled"),
    403: (
        "forbidden",
        "challenge_mismatch",
        "origin_not_allowed",
        "challenge_required",
        "signature_required",
        "invalid_signature",
    ),
    404: (
        "not_found",
        "unknown_user",
        "unknown_profile",
        "unknown_sample",
        "unknown_key",
        "unknown_challenge",
        "unknown_verification",
        "unknown_policy_version",
    ),
    405: ("method_not_allowed",),
    408: ("body_timeout",),
    409: (
        "already_enrolled",
        "too_many_profiles",
        "idempotency_conflict",
        "confirmation_required",
        "policy_conflict",
        "challenge_completed",
        "enrolled_sample",
        "last_profile",
        "enrollment_conflict",
    ),
    413: ("body_too_large", "part_too_large", "image_too_large", "gesture_too_large"),
    415: ("unsupported_media_type", "unsupported_image"),
    423: ("user_locked",),
    429: ("user_must_wait", "rate_limited"),
    500: ("internal_error",),
    503: ("overloaded", "database_unavailable", "calibration_busy", "wrong_master_key"),
    507: ("storage_full",),
}
_STATUS = {code: status for status, codes in CODES_BY_STATUS.items() for code in codes}


class EarkeyError(Exception):
    """A failure that the caller can act on.

    `code` is stable and listed in docs/errors.md. `detail` gives the cause and the remediation, and quotes no sample.
    `facts` become members of the problem document, such as `part` or `retry_after`.
    """

    def __init__(self, code: str, detail: str, **facts: Any) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.facts = facts

    @property
    def status(self) -> int:
        return _STATUS.get(self.code, 422)


class UnusableSample(EarkeyError):
    """An acquisition failure: a sample that cannot be matched, whichever subject it is from."""
