"""Which tenants are due a new calibration. It follows from the database alone, so any worker may build it."""

import time

import sqlalchemy as sa

from earkey.biometrics.engines import Engine
from earkey.biometrics.matching import MAX_COHORT_SIZE
from earkey.features.policy.schemas import decode_policy
from earkey.features.tenants.repository import SELECT_SNAPSHOT
from earkey.storage.tables import calibration_pointers, calibrations, policies, tenants

_MIN_USERS_FOR_BATCHING = 32  # Below this, each new user visibly changes the scores.
# A build waits for a pause in enrollments, unless the active calibration is older than the maximum delay.
_DEBOUNCE_SECONDS = 1.0
_MAX_BUILD_DELAY_SECONDS = 30

_SELECT_STATE = SELECT_SNAPSHOT.join(
    calibrations, calibrations.c.id == calibration_pointers.c.calibration_id
).with_only_columns(
    tenants.c.id,
    policies.c.document,
    calibrations.c.model_hash,
    tenants.c.enrolled_at,
    calibrations.c.created_at,
    tenants.c.enrollment_count >= calibrations.c.due_at_enrollment_count,
    tenants.c.cohort_epoch != calibrations.c.cohort_epoch,
)


def compute_due_count(enrollment_count: int, user_count: int) -> int:
    """The enrollment count at which the next build is due. The intervals grow with the tenant."""
    if user_count < _MIN_USERS_FOR_BATCHING:
        return enrollment_count + 1
    if user_count < MAX_COHORT_SIZE:
        return enrollment_count + min(user_count // 4, MAX_COHORT_SIZE - user_count)
    return enrollment_count + user_count


def find_due_tenants(
    connection: sa.Connection, engines: dict[str, Engine], tenant_id: str | None = None
) -> dict[str, bool]:
    """For each tenant that is due (or only `tenant_id`), whether its build should start now."""
    rows = connection.execute(_SELECT_STATE.where(tenants.c.id == tenant_id) if tenant_id else _SELECT_STATE).all()
    now, due = time.time(), {row[0]: True for row in rows}  # Due at once, unless the policy's engine has a row.
    for id_, document, model_hash, enrolled_at, built_at, has_grown, has_shrunk in rows:
        if model_hash != engines[decode_policy(document).engine].model_hash:
            continue
        if has_grown or has_shrunk:
            is_settled = now - enrolled_at > _DEBOUNCE_SECONDS or now - built_at > _MAX_BUILD_DELAY_SECONDS
            due[id_] = bool(has_shrunk or is_settled)
        else:
            del due[id_]
    return due
