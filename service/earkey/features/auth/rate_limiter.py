"""Requests a minute for each credential, counted in the database so that the limit spans replicas."""

import asyncio
import math
import time
from dataclasses import dataclass

from earkey.api.load_shedding import WorkQueue
from earkey.errors import EarkeyError
from earkey.features.auth.principal import Principal
from earkey.features.auth.repository import increment_rate_window
from earkey.storage.database import Database

# A worker reserves this fraction of the limit at a time, so that few requests write to the credential's row.
_BATCHES_PER_MINUTE = 100
_UNCOUNTED_TOKEN_REQUESTS = 5  # For each worker and minute: an ordinary challenge then needs no write.


@dataclass
class _Allowance:
    """What this worker may still admit for one credential in one minute."""

    request_count: int
    is_exhausted: bool = False
    refill: asyncio.Task[None] | None = None


class RateLimiter:
    """Only the event loop changes its state."""

    def __init__(self, database: Database, work_queue: WorkQueue) -> None:
        self._database, self._work_queue = database, work_queue
        self._minute = 0
        self._allowances: dict[str, _Allowance] = {}

    async def count_request(self, principal: Principal) -> None:
        now = time.time()
        if (minute := int(now // 60)) > self._minute:
            self._minute, self._allowances = minute, {}
        initial_count = _UNCOUNTED_TOKEN_REQUESTS if principal.challenge else 0
        allowance = self._allowances.setdefault(principal.credential_id, _Allowance(initial_count))
        while not allowance.request_count:
            if allowance.is_exhausted:
                retry_after = math.ceil(60 - now % 60)
                detail = f"This credential exceeded {principal.rate_limit} requests a minute. Retry in {retry_after} s."
                raise EarkeyError("rate_limited", detail, retry_after=retry_after)
            # Concurrent requests share one refill. Otherwise a burst would reserve the other replicas' share too.
            if allowance.refill is None or allowance.refill.done():
                allowance.refill = asyncio.create_task(self._refill_allowance(allowance, principal, minute))
            await asyncio.shield(allowance.refill)
        allowance.request_count -= 1

    async def _refill_allowance(self, allowance: _Allowance, principal: Principal, minute: int) -> None:
        allowance.request_count = await self._work_queue.run(
            principal.tenant.id, self._reserve_batch, principal, minute
        )
        allowance.is_exhausted = not allowance.request_count

    def _reserve_batch(self, principal: Principal, minute: int) -> int:
        batch_size = max(1, principal.rate_limit // _BATCHES_PER_MINUTE)
        with self._database.write(principal.tenant.id) as connection:
            total = increment_rate_window(connection, principal.credential_id, minute, batch_size)
        return max(0, min(batch_size, principal.rate_limit - (total - batch_size)))
