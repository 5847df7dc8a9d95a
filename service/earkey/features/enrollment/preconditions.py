"""Whether an enrollment mode applies to a user. Checked when a challenge is created, and again on `/enroll`."""

from earkey.errors import EarkeyError
from earkey.features.enrollment.schemas import EnrollForm
from earkey.features.users.repository import UserWithProfiles, find_user, get_user
from earkey.storage.tenant_connection import TenantConnection

MAX_PROFILES = 10


def check_enrollment_target(connection: TenantConnection, form: EnrollForm) -> UserWithProfiles | None:
    """Returns the user, or None for a new one."""
    if form.mode != "create":
        existing_owner = get_user(connection, form.user_id)
        existing_owner.get_profile(form.profile)
        return existing_owner
    if not form.consent:
        detail = "Enrollment needs `consent`: your own reference to the record of the user's consent."
        raise EarkeyError("missing_part", detail, part="consent")
    owner = find_user(connection, form.user_id)
    if owner and owner.find_profile(form.profile):
        detail = "This user and profile are enrolled already. Use `mode=add` or `mode=replace`, or another `profile`."
        raise EarkeyError("already_enrolled", detail, part="user_id")
    if owner and len(owner.profiles) >= MAX_PROFILES:
        detail = f"A user may have {MAX_PROFILES} profiles. Delete one first."
        raise EarkeyError("too_many_profiles", detail, part="profile")
    return owner
