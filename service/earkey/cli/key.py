"""`earkey key`."""

from typing import Annotated

import typer

from earkey.cli.local import TenantArgument, open_local_database, open_local_tenant
from earkey.cli.output import AsJson, print_record, print_records

app = typer.Typer(help="Manage API keys and the master key.", no_args_is_help=True)

ExpiresAt = Annotated[str | None, typer.Option(help="An RFC 3339 time, such as 2030-01-01T00:00:00Z.")]


@app.command("create")
def create_key(
    tenant: TenantArgument,
    scope: Annotated[list[str], typer.Option(help="admin, read, users, enroll, verify or export. Repeatable.")],
    name: str = "unnamed",
    rate_limit: Annotated[int | None, typer.Option(help="Requests a minute.  [default: 30000]")] = None,
    expires_at: ExpiresAt = None,
    as_json: AsJson = False,
) -> None:
    """Create an API key and print it. It is shown only once."""
    from earkey.api.schemas import validate_fields
    from earkey.features.audit.repository import CLI_ACTOR
    from earkey.features.auth import service
    from earkey.features.auth.schemas import ALL_SCOPES, KeyRequest

    limit = {} if rate_limit is None else {"rate_limit": rate_limit}
    request = validate_fields(KeyRequest, {"name": name, "scopes": scope, "expires_at": expires_at, **limit})
    with open_local_tenant(tenant) as (database, tenant_id):
        key = service.create_key(database, tenant_id, request, CLI_ACTOR, ALL_SCOPES)
    print_record(key.model_dump(mode="json"), as_json)


@app.command("list")
def list_keys(tenant: TenantArgument, as_json: AsJson = False) -> None:
    """List a tenant's API keys."""
    from earkey.features.auth import service

    with open_local_tenant(tenant) as (database, tenant_id):
        print_records([key.model_dump(mode="json") for key in service.list_keys(database, tenant_id)], as_json)


@app.command("rotate")
def rotate_key(
    tenant: TenantArgument,
    key_id: str,
    grace_seconds: Annotated[int, typer.Option(help="How long the old key and its tokens keep working.")] = 0,
    expires_at: ExpiresAt = None,
    as_json: AsJson = False,
) -> None:
    """End an API key and print its replacement."""
    from earkey.api.schemas import validate_fields
    from earkey.features.audit.repository import CLI_ACTOR
    from earkey.features.auth import service
    from earkey.features.auth.schemas import ALL_SCOPES, RotationRequest

    request = validate_fields(RotationRequest, {"grace_seconds": grace_seconds, "expires_at": expires_at})
    with open_local_tenant(tenant) as (database, tenant_id):
        key = service.rotate_key(database, tenant_id, key_id, request, CLI_ACTOR, ALL_SCOPES)
    print_record(key.model_dump(mode="json"), as_json)


@app.command("revoke")
def revoke_key(tenant: TenantArgument, key_id: str, as_json: AsJson = False) -> None:
    """Revoke an API key, on every replica at once."""
    from earkey.features.audit.repository import CLI_ACTOR
    from earkey.features.auth import service

    with open_local_tenant(tenant) as (database, tenant_id):
        key = service.revoke_key(database, tenant_id, key_id, CLI_ACTOR)
    print_record(key.model_dump(mode="json"), as_json)


@app.command("rotate-master")
def rotate_master_key(as_json: AsJson = False) -> None:
    """Rewrap every user's key under a new master key, while the service runs. If interrupted, run it again.

    With EARKEY_MASTER_KEY, first give every replica, and this command, the new key as EARKEY_NEXT_MASTER_KEY.
    """
    from earkey.features.audit.repository import CLI_ACTOR, record_event
    from earkey.features.tenants.service import list_tenants
    from earkey.storage import rotation

    with open_local_database() as database:
        key_id = rotation.rotate_master_key(database)
        for tenant in list_tenants(database):
            with database.write(tenant.id) as connection:
                record_event(connection, "master_key.rotate", CLI_ACTOR, master_key_id=key_id)
    if as_json:
        print_record({"master_key_id": key_id}, as_json)
    elif key_file := database.keyring.file:
        typer.echo(f"The master key is now {key_id}. Back up {key_file}, which keeps the old key for earlier backups.")
    else:
        typer.echo(
            f"The master key is now {key_id}. Make it EARKEY_MASTER_KEY, and unset EARKEY_NEXT_MASTER_KEY. "
            "Keep the old key: earlier backups need it."
        )


@app.command("prune-master")
def prune_master_keys(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False, as_json: AsJson = False
) -> None:
    """Delete retired master keys from master.key. Backups made under them become unreadable."""
    from earkey.storage import rotation

    if not yes:
        typer.confirm("Make every backup from before the last rotation unreadable?", abort=True, err=True)
    with open_local_database() as database:
        print_record({"deleted": rotation.prune_master_keys(database)}, as_json)
