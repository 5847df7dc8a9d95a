"""Deletes data that is past its retention."""

import time

import sqlalchemy as sa

from earkey.api.scheduler import log_job_failure
from earkey.features.audit.service import purge_entries
from earkey.features.calibration.service import CalibrationService
from earkey.features.tenants.service import get_tenant, list_tenants
from earkey.features.users.erasure_service import erase_idle_users
from earkey.features.users.repository import DAY_SECONDS
from earkey.storage.database import Database
from earkey.storage.tables import challenges, rate_windows, stored_responses

_BATCH_SIZE = 1000
_MAX_BATCHES_PER_TENANT = 20


def delete_expired_data(database: Database, calibration_service: CalibrationService, audit_days: int) -> None:
    now = time.time()
    _delete_rows(database, stored_responses, stored_responses.c.expires_at < now)
    _delete_rows(database, challenges, challenges.c.expires_at < now - DAY_SECONDS)  # The backend may still read it.
    _delete_rows(database, rate_windows, rate_windows.c.minute < int(now // 60) - 2)
    for summary in list_tenants(database):
        with log_job_failure(f"sweep {summary.id}"):
            tenant = get_tenant(database, summary.id)
            calibration_service.retire_abandoned_models(tenant.id)
            for _ in range(_MAX_BATCHES_PER_TENANT):
                purged_count = purge_entries(database, tenant.id, now - audit_days * DAY_SECONDS)
                if not erase_idle_users(database, tenant) and not purged_count:
                    break


def _delete_rows(database: Database, table: sa.Table, condition: sa.ColumnElement[bool]) -> None:
    """In batches that skip locked rows, so that no tenant waits for another."""
    batch = sa.select(table.c.id).where(condition).limit(_BATCH_SIZE).with_for_update(skip_locked=True)
    deleted_count = _BATCH_SIZE
    while deleted_count == _BATCH_SIZE:
        with database.backend.begin() as connection:
            deleted_count = connection.execute(table.delete().where(table.c.id.in_(batch))).rowcount
