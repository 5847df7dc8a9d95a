"""Erasure on request, by retention, and again after a restore."""

from collections.abc import Iterable

from earkey.errors import EarkeyError
from earkey.features.audit.repository import CLI_ACTOR, SYSTEM_ACTOR
from earkey.features.auth.principal import Principal
from earkey.features.tenants.repository import Tenant, lock_tenant
from earkey.features.tenants.service import delete_tenant, list_tenants
from earkey.features.users import device_binding, erasure, repository, sample_repository
from earkey.features.users.erasure_log import Erasure
from earkey.features.users.schemas import ErasureQuery
from earkey.storage.database import Database
from earkey.storage.tenant_connection import TenantConnection

_RETENTION_BATCH_SIZE = 20  # Small, since the tenant's enrollments wait for each batch.


def erase_user(database: Database, principal: Principal, user_id: str, query: ErasureQuery) -> None:
    with database.write(principal.tenant.id) as connection:
        lock_tenant(connection)
        owner = repository.get_user(connection, user_id)
        profile = None if query.profile is None else owner.get_profile(query.profile)
        if query.keep_user and (profile is None or len(owner.profiles) == 1):
            detail = "This would erase the user's last profile, and so the user. Omit `keep_user` to do that."
            raise EarkeyError("last_profile", detail, part="keep_user")
        if profile:
            erasure.erase_profile(connection, owner, profile, principal.key_id)
        else:
            erasure.erase_user(connection, owner, principal.key_id)


def erase_sample(database: Database, principal: Principal, user_id: str, sample_id: str) -> None:
    with database.write(principal.tenant.id) as connection:
        lock_tenant(connection)
        owner = repository.get_user(connection, user_id)
        for profile in owner.profiles:
            for sample in sample_repository.list_samples(connection, profile.id):
                if sample.id != sample_id:
                    continue
                if sample.origin == "enrolled":
                    detail = "An enrolled sample cannot be removed alone. Use `mode=replace`, or erase the profile."
                    raise EarkeyError("enrolled_sample", detail, part="sample_id")
                erasure.erase_sample(connection, owner.user, profile, sample.id, principal.key_id)
                return
    raise EarkeyError("unknown_sample", "The user has no sample with this id.", part="sample_id")


def erase_adapted_samples(database: Database, principal: Principal, user_id: str, sample_id: str | None) -> None:
    """All of them, or only `sample_id`."""
    with database.write(principal.tenant.id) as connection:
        lock_tenant(connection)
        owner = repository.get_user(connection, user_id)
        matches = [
            (profile, sample.id)
            for profile in owner.profiles
            for sample in sample_repository.list_samples(connection, profile.id)
            if sample.origin == "adapted" and sample_id in (None, sample.id)
        ]
        if sample_id and not matches:
            raise EarkeyError("unknown_sample", "The user has no adapted sample with this id.", part="sample")
        for profile, matched_id in matches:
            erasure.erase_sample(connection, owner.user, profile, matched_id, principal.key_id)


def erase_idle_users(database: Database, tenant: Tenant) -> int:
    """One batch of the users past `retention_days`. Returns their count."""
    retention_days = tenant.policy.retention_days
    with database.read(tenant.id) as connection:
        if not repository.list_idle_user_pks(connection, retention_days, 1):
            return 0
    with database.write(tenant.id) as connection:
        if lock_tenant(connection).policy_version != tenant.policy_version:
            return 0  # `retention_days` may just have been raised.
        user_pks = repository.list_idle_user_pks(connection, retention_days, _RETENTION_BATCH_SIZE, lock=True)
        return sum(_erase_user_by_pk(connection, user_pk, SYSTEM_ACTOR) for user_pk in user_pks)


def apply_erasures(database: Database, entries: Iterable[Erasure]) -> int:
    """Returns how many of `entries` found something to erase."""
    tenant_ids, applied_count = {tenant.id for tenant in list_tenants(database)}, 0
    for entry in entries:
        if entry.tenant_id not in tenant_ids:
            continue
        if entry.kind == "tenant":
            delete_tenant(database, entry.tenant_id)
            tenant_ids.remove(entry.tenant_id)
            applied_count += 1
            continue
        with database.write(entry.tenant_id) as connection:
            lock_tenant(connection)
            applied_count += _apply_erasure(connection, entry)
    return applied_count


def _apply_erasure(connection: TenantConnection, entry: Erasure) -> bool:
    if entry.kind == "user":
        return _erase_user_by_pk(connection, entry.id, CLI_ACTOR)
    if entry.kind == "device_key":
        return device_binding.revoke_binding(connection, entry.id)
    profile_id = entry.id if entry.kind == "profile" else sample_repository.find_sample_profile_id(connection, entry.id)
    if not profile_id or not (owner := repository.find_profile_owner(connection, profile_id)):
        return False
    profile = next(profile for profile in owner.profiles if profile.id == profile_id)
    if entry.kind == "profile":
        erasure.erase_profile(connection, owner, profile, CLI_ACTOR)
    else:
        erasure.erase_sample(connection, owner.user, profile, entry.id, CLI_ACTOR)
    return True


def _erase_user_by_pk(connection: TenantConnection, user_pk: str, actor: str) -> bool:
    if owner := repository.find_user_by_pk(connection, user_pk):
        erasure.erase_user(connection, owner, actor)
    return owner is not None
