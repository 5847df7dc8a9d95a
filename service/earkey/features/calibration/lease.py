"""The lease that lets one worker at a time build a tenant's calibration."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from earkey.features.calibration import repository
from earkey.storage.database import DATABASE_ERRORS, Database
from earkey.storage.ids import generate_random_id

_LEASE_SECONDS = 10  # How long a killed build delays the next.


@contextmanager
def hold_lease(database: Database, tenant_id: str, model_hash: str) -> Iterator[str | None]:
    """Yields the holder id, or None if another worker holds the lease. A heartbeat renews it while the block runs."""
    holder, finished = generate_random_id(), threading.Event()

    def acquire_lease() -> bool:
        with database.write(tenant_id) as connection:
            pointer, now = repository.lock_pointer(connection, model_hash), time.time()
            if pointer.lease_holder != holder and pointer.lease_until > now:
                return False
            repository.update_pointer(connection, model_hash, lease_holder=holder, lease_until=now + _LEASE_SECONDS)
            return True

    def renew_lease() -> None:
        while not finished.wait(_LEASE_SECONDS / 4):
            with suppress(*DATABASE_ERRORS):  # The build meets the same error, and reports it.
                acquire_lease()

    if not acquire_lease():
        yield None
        return
    heartbeat = threading.Thread(target=renew_lease, name="lease", daemon=True)
    heartbeat.start()
    try:
        yield holder
    finally:
        finished.set()
        heartbeat.join()
        with database.write(tenant_id) as connection:
            repository.release_lease(connection, holder)
