"""Creates, finds and deletes tenants."""

from pydantic import BaseModel

from earkey.api.schemas import Name, ResponseBody, Timestamp, validate_fields
from earkey.errors import EarkeyError
from earkey.features.audit.repository import CLI_ACTOR, record_event
from earkey.features.auth.schemas import ALL_SCOPES, KeyRequest
from earkey.features.auth.service import issue_key
from earkey.features.policy.repository import insert_policy_version
from earkey.features.policy.schemas import Policy
from earkey.features.tenants import repository
from earkey.features.tenants.repository import Tenant
from earkey.features.users import erasure_log
from earkey.storage.database import Database
from earkey.storage.ids import generate_random_id


class _TenantRequest(BaseModel):
    name: Name


class TenantSummary(ResponseBody):
    id: str
    name: str
    user_count: int
    created_at: Timestamp


def get_tenant(database: Database, name_or_id: str) -> Tenant:
    with database.engine.connect() as connection:
        tenant = repository.find_tenant(connection, name_or_id)
    if tenant is None:
        raise EarkeyError("unknown_tenant", "No tenant has this name or id. `earkey tenant list` shows them.")
    return tenant


def list_tenants(database: Database) -> list[TenantSummary]:
    with database.engine.connect() as connection:
        return [TenantSummary.model_validate(record) for record in repository.list_tenant_records(connection)]


def create_tenant(database: Database, name: str) -> tuple[str, str]:
    """Returns the tenant's id and an API key with every scope."""
    validate_fields(_TenantRequest, {"name": name})
    tenant_id = generate_random_id()
    with database.write(tenant_id) as connection:
        if repository.is_name_in_use(connection.unfiltered, name):
            raise EarkeyError(
                "tenant_exists", "A tenant with this name exists. `earkey key create` gives it a new key."
            )
        repository.insert_tenant(connection, name, database.keyring.generate_data_key(connection.unfiltered, tenant_id))
        record_event(connection, "tenant.create", CLI_ACTOR, name=name)
        insert_policy_version(connection, Policy(), 1, CLI_ACTOR)
        return tenant_id, issue_key(connection, KeyRequest(name="first key", scopes=ALL_SCOPES), CLI_ACTOR).api_key


def delete_tenant(database: Database, tenant_id: str) -> erasure_log.Erasure:
    """Erases the tenant and all its data, including its audit log."""
    with database.write(tenant_id) as connection:
        repository.delete_tenant_rows(connection)
        return erasure_log.record_erasure(connection, "tenant", tenant_id)
