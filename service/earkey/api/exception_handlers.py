"""Renders every exception as an RFC 9457 problem document."""

from http import HTTPStatus

import sqlalchemy as sa
from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from earkey.api.schemas import convert_validation_errors
from earkey.biometrics.enrollment import Skipped
from earkey.errors import EarkeyError
from earkey.storage.database import DATABASE_ERRORS, convert_database_error
from earkey.telemetry import ERRORS, log

PROBLEM_MEDIA_TYPE = "application/problem+json"
HANDLED_EXCEPTIONS = (EarkeyError, HTTPException, RequestValidationError, ClientDisconnect, *DATABASE_ERRORS)


class Problem(BaseModel):
    type: str
    title: str
    status: int
    code: str = Field(description="Stable: branch on this.")
    detail: str = Field(description="The cause and the remediation.")
    request_id: str
    part: str | None = Field(None, description="The invalid part, field or header.")
    retry_after: int | None = Field(None, description="Seconds, as in the Retry-After header.")
    skipped: list[Skipped] | None = Field(None, description="The unusable samples of a failed enrollment.")
    parts: list[str] | None = Field(None, description="Every policy field that needs `confirm`.")
    would_erase: int | None = None


async def handle_exception(request: Request, exception: Exception) -> Response:
    error = _convert_exception(exception)
    ERRORS.labels(error.code).inc()
    problem = Problem(
        type="about:blank",
        title=HTTPStatus(error.status).phrase,
        status=error.status,
        code=error.code,
        detail=error.detail,
        request_id=request.state.request_id,
        **error.facts,
    )
    headers = dict(exception.headers or {}) if isinstance(exception, HTTPException) else {}
    if problem.retry_after is not None:
        headers["Retry-After"] = str(problem.retry_after)
    if error.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if error.status == 408:
        headers["Connection"] = "close"
    return Response(problem.model_dump_json(exclude_none=True), error.status, headers, PROBLEM_MEDIA_TYPE)


def _convert_exception(exception: Exception) -> EarkeyError:
    match exception:
        case EarkeyError():
            return exception
        case HTTPException(__cause__=EarkeyError() as cause):  # FastAPI wraps exceptions raised while reading a body.
            return cause
        case HTTPException(status_code=404):
            return EarkeyError("not_found", "No route has this path. /docs lists the routes.")
        case HTTPException(status_code=405):
            return EarkeyError("method_not_allowed", "This route does not support the method. See the Allow header.")
        case RequestValidationError() if exception.errors()[0]["type"] != "json_invalid":
            if isinstance(exception.body, bytes):
                return EarkeyError("unsupported_media_type", "Send JSON, with `Content-Type: application/json`.")
            return convert_validation_errors(exception.errors())
        case RequestValidationError() | HTTPException() | ClientDisconnect():
            return EarkeyError("malformed_body", "The body is truncated, nested too deeply or not JSON.")
        case sa.exc.SQLAlchemyError() if isinstance(exception, DATABASE_ERRORS):
            log.warning("database_error", cause=str(getattr(exception, "orig", exception)).partition("\n")[0])
            return convert_database_error(exception)
    log.error("internal_error", exc_info=exception)
    return EarkeyError("internal_error", "Internal error. Report the `request_id` to the service's operator.")
