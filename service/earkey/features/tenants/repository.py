"""Tenant rows, and the snapshot of a tenant that a request works with."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from earkey.features.policy.schemas import Policy, decode_policy
from earkey.storage import tables
from earkey.storage import tenant_connection as sql
from earkey.storage.keyring import WrappedKey
from earkey.storage.tables import calibration_pointers, policies, tenants
from earkey.storage.tenant_connection import Row, TenantConnection


@dataclass(frozen=True)
class TenantRecord:
    id: str
    name: str
    master_key_id: str
    wrapped_key: bytes
    policy_version: int
    user_count: int
    enrollment_count: int
    cohort_epoch: int
    created_at: float


@dataclass(frozen=True)
class Tenant:
    """Read at the start of each request. Cached data is validated against it before use."""

    id: str
    name: str
    policy: Policy
    policy_version: int
    cohort_epoch: int
    calibration_ids: dict[str, str]  # The active calibration of each model hash.


_RECORD_COLUMNS = sql.get_record_columns(tenants, TenantRecord)
_LOCK = sql.select(tenants, *_RECORD_COLUMNS).with_for_update(key_share=True)

# One row for each calibration pointer.
SELECT_SNAPSHOT = sa.select(
    tenants.c.id,
    tenants.c.name,
    policies.c.document,
    tenants.c.policy_version,
    tenants.c.cohort_epoch,
    calibration_pointers.c.model_hash,
    calibration_pointers.c.calibration_id,
).select_from(
    tenants.join(
        policies, (policies.c.tenant_id == tenants.c.id) & (policies.c.version == tenants.c.policy_version)
    ).outerjoin(calibration_pointers)
)
SNAPSHOT_COLUMN_COUNT = len(SELECT_SNAPSHOT.selected_columns)


def build_snapshot(rows: Sequence[Row]) -> Tenant:
    """`rows` start with the columns of SELECT_SNAPSHOT."""
    tenant_id, name, document, policy_version, cohort_epoch = rows[0][:5]
    calibration_ids = {model_hash: id_ for model_hash, id_ in (row[5:7] for row in rows) if id_}
    return Tenant(tenant_id, name, decode_policy(document), policy_version, cohort_epoch, calibration_ids)


def find_tenant(connection: sa.Connection, name_or_id: str) -> Tenant | None:
    for column in (tenants.c.id, tenants.c.name):
        if rows := connection.execute(SELECT_SNAPSHOT.where(column == name_or_id)).all():
            return build_snapshot(rows)
    return None


def list_tenant_records(connection: sa.Connection) -> list[TenantRecord]:
    return [
        TenantRecord(*row) for row in connection.execute(sa.select(*_RECORD_COLUMNS).order_by(tenants.c.created_at))
    ]


def get_tenant_record(connection: TenantConnection) -> TenantRecord:
    return TenantRecord(*connection.execute(sql.select(tenants, *_RECORD_COLUMNS)).one())


def lock_tenant(connection: TenantConnection) -> TenantRecord:
    """Serializes the tenant's enrollments, erasures and policy changes. The lock order is tenant, user, profile."""
    return TenantRecord(*connection.execute(_LOCK).one())


def is_name_in_use(connection: sa.Connection, name: str) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(tenants.c.name == name))))


def insert_tenant(connection: TenantConnection, name: str, key: WrappedKey) -> None:
    counters = dict.fromkeys(("policy_version", "user_count", "enrollment_count", "enrolled_at", "cohort_epoch"), 0)
    row = {"id": connection.tenant_id, "name": name, "created_at": time.time(), **asdict(key), **counters}
    connection.unfiltered.execute(tenants.insert(), row)


def increment_counters(connection: TenantConnection, **increments: int) -> None:
    values = {name: tenants.c[name] + increment for name, increment in increments.items()}
    timestamps = {"enrolled_at": time.time()} if "enrollment_count" in increments else {}
    connection.execute(sql.update(tenants).values(values), **timestamps)


def delete_tenant_rows(connection: TenantConnection) -> None:
    """The other tables cascade from `tenants`."""
    for table in (tenants, tables.challenges, tables.rate_windows, tables.audit):
        connection.execute(sql.delete(table))
