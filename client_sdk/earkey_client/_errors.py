"""The exception hierarchy. A rejected verification is a result, not an exception."""

from typing import Any

import httpx


class EarkeyError(Exception):
    """The base class of the exceptions in this package."""


class TransportError(EarkeyError):
    """No valid response was received. The request may or may not have taken effect."""


class ApiError(EarkeyError):
    """An error response. Branch on `code`; `detail` gives the cause and the remediation."""

    def __init__(self, status: int, problem: dict[str, Any]) -> None:
        super().__init__(status, problem)
        self.status = status
        self.problem = problem
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.part: str | None = problem.get("part")
        self.request_id: str | None = problem.get("request_id")
        self.retry_after: int | None = problem.get("retry_after")

    def __str__(self) -> str:
        return f"{self.detail} ({self.code})"


class InvalidInput(ApiError):
    """A sample or field is invalid. The user's failure count is unchanged."""


class AuthenticationError(ApiError):
    """The key or token is unknown, revoked, consumed, cancelled or expired."""


class Forbidden(ApiError):
    """The key lacks the scope, the token has another purpose, or the device signature is missing or invalid."""


class NotFound(ApiError):
    """The user, profile or other resource does not exist."""


class Conflict(ApiError):
    """The request conflicts with the current state, or requires `confirm`."""


class UserLocked(ApiError):
    """The user is locked until `unlock_user` is called."""


class RetryLater(ApiError):
    """The user or the key must wait for `retry_after` seconds."""


class ServiceError(ApiError):
    """The service, or a proxy in front of it, failed."""


_ERROR_TYPES = {
    401: AuthenticationError,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    423: UserLocked,
    429: RetryLater,
}


def parse_error(response: httpx.Response) -> ApiError:
    status = response.status_code
    error_type = _ERROR_TYPES.get(status, InvalidInput if 400 <= status < 500 else ServiceError)
    try:
        return error_type(status, response.json())
    except ValueError, KeyError, TypeError:
        detail = f"HTTP {status} without an Earkey problem document. Check the URL and the proxy."
        return error_type(status, {"code": f"http_{status}", "detail": detail})


def make_input_error(part: str, detail: str) -> InvalidInput:
    """An error for an argument that fails validation before the request is sent."""
    return InvalidInput(422, {"code": "invalid_request", "detail": detail, "part": part})
