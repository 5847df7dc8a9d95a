"""Past decisions, read from the audit log."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from earkey.api.schemas import Page, build_page
from earkey.errors import EarkeyError
from earkey.features.audit.repository import find_entry, search_entries
from earkey.features.audit.schemas import EntryQuery
from earkey.features.users.repository import find_user
from earkey.features.verification.schemas import MAX_OVERVIEW_ATTEMPTS, Overview, PastVerification, VerificationFilter
from earkey.storage.database import Database


def list_verifications(database: Database, tenant_id: str, query: VerificationFilter) -> Page[PastVerification]:
    """A `user_id` that is in use again excludes the decisions about its erased predecessor."""
    with database.read(tenant_id) as connection:
        owner = find_user(connection, query.user_id) if query.user_id else None
        not_before = owner.user.created_at if owner else 0
        entries = search_entries(connection, query, actions=["verify"], outcome=query.decision, not_before=not_before)
    return build_page([PastVerification.from_entry(entry) for entry in entries], query.limit, "id")


def get_verification(database: Database, tenant_id: str, verification_id: str) -> PastVerification:
    with database.read(tenant_id) as connection:
        entry = find_entry(connection, verification_id)
    if entry is None or entry.action != "verify":
        raise EarkeyError("unknown_verification", "There is no verification with this id.")
    return PastVerification.from_entry(entry)


def compute_overview(database: Database, tenant_id: str, hours: int) -> Overview:
    since = datetime.now(UTC) - timedelta(hours=hours)
    query = EntryQuery.model_construct(since=since, limit=MAX_OVERVIEW_ATTEMPTS)
    with database.read(tenant_id) as connection:
        # One query for each action, so that each reads its index in order.
        decisions, errors = (search_entries(connection, query, actions=[name]) for name in ("verify", "verify.refused"))
    entries = sorted(decisions + errors, key=lambda entry: entry.id, reverse=True)[:MAX_OVERVIEW_ATTEMPTS]
    is_truncated = len(decisions) + len(errors) > len(entries)
    outcomes = Counter(str(entry.outcome) for entry in entries)
    return Overview(
        since=entries[-1].at if is_truncated else since,
        truncated=is_truncated,
        accepted=outcomes.pop("accept", 0),
        rejected=outcomes.pop("reject", 0),
        reasons=Counter(reason for entry in entries for reason in entry.detail.get("reasons", ())),
        refusals=outcomes,
        liveness=Counter(entry.detail.get("liveness", "unavailable") for entry in entries if entry.action == "verify"),
    )
