"""Applies to every request: the request id, body limits, CORS, security headers, the log line and the duration."""

import re
import time
from http import HTTPMethod

import structlog
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earkey.api.body_limits import BodyReader
from earkey.api.cors import CorsPolicy
from earkey.api.exception_handlers import handle_exception
from earkey.storage.ids import generate_random_id
from earkey.telemetry import REQUEST_SECONDS, log

_UNLOGGED_PATHS = frozenset({"/healthz", "/readyz", "/metrics"})
_REQUEST_ID_PATTERN = re.compile(r"[\w.-]{1,64}", re.ASCII)


class RequestMiddleware:
    def __init__(self, app: ASGIApp, cors: CorsPolicy, body_timeout: float) -> None:
        self._app, self._cors, self._body_timeout = app, cors, body_timeout

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started_at, headers, status = time.perf_counter(), Headers(scope=scope), 0
        request_id = headers.get("x-request-id", "")
        if not _REQUEST_ID_PATTERN.fullmatch(request_id):
            request_id = generate_random_id()
        structlog.contextvars.bind_contextvars(request_id=request_id)
        body_reader = BodyReader(receive, headers, self._body_timeout)
        state = scope.setdefault("state", {})
        state.update(request_id=request_id, body_reader=body_reader)
        if scope["path"].startswith("/users/"):
            scope["path"] = scope["raw_path"].decode(errors="replace")  # These routes decode the user id themselves.

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
                if "authorization" in headers:
                    added.append((b"cache-control", b"no-store"))
                if origin := headers.get("origin"):
                    added += await self._cors.get_response_headers(origin, status, state.get("allowed_origins"))
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            is_preflight = scope["method"] == "OPTIONS" and "access-control-request-method" in headers
            app = await self._cors.handle_preflight(headers.get("origin", "")) if is_preflight else self._app
            await app(scope, body_reader.receive, send_with_headers)
        except Exception as error:
            if status:
                raise
            response = await handle_exception(Request(scope), error)
            await response(scope, receive, send_with_headers)
        if scope["path"] not in _UNLOGGED_PATHS:
            _log_request(scope, status, time.perf_counter() - started_at)


def _log_request(scope: Scope, status: int, seconds: float) -> None:
    """Logs the route template, since the path may contain a user id."""
    route = getattr(scope.get("route"), "path_format", "other")
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
    REQUEST_SECONDS.labels(method, route, status).observe(seconds)
    tenant_id = scope["state"].get("tenant_id")
    log.info("request", method=method, route=route, status=status, ms=round(seconds * 1e3, 1), tenant=tenant_id)
