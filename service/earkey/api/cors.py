"""Cross-origin requests, allowed only for the origins that a tenant's policy lists."""

from collections.abc import Collection
from contextlib import suppress

import sqlalchemy as sa
from cachetools import TTLCache
from starlette.responses import Response

from earkey.api.load_shedding import WorkQueue
from earkey.errors import EarkeyError
from earkey.storage.database import DATABASE_ERRORS, Database
from earkey.storage.tables import origins

_PREFLIGHT_MAX_AGE_SECONDS = 600
_PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key, X-Request-ID",
    "Access-Control-Max-Age": str(_PREFLIGHT_MAX_AGE_SECONDS),
    "Vary": "Origin",
}


class CorsPolicy:
    """Before authentication the tenant is unknown, so an origin that any tenant lists passes."""

    def __init__(self, database: Database, work_queue: WorkQueue) -> None:
        self._database, self._work_queue = database, work_queue
        # Lets a page read a 503 while the database is down.
        self._recent_origins: TTLCache[str, bool] = TTLCache(1024, _PREFLIGHT_MAX_AGE_SECONDS)

    async def handle_preflight(self, origin: str) -> Response:
        if not await self._is_listed(origin):
            detail = "Add this origin to `allowed_origins` in the policy."
            raise EarkeyError("origin_not_allowed", detail, part="Origin")
        return Response(status_code=204, headers={"Access-Control-Allow-Origin": origin, **_PREFLIGHT_HEADERS})

    async def get_response_headers(
        self, origin: str, status: int, tenant_origins: Collection[str] | None
    ) -> list[tuple[bytes, bytes]]:
        """`tenant_origins` is None if the request was not authenticated."""
        is_allowed = False
        if tenant_origins is not None:
            is_allowed = origin in tenant_origins
        elif status == 503:
            is_allowed = origin in self._recent_origins
        elif status >= 400:
            with suppress(EarkeyError, *DATABASE_ERRORS):
                is_allowed = await self._is_listed(origin)
        if not is_allowed:
            return []
        self._recent_origins[origin] = True
        return [
            (b"access-control-allow-origin", origin.encode()),
            (b"access-control-expose-headers", b"Retry-After, X-Request-ID"),
            (b"vary", b"Origin"),
        ]

    async def _is_listed(self, origin: str) -> bool:
        if is_listed := origin.isprintable() and await self._work_queue.run_lookup(self._query_origin, origin):
            self._recent_origins[origin] = True
        return is_listed

    def _query_origin(self, origin: str) -> bool:
        with self._database.engine.connect() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(origins.c.origin == origin))))
