"""Each tenant's active calibration, cached in the worker and validated against the pointer on every request."""

import threading
import time
from contextlib import suppress

from cachetools import LRUCache

from earkey.biometrics.engines import Engine
from earkey.biometrics.matching import MAX_COHORT_SIZE, Matcher, fit_calibration
from earkey.errors import EarkeyError
from earkey.features.calibration import repository
from earkey.features.calibration.version import CalibrationVersion
from earkey.features.tenants.repository import Tenant, lock_tenant
from earkey.features.tenants.service import get_tenant
from earkey.storage.database import Database
from earkey.storage.ids import generate_ordered_id

_MAX_CACHED_PROFILES = 12 * MAX_COHORT_SIZE  # A cached profile takes about 100 KB with the `learned` engine.
_MAX_LOAD_TRIES = 5  # A try fails only if another calibration becomes active meanwhile.


def build_busy_error() -> EarkeyError:
    return EarkeyError("calibration_busy", "Another calibration is being built. Retry shortly.", retry_after=10)


class CalibrationCache:
    def __init__(self, database: Database, engines: dict[str, Engine]) -> None:
        self._database, self.engines = database, engines
        self._lock = threading.Lock()
        self._entries: LRUCache[str, tuple[int, CalibrationVersion]] = LRUCache(
            _MAX_CACHED_PROFILES, getsizeof=lambda entry: 1 + entry[1].calibration.evidence.profiles
        )

    def get_active(self, tenant: Tenant) -> CalibrationVersion:
        """For the policy's engine, or for the previous engine until that is calibrated."""
        for _ in range(_MAX_LOAD_TRIES):
            engines = (self.engines[tenant.policy.engine], *self.engines.values())
            engine = next((engine for engine in engines if engine.model_hash in tenant.calibration_ids), None)
            if engine is None:
                self._activate_prior(tenant, engines[0], replaced_id=None)
            elif version := self._load_version(tenant, engine):
                return version
            tenant = get_tenant(self._database, tenant.id)
        raise build_busy_error()

    def reload_replaced(self) -> None:
        """Load the successors of cached calibrations, so that no request has to."""
        with self._lock:
            tenant_ids = {version.id: tenant_id for tenant_id, (_, version) in self._entries.items()}
        if not tenant_ids:
            return
        with self._database.engine.connect() as connection:
            replaced_ids = tenant_ids.keys() - repository.filter_existing_ids(connection, list(tenant_ids))
        for calibration_id in replaced_ids:
            with self._lock:
                self._entries.pop(tenant_ids[calibration_id], None)
            with suppress(EarkeyError):  # The tenant may have been deleted.
                self.get_active(get_tenant(self._database, tenant_ids[calibration_id]))

    def _load_version(self, tenant: Tenant, engine: Engine) -> CalibrationVersion | None:
        calibration_id = tenant.calibration_ids[engine.model_hash]
        with self._lock:
            cohort_epoch, version = self._entries.get(tenant.id, (None, None))
        if version and version.id == calibration_id and cohort_epoch == tenant.cohort_epoch:
            return version
        with self._database.read(tenant.id) as connection:
            version, is_damaged = repository.load_version(connection, self._database.keyring, engine, calibration_id)
        if version is None:
            self._activate_prior(tenant, engine, replaced_id=calibration_id)
            return None
        version.matcher.prepare()
        if is_damaged:
            with self._database.write(tenant.id) as connection:
                repository.mark_build_due(connection, calibration_id)
        with self._lock:
            self._entries[tenant.id] = tenant.cohort_epoch, version
        return version

    def _activate_prior(self, tenant: Tenant, engine: Engine, replaced_id: str | None) -> None:
        """Serve without a cohort until the first build, if the pointer is still `replaced_id`."""
        calibration = fit_calibration(engine, [])
        matcher = Matcher(engine, calibration, [])
        version = CalibrationVersion(generate_ordered_id(), engine, calibration, matcher, time.time())
        with self._database.write(tenant.id) as connection:
            record = lock_tenant(connection)
            if repository.lock_pointer(connection, engine.model_hash).calibration_id == replaced_id:
                repository.activate_version(connection, self._database.keyring, record, version, due_count=1)
