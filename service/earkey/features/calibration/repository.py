"""Calibration and cohort rows, and the pointer to each tenant's active calibration for each model."""

import time
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa
from cryptography.exceptions import InvalidTag

from earkey.biometrics.engines import Engine
from earkey.biometrics.matching import MAX_COHORT_SIZE, Calibration, Enrollment, Matcher
from earkey.features.calibration.version import CalibrationVersion
from earkey.features.tenants.repository import TenantRecord, increment_counters
from earkey.features.users.repository import PROFILE_COLUMNS, USER_COLUMNS, ProfileRecord, UserRecord
from earkey.storage import tenant_connection as sql
from earkey.storage.encryption import Key
from earkey.storage.keyring import Keyring, WrappedKey
from earkey.storage.tables import calibration_pointers, calibrations, cohort_members, profiles, tenants, users
from earkey.storage.tenant_connection import TenantConnection
from earkey.telemetry import log

_KEY_COLUMNS = ("master_key_id", "wrapped_key")
_SELECT_CALIBRATION = sql.select(
    calibrations, calibrations.c.ciphertext, calibrations.c.created_at, *tenants.c[_KEY_COLUMNS]
).join(tenants)
_SELECT_MEMBERS = (
    sql.select(cohort_members, cohort_members.c.ciphertext, profiles.c.id, users.c.id, *users.c[_KEY_COLUMNS])
    .join(profiles)
    .join(users)
)


@dataclass(frozen=True)
class PointerRecord:
    calibration_id: str | None
    lease_holder: str | None
    lease_until: float


def lock_pointer(connection: TenantConnection, model_hash: str) -> PointerRecord:
    """Creates an empty pointer if the model has none."""
    now = time.time()
    row = {"model_hash": model_hash, "lease_until": 0, "served_at": now}
    stored = connection.upsert_row(calibration_pointers, row, {"served_at": now})._mapping
    return PointerRecord(*(stored[column] for column in sql.get_record_columns(calibration_pointers, PointerRecord)))


def update_pointer(connection: TenantConnection, model_hash: str, **values: object) -> None:
    connection.execute(
        sql.update(calibration_pointers).where(calibration_pointers.c.model_hash == model_hash), **values
    )


def release_lease(connection: TenantConnection, holder: str) -> None:
    statement = sql.update(calibration_pointers).where(calibration_pointers.c.lease_holder == holder)
    connection.execute(statement, lease_holder=None, lease_until=0)


def list_pointer_ages(connection: TenantConnection) -> dict[str, float]:
    """For each model hash, the seconds since a replica with that model was last running."""
    statement = sql.select(calibration_pointers, calibration_pointers.c.model_hash, calibration_pointers.c.served_at)
    return {model_hash: time.time() - served_at for model_hash, served_at in connection.execute(statement)}


def activate_version(
    connection: TenantConnection, keyring: Keyring, tenant: TenantRecord, version: CalibrationVersion, due_count: int
) -> None:
    """Store `version`, point its model at it, and delete its predecessor."""
    model_hash = version.engine.model_hash
    connection.execute(sql.delete(calibrations).where(calibrations.c.model_hash == model_hash))
    connection.execute(
        sql.insert(calibrations),
        id=version.id,
        engine=version.engine.name,
        model_hash=model_hash,
        cohort_size=version.calibration.evidence.profiles,
        cohort_epoch=tenant.cohort_epoch,
        due_at_enrollment_count=due_count,
        created_at=version.created_at,
        ciphertext=keyring.unwrap_key(tenant, tenant.id).encrypt(
            version.calibration.to_bytes(), "calibration", version.id
        ),
    )
    update_pointer(connection, model_hash, calibration_id=version.id)


def delete_models(connection: TenantConnection, model_hashes: Collection[str]) -> None:
    for table in (calibrations, calibration_pointers):
        connection.execute(sql.delete(table).where(table.c.model_hash.in_(model_hashes)))


