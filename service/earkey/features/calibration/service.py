"""Reports, rebuilds and retires calibrations."""

import asyncio
import time
from weakref import WeakValueDictionary

from earkey.api.load_shedding import WorkQueue, acquire_semaphores
from earkey.api.scheduler import log_job_failure
from earkey.biometrics.engines import Engine
from earkey.features.audit.repository import SYSTEM_ACTOR
from earkey.features.auth.principal import Principal
from earkey.features.calibration import repository
from earkey.features.calibration.builder import CalibrationBuilder
from earkey.features.calibration.cache import CalibrationCache, build_busy_error
from earkey.features.calibration.lease import hold_lease
from earkey.features.calibration.schedule import find_due_tenants
from earkey.features.calibration.schemas import CalibrationState
from earkey.features.tenants.repository import get_tenant_record
from earkey.features.tenants.service import get_tenant
from earkey.storage.database import Database
from earkey.storage.ids import compute_id_prefix

_BUILD_TIMEOUT_SECONDS = 45
_RETRY_SECONDS = 0.1
_FAILED_BUILD_DELAY_SECONDS = 5
_SERVED_MARK_INTERVAL_SECONDS = 3600
_ABANDONED_AFTER_SECONDS = 86400


class CalibrationService:
    def __init__(
        self, database: Database, engines: dict[str, Engine], cache: CalibrationCache, builder: CalibrationBuilder
    ) -> None:
        self._database, self._engines, self._cache, self._builder = database, engines, cache, builder
        self._tenant_semaphores: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._build_semaphore = asyncio.Semaphore(1)
        self._retry_times: dict[str, float] = {}

    def get_state(self, tenant_id: str) -> CalibrationState:
        version = self._cache.get_active(get_tenant(self._database, tenant_id))
        with self._database.read(tenant_id) as connection:
            state = {
                "status": version.status,
                "generation": version.id,
                "engine": version.engine.name,
                "model_hash": version.engine.model_hash,
                "built_at": version.created_at,
                "rebuild_due": bool(find_due_tenants(connection.unfiltered, self._engines, tenant_id)),
                "users": get_tenant_record(connection).user_count,
                "evidence": version.calibration.evidence,
            }
        return CalibrationState.model_validate(state)

    async def recalibrate(self, principal: Principal, work_queue: WorkQueue) -> CalibrationState:
        """Returns once a calibration that started after this call is active.

        A worker runs one requested build at a time, tenants take turns, and concurrent requests share a build.
        """
        tenant_id, requested_at = principal.tenant.id, time.time()
        semaphores = [self._tenant_semaphores.setdefault(tenant_id, asyncio.Semaphore(1)), self._build_semaphore]
        while (timeout := requested_at + _BUILD_TIMEOUT_SECONDS - time.time()) > 0:
            async with acquire_semaphores(semaphores, timeout, build_busy_error):
                is_built = await work_queue.run(tenant_id, self._build_unless_newer, principal, requested_at)
            if is_built:
                return await work_queue.run(tenant_id, self.get_state, tenant_id)
            await asyncio.sleep(_RETRY_SECONDS)
        raise build_busy_error()

    def build_due_calibrations(self) -> None:
        with self._database.engine.connect() as connection:
            due = find_due_tenants(connection, self._engines)
        for tenant_id, is_ready in due.items():
            if is_ready and self._retry_times.get(tenant_id, 0) < time.monotonic():
                self._retry_times[tenant_id] = time.monotonic() + _FAILED_BUILD_DELAY_SECONDS
                with log_job_failure(f"build {tenant_id}"):
                    self._build_if_due(tenant_id)
                    del self._retry_times[tenant_id]
        self._cache.reload_replaced()

    def retire_abandoned_models(self, tenant_id: str) -> None:
        """Mark this release's models as served, and delete the calibrations of models that no replica has served."""
        with self._database.read(tenant_id) as connection:
            ages = repository.list_pointer_ages(connection)
        model_hashes = {engine.model_hash for engine in self._engines.values()}
        for model_hash, age in ages.items():
            is_served = model_hash in model_hashes
            if age > (_SERVED_MARK_INTERVAL_SECONDS if is_served else _ABANDONED_AFTER_SECONDS):
                with self._database.write(tenant_id) as connection:
                    if is_served:
                        repository.update_pointer(connection, model_hash, served_at=time.time())
                    else:
                        repository.delete_models(connection, [model_hash])

    def _build_unless_newer(self, principal: Principal, requested_at: float) -> bool:
        tenant = get_tenant(self._database, principal.tenant.id)
        engine = self._engines[tenant.policy.engine]
        is_newer = tenant.calibration_ids.get(engine.model_hash, "") > compute_id_prefix(requested_at)
        if is_newer and self._cache.get_active(tenant).calibration.evidence.profiles:
            return True
        with hold_lease(self._database, tenant.id, engine.model_hash) as holder:
            return holder is not None and self._builder.build_calibration(tenant.id, engine, holder, principal.key_id)

    def _build_if_due(self, tenant_id: str) -> None:
        engine = self._engines[get_tenant(self._database, tenant_id).policy.engine]
        with hold_lease(self._database, tenant_id, engine.model_hash) as holder:
            with self._database.engine.connect() as connection:
                is_due = bool(find_due_tenants(connection, self._engines, tenant_id))
            if holder and is_due:  # Another worker may have built it before the lease was free.
                self._builder.build_calibration(tenant_id, engine, holder, SYSTEM_ACTOR)
