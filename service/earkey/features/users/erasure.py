"""The steps that erase a user, a profile or a sample. The caller owns the transaction and holds the tenant lock."""

from earkey.api.idempotency import delete_user_responses
from earkey.features.audit.repository import record_event, redact_entries
from earkey.features.calibration.repository import remove_cohort_members
from earkey.features.challenges.repository import delete_user_challenges
from earkey.features.tenants.repository import increment_counters
from earkey.features.users import repository, sample_repository
from earkey.features.users.erasure_log import record_erasure
from earkey.features.users.repository import ProfileRecord, UserRecord, UserWithProfiles
from earkey.storage.tenant_connection import TenantConnection


def erase_user(connection: TenantConnection, owner: UserWithProfiles, actor: str) -> None:
    user = owner.user
    repository.lock_user_for_erasure(connection, user.id)
    remove_cohort_members(connection, [profile.id for profile in owner.profiles])
    repository.delete_user(connection, user.id)
    delete_user_challenges(connection, user.user_id)
    increment_counters(connection, user_count=-1)
    redact_entries(connection, user.user_id)
    record_erasure(connection, "user", user.id)
    record_event(connection, "user.erase", actor, user_id=user.user_id)


def erase_profile(connection: TenantConnection, owner: UserWithProfiles, profile: ProfileRecord, actor: str) -> None:
    """Erasing the last profile erases the user."""
    user = owner.user
    repository.lock_user_for_erasure(connection, user.id)
    delete_profile(connection, profile.id)
    record_event(connection, "profile.erase", actor, user_id=user.user_id)
    if len(owner.profiles) == 1:
        erase_user(connection, owner, actor)
        return
    delete_user_challenges(connection, user.user_id, profile.name)
    delete_user_responses(connection, user.id)
    redact_entries(connection, user.user_id, profile.name)


def delete_profile(connection: TenantConnection, profile_id: str) -> None:
    """Its samples and everything derived from them. Also the first step of `mode=replace`."""
    remove_cohort_members(connection, [profile_id])
    repository.delete_profile(connection, profile_id)
    record_erasure(connection, "profile", profile_id)


def erase_sample(
    connection: TenantConnection, user: UserRecord, profile: ProfileRecord, sample_id: str, actor: str
) -> None:
    repository.lock_user_for_erasure(connection, user.id)
    repository.invalidate_template(connection, profile.id)
    sample_repository.delete_sample(connection, sample_id)
    remove_cohort_members(connection, [profile.id])  # The cohort holds the sample's features.
    record_event(connection, "sample.erase", actor, user_id=user.user_id, profile=profile.name)
