"""Policy versions. A change adds a version; none is ever updated."""

import time

from earkey.errors import EarkeyError
from earkey.features.policy.schemas import Policy, PolicyVersion, decode_policy
from earkey.storage import tenant_connection as sql
from earkey.storage.tables import origins, policies, tenants
from earkey.storage.tenant_connection import TenantConnection


def insert_policy_version(connection: TenantConnection, policy: Policy, version: int, actor: str) -> None:
    """Also makes it the active version."""
    document = policy.model_dump_json()
    connection.execute(sql.insert(policies), version=version, document=document, actor=actor, created_at=time.time())
    connection.execute(sql.update(tenants), policy_version=version)
    connection.execute(sql.delete(origins))
    connection.insert_rows(origins, [{"origin": origin} for origin in set(policy.allowed_origins)])


def get_policy(connection: TenantConnection, version: int) -> Policy:
    statement = sql.select(policies, policies.c.document).where(policies.c.version == version)
    if (document := connection.execute(statement).scalar()) is None:
        raise EarkeyError("unknown_policy_version", "There is no such version. GET /policy/history lists them.")
    return decode_policy(document)


def list_policy_versions(connection: TenantConnection, before: int | None, limit: int) -> list[PolicyVersion]:
    """Newest first."""
    statement = sql.select(policies).order_by(policies.c.version.desc()).limit(limit)
    rows = connection.execute(statement if before is None else statement.where(policies.c.version < before))
    return [PolicyVersion.model_validate({**row._mapping, "policy": decode_policy(row.document)}) for row in rows]
