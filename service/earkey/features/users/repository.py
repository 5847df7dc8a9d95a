"""User and profile rows."""

import time
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from earkey.errors import EarkeyError
from earkey.storage import tenant_connection as sql
from earkey.storage.encryption import Key
from earkey.storage.keyring import Keyring
from earkey.storage.tables import profiles, templates, users
from earkey.storage.tenant_connection import TenantConnection

DAY_SECONDS = 86400
_MAX_CHARACTER = "\U0010ffff"


@dataclass(frozen=True)
class UserRecord:
    id: str  # The primary key, called `user_pk` elsewhere.
    tenant_id: str
    user_id: str
    master_key_id: str
    wrapped_key: bytes
    failures: int
    failed_at: list[float]
    locked: bool
    created_at: float
    active_at: float

    def unwrap_key(self, keyring: Keyring) -> Key:
        return keyring.unwrap_key(self, self.tenant_id, self.id)


@dataclass(frozen=True)
class ProfileRecord:
    id: str
    user_pk: str
    name: str
    consent: str
    consented_at: float
    has_gyroscope: bool
    revision: int  # Incremented whenever the template must be rebuilt.
    adapted_at: float
    created_at: float
    device_key: bytes | None
    device_binding_id: str | None


@dataclass(frozen=True)
class UserWithProfiles:
    user: UserRecord
    profiles: list[ProfileRecord]  # Oldest first.

    def find_profile(self, name: str) -> ProfileRecord | None:
        return next((profile for profile in self.profiles if profile.name == name), None)

    def get_profile(self, name: str) -> ProfileRecord:
        if (profile := self.find_profile(name)) is None:
            raise build_unknown_profile_error()
        return profile


USER_COLUMNS = sql.get_record_columns(users, UserRecord)
PROFILE_COLUMNS = sql.get_record_columns(profiles, ProfileRecord)

_SELECT_USERS = sql.select(users, *USER_COLUMNS)
_SELECT_WITH_PROFILES = _SELECT_USERS.add_columns(*PROFILE_COLUMNS).join(profiles).order_by(profiles.c.created_at)
_SELECT_BY_USER_ID = _SELECT_WITH_PROFILES.where(users.c.user_id == sa.bindparam("user"))
_LOCK_USER = _SELECT_USERS.where(users.c.id == sa.bindparam("user_pk")).with_for_update(key_share=True)
_PIN_USER = sql.select(users, users.c.id).where(users.c.user_id == sa.bindparam("user"))
_PIN_USER = _PIN_USER.with_for_update(read=True, key_share=True)
_UPDATE_USER = sql.update(users).where(users.c.id == sa.bindparam("user_pk"))


def build_unknown_user_error() -> EarkeyError:
    return EarkeyError("unknown_user", "No user with this id is enrolled. Check the id, or enroll it.", part="user_id")


def build_unknown_profile_error() -> EarkeyError:
    detail = "The user has no profile with this name. Check the name, or enroll it with `mode=create`."
    return EarkeyError("unknown_profile", detail, part="profile")


def find_user(connection: TenantConnection, user_id: str) -> UserWithProfiles | None:
    return _build_user(connection.execute(_SELECT_BY_USER_ID, user=user_id).all())


def find_user_by_pk(connection: TenantConnection, user_pk: str) -> UserWithProfiles | None:
    return _build_user(connection.execute(_SELECT_WITH_PROFILES.where(users.c.id == user_pk)).all())


def get_user(connection: TenantConnection, user_id: str) -> UserWithProfiles:
    if (found := find_user(connection, user_id)) is None:
        raise build_unknown_user_error()
    return found


def find_profile_owner(connection: TenantConnection, profile_id: str) -> UserWithProfiles | None:
    user_pk = connection.execute(sql.select(profiles, profiles.c.user_pk).where(profiles.c.id == profile_id)).scalar()
    return find_user_by_pk(connection, user_pk) if user_pk else None


def lock_user(connection: TenantConnection, user_pk: str) -> UserRecord:
    """Serializes the user's attempts until the transaction ends. Returns the current row."""
    if (row := connection.execute(_LOCK_USER, user_pk=user_pk).first()) is None:
        raise build_unknown_user_error()
    return UserRecord(*row)


def lock_user_for_erasure(connection: TenantConnection, user_pk: str) -> None:
    """Unlike `lock_user`, also waits for transactions that called `pin_user`."""
    connection.execute(sql.select(users, users.c.id).where(users.c.id == user_pk).with_for_update())


def pin_user(connection: TenantConnection, user_id: str) -> None:
    """Blocks an erasure of the user, if there is one, until the transaction ends. Does not block attempts."""
    connection.execute(_PIN_USER, user=user_id)


def list_users(connection: TenantConnection, prefix: str, after: str, limit: int) -> list[UserRecord]:
    user_id = users.c.user_id
    statement = _SELECT_USERS.where(user_id > after if after >= prefix else user_id >= prefix)
    if prefix:
        statement = statement.where(user_id <= prefix + _MAX_CHARACTER)
    return [UserRecord(*row) for row in connection.execute(statement.order_by(user_id).limit(limit))]


def list_idle_user_pks(
    connection: TenantConnection, retention_days: int, limit: int, *, lock: bool = False
) -> list[str]:
    statement = sql.select(users, users.c.id).where(users.c.active_at < time.time() - retention_days * DAY_SECONDS)
    return list(connection.execute((statement.with_for_update() if lock else statement).limit(limit)).scalars())


def insert_user(connection: TenantConnection, user: UserRecord) -> None:
    connection.insert_rows(users, [asdict(user)])


def update_user(connection: TenantConnection, user_pk: str, **values: Any) -> None:
    connection.execute(_UPDATE_USER, user_pk=user_pk, **values)


def delete_user(connection: TenantConnection, user_pk: str) -> None:
    """Cascades to the profiles, samples, templates, replay hashes and stored responses."""
    connection.execute(sql.delete(users).where(users.c.id == user_pk))


def insert_profile(connection: TenantConnection, profile: ProfileRecord) -> None:
    connection.insert_rows(profiles, [asdict(profile)])


def update_profile(connection: TenantConnection, profile_id: str, **values: Any) -> None:
    connection.execute(sql.update(profiles).where(profiles.c.id == profile_id).values(values))


def invalidate_template(connection: TenantConnection, profile_id: str) -> None:
    """Deletes it, and makes one that is being built stale."""
    update_profile(connection, profile_id, revision=profiles.c.revision + 1)
    connection.execute(sql.delete(templates).where(templates.c.profile_id == profile_id))


def delete_profile(connection: TenantConnection, profile_id: str) -> None:
    connection.execute(sql.delete(profiles).where(profiles.c.id == profile_id))


def _build_user(rows: Any) -> UserWithProfiles | None:
    if not rows:
        return None
    split = len(USER_COLUMNS)
    return UserWithProfiles(UserRecord(*rows[0][:split]), [ProfileRecord(*row[split:]) for row in rows])
