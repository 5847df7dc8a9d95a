"""Waits for challenges to leave `pending`, holding no thread or connection."""

import asyncio
from collections import Counter
from contextlib import suppress
from itertools import batched

from earkey.api.load_shedding import WorkQueue, build_overloaded_error
from earkey.errors import EarkeyError
from earkey.features.challenges.repository import list_pending_ids
from earkey.storage.database import DATABASE_ERRORS, Database

_POLL_SECONDS = 0.1
_MAX_WAITERS_PER_TENANT = 1000
_IDS_PER_QUERY = 1000


class ChallengeWatcher:
    """A change in this worker wakes its waiters at once. One shared periodic query finds changes on other replicas."""

    def __init__(self, database: Database, work_queue: WorkQueue) -> None:
        self._database, self._work_queue = database, work_queue
        self._events: dict[str, set[asyncio.Event]] = {}
        self._waiter_counts: Counter[str] = Counter()
        self._poll_task: asyncio.Task[None] | None = None
        self._is_closed = False

    async def wait_for_change(self, tenant_id: str, challenge_id: str, timeout: float) -> None:
        if self._is_closed:
            return
        if self._waiter_counts[tenant_id] >= _MAX_WAITERS_PER_TENANT:
            raise build_overloaded_error()
        event, events = asyncio.Event(), self._events.setdefault(challenge_id, set())
        events.add(event)
        self._waiter_counts[tenant_id] += 1
        if self._poll_task is None or self._poll_task.done():
            self._poll_task = asyncio.create_task(self._poll_database())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(event.wait(), timeout)
        finally:
            self._waiter_counts[tenant_id] -= 1
            events.remove(event)
            if not events:
                del self._events[challenge_id]

    def notify_waiters(self, challenge_id: str) -> None:
        for event in self._events.get(challenge_id, ()):
            event.set()

    def close(self) -> None:
        """Ends every wait, so that long polls do not delay a shutdown."""
        self._is_closed = True
        for challenge_id in self._events:
            self.notify_waiters(challenge_id)

    async def _poll_database(self) -> None:
        while self._events:
            await asyncio.sleep(_POLL_SECONDS)
            watched_ids, pending_ids = set(self._events), set[str]()
            with suppress(EarkeyError, *DATABASE_ERRORS):  # The waiters wake, and their own reads report the error.
                pending_ids = await self._work_queue.run_lookup(self._query_pending_ids, watched_ids)
            for challenge_id in watched_ids - pending_ids:
                self.notify_waiters(challenge_id)

    def _query_pending_ids(self, challenge_ids: set[str]) -> set[str]:
        with self._database.engine.connect() as connection:
            batches = batched(challenge_ids, _IDS_PER_QUERY, strict=False)
            return set().union(*(list_pending_ids(connection, batch) for batch in batches))