def load_version(
    connection: TenantConnection, keyring: Keyring, engine: Engine, calibration_id: str
) -> tuple[CalibrationVersion | None, bool]:
    """Returns the version, or None if it is replaced or unreadable; and whether any of its rows is damaged."""
    member_rows = connection.execute(_SELECT_MEMBERS.where(cohort_members.c.calibration_id == calibration_id)).all()
    # Read second: if the calibration still exists, its members were not deleted during the query above.
    row = connection.execute(_SELECT_CALIBRATION.where(calibrations.c.id == calibration_id)).first()
    if row is None:
        return None, False
    ciphertext, created_at, *tenant_key = row
    key = keyring.unwrap_key(WrappedKey(*tenant_key), connection.tenant_id)
    try:
        calibration = Calibration.from_bytes(key.decrypt(ciphertext, "calibration", calibration_id))
    except InvalidTag:
        log.warning("damaged_row", table="generations", id=calibration_id)
        return None, True
    cohort = []
    for ciphertext, profile_id, user_pk, *user_key in member_rows:
        try:
            key = keyring.unwrap_key(WrappedKey(*user_key), connection.tenant_id, user_pk)
            plaintext = key.decrypt(ciphertext, "member", profile_id, calibration_id)
            cohort.append(Enrollment.from_member_bytes(user_pk, plaintext))
        except InvalidTag:
            log.warning("damaged_row", table="cohort_members", id=profile_id)
    version = CalibrationVersion(calibration_id, engine, calibration, Matcher(engine, calibration, cohort), created_at)
    return version, len(cohort) < len(member_rows)


def filter_existing_ids(connection: sa.Connection, calibration_ids: Collection[str]) -> set[str]:
    """Across tenants. A calibration is deleted when its successor becomes active."""
    return set(connection.execute(sa.select(calibrations.c.id).where(calibrations.c.id.in_(calibration_ids))).scalars())


def sample_cohort(connection: TenantConnection) -> list[tuple[UserRecord, ProfileRecord]]:
    """A uniform sample, since user primary keys are random. A user's further profiles only fill remaining room."""
    user_pks = sql.select(users, users.c.id).order_by(users.c.id).limit(MAX_COHORT_SIZE).correlate(None)
    profile_rank = sa.func.row_number().over(partition_by=profiles.c.user_pk, order_by=profiles.c.created_at)
    statement = (
        sql.select(profiles, *USER_COLUMNS, *PROFILE_COLUMNS)
        .join(users)
        .where(profiles.c.user_pk.in_(user_pks.scalar_subquery()))
        .order_by(profile_rank, profiles.c.user_pk)
        .limit(MAX_COHORT_SIZE)
    )
    split = len(USER_COLUMNS)
    return [(UserRecord(*row[:split]), ProfileRecord(*row[split:])) for row in connection.execute(statement)]


def lock_profile_revisions(connection: TenantConnection, profile_ids: list[str]) -> dict[str, int]:
    statement = sql.select(profiles, profiles.c.id, profiles.c.revision).where(profiles.c.id.in_(profile_ids))
    return dict(connection.execute(statement.order_by(profiles.c.id).with_for_update()).tuples().all())


def insert_cohort_member(
    connection: TenantConnection, key: Key, calibration_id: str, profile_id: str, member: Enrollment
) -> None:
    ciphertext = key.encrypt(member.to_member_bytes(), "member", profile_id, calibration_id)
    connection.insert_rows(
        cohort_members, [{"calibration_id": calibration_id, "profile_id": profile_id, "ciphertext": ciphertext}]
    )


def remove_cohort_members(connection: TenantConnection, profile_ids: list[str]) -> None:
    """The new epoch makes every worker reload the cohort without them, and makes a build due."""
    if connection.execute(sql.delete(cohort_members).where(cohort_members.c.profile_id.in_(profile_ids))).rowcount:
        increment_counters(connection, cohort_epoch=1)


def mark_build_due(connection: TenantConnection, calibration_id: str) -> None:
    connection.execute(sql.update(calibrations).where(calibrations.c.id == calibration_id), due_at_enrollment_count=0)
