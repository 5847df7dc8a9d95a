"""Per-tenant bounds on a worker's threads, queue and upload memory. Only the event loop changes this state."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from weakref import WeakValueDictionary

from earkey.errors import EarkeyError
from earkey.storage.database import build_unavailable_error

MAX_UPLOAD_BYTES = 100 << 20
MAX_THREADS = 12
# The work is CPU-bound, so more threads would not add throughput. These cover a tenant's waits for the database.
_MAX_THREADS_PER_TENANT = 3
_MAX_LOOKUP_THREADS = 4
_QUEUE_TIMEOUT_SECONDS = 10
_LOOKUP_QUEUE_TIMEOUT_SECONDS = 3

_SHARED_BYTES = MAX_UPLOAD_BYTES + (4 << 20)
_RESERVE_BYTES = 32 << 20
_MAX_RESERVE_BYTES_PER_TENANT = 10 << 20
_MAX_BYTES_TO_USE_RESERVE = 6 << 20  # Held by one credential.


def build_overloaded_error() -> EarkeyError:
    return EarkeyError("overloaded", "The service is at capacity. Retry shortly.", retry_after=1)


class WorkQueue:
    """Runs blocking work in threads. Each tenant gets an equal share of `max_pending`, and a few of the threads."""

    def __init__(self, max_pending: int) -> None:
        self._max_pending = max_pending
        self._pending_counts: Counter[str] = Counter()
        self._semaphores: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._thread_semaphore = asyncio.Semaphore(MAX_THREADS)
        self._lookup_semaphore = asyncio.Semaphore(_MAX_LOOKUP_THREADS)
        self._executor = ThreadPoolExecutor(MAX_THREADS + _MAX_LOOKUP_THREADS)

    def check_capacity(self, tenant_id: str) -> None:
        if self._pending_counts[tenant_id] * len(self._pending_counts) >= self._max_pending:
            raise build_overloaded_error()

    @asynccontextmanager
    async def acquire_slot(self, tenant_id: str, user_id: str | None = None) -> AsyncIterator[None]:
        """Requests for one `user_id` run one at a time, so a locked user row blocks only one thread."""
        self.check_capacity(tenant_id)
        semaphores = [self._get_semaphore(tenant_id, _MAX_THREADS_PER_TENANT), self._thread_semaphore]
        if user_id is not None:
            # One user can fill only half of the queue.
            user_queue = self._get_semaphore((tenant_id, user_id, "queue"), max(1, self._max_pending // 2))
            if user_queue.locked():
                raise build_overloaded_error()
            semaphores[:0] = user_queue, self._get_semaphore((tenant_id, user_id), 1)
        self._pending_counts[tenant_id] += 1
        try:
            async with acquire_semaphores(semaphores, _QUEUE_TIMEOUT_SECONDS, build_overloaded_error):
                yield
        finally:
            self._pending_counts -= Counter([tenant_id])

    async def run[*Args, T](
        self, tenant_id: str, function: Callable[[*Args], T], *arguments: *Args, user_id: str | None = None
    ) -> T:
        async with self.acquire_slot(tenant_id, user_id):
            return await self._run_in_thread(function, *arguments)

    async def run_lookup[*Args, T](self, function: Callable[[*Args], T], *arguments: *Args) -> T:
        """For short reads that take no lock, such as authentication. They have threads of their own."""
        async with acquire_semaphores([self._lookup_semaphore], _LOOKUP_QUEUE_TIMEOUT_SECONDS, _build_lookup_error):
            return await self._run_in_thread(function, *arguments)

    def close(self) -> None:
        self._executor.shutdown(wait=False)

    def _run_in_thread[*Args, T](self, function: Callable[[*Args], T], *arguments: *Args) -> asyncio.Future[T]:
        context = copy_context()
        return asyncio.get_running_loop().run_in_executor(self._executor, lambda: context.run(function, *arguments))

    def _get_semaphore(self, key: Hashable, capacity: int) -> asyncio.Semaphore:
        return self._semaphores.setdefault(key, asyncio.Semaphore(capacity))


def _build_lookup_error() -> EarkeyError:
    return build_unavailable_error("is not responding")


@asynccontextmanager
async def acquire_semaphores(
    semaphores: list[asyncio.Semaphore], timeout: float, build_error: Callable[[], EarkeyError]
) -> AsyncIterator[None]:
    """Acquire them in order, within `timeout` seconds in all."""
    async with AsyncExitStack() as stack:
        try:
            async with asyncio.timeout(timeout):
                for semaphore in semaphores:
                    await stack.enter_async_context(semaphore)
        except TimeoutError:
            raise build_error() from None
        yield


class UploadBudget:
    """Bounds the upload bytes in memory.

    Any request may use the shared pool. Beyond it lies a reserve for credentials that hold little memory, of which one
    tenant can take under a third. So large or stalled uploads do not block ordinary ones of another credential.
    """

    def __init__(self) -> None:
        self._shared_bytes = 0
        self._reserve_bytes_by_tenant: Counter[str] = Counter()
        self._bytes_by_credential: Counter[str] = Counter()

    @contextmanager
    def open_reservation(self, tenant_id: str, credential_id: str) -> Iterator[Reservation]:
        reservation = Reservation(self, tenant_id, credential_id)
        try:
            yield reservation
        finally:
            self._shared_bytes -= reservation.shared_bytes
            self._reserve_bytes_by_tenant -= Counter({tenant_id: reservation.reserve_bytes})
            self._bytes_by_credential -= Counter({credential_id: reservation.shared_bytes + reservation.reserve_bytes})

    def check_capacity(self, reservation: Reservation, byte_count: int) -> None:
        if self._shared_bytes + byte_count > _SHARED_BYTES and (
            self._reserve_bytes_by_tenant.total() + byte_count > _RESERVE_BYTES
            or self._reserve_bytes_by_tenant[reservation.tenant_id] + byte_count > _MAX_RESERVE_BYTES_PER_TENANT
            or self._bytes_by_credential[reservation.credential_id] + byte_count > _MAX_BYTES_TO_USE_RESERVE
        ):
            raise build_overloaded_error()

    def extend_reservation(self, reservation: Reservation, byte_count: int) -> None:
        self.check_capacity(reservation, byte_count)
        self._bytes_by_credential[reservation.credential_id] += byte_count
        if self._shared_bytes + byte_count <= _SHARED_BYTES:
            self._shared_bytes += byte_count
            reservation.shared_bytes += byte_count
        else:
            self._reserve_bytes_by_tenant[reservation.tenant_id] += byte_count
            reservation.reserve_bytes += byte_count


@dataclass
class Reservation:
    budget: UploadBudget
    tenant_id: str
    credential_id: str
    shared_bytes: int = 0
    reserve_bytes: int = 0
