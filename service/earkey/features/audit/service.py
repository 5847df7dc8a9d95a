"""Reads and purges the audit log."""

from earkey.api.schemas import Page, build_page
from earkey.features.audit import repository
from earkey.features.audit.schemas import AuditEntry, AuditFilter
from earkey.storage.database import Database

_PURGE_BATCH_SIZE = 1000


def list_entries(database: Database, tenant_id: str, query: AuditFilter) -> Page[AuditEntry]:
    with database.read(tenant_id) as connection:
        actions = [query.action] if query.action else []
        entries = repository.search_entries(connection, query, actions=actions, outcome=query.outcome)
    return build_page(entries, query.limit, "id")


def purge_entries(database: Database, tenant_id: str, before: float) -> int:
    """Delete one batch of entries older than `before`. Returns their count."""
    with database.read(tenant_id) as connection:
        entry_ids = repository.list_expired_ids(connection, before, _PURGE_BATCH_SIZE)
    if entry_ids:
        with database.write(tenant_id) as connection:
            repository.delete_entries(connection, entry_ids)
    return len(entry_ids)
