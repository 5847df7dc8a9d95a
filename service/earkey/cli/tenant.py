"""`earkey tenant`."""

from typing import Annotated

import typer

from earkey.cli.local import TenantArgument, open_local_database
from earkey.cli.output import AsJson, print_record, print_records

app = typer.Typer(help="Create, list and delete tenants.", no_args_is_help=True)


@app.command("create")
def create_tenant(name: str, as_json: AsJson = False) -> None:
    """Create a tenant and print its first API key, which has every scope and is shown only once."""
    from earkey.features.tenants import service

    with open_local_database() as database:
        tenant_id, api_key = service.create_tenant(database, name)
    print_record({"id": tenant_id, "name": name, "api_key": api_key}, as_json)


@app.command("list")
def list_tenants(as_json: AsJson = False) -> None:
    """List the tenants."""
    from earkey.features.tenants import service

    with open_local_database() as database:
        print_records([tenant.model_dump(mode="json") for tenant in service.list_tenants(database)], as_json)


@app.command("delete")
def delete_tenant(
    tenant: TenantArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
    _as_json: AsJson = False,
) -> None:
    """Erase a tenant with its users, keys and audit log. Prints the erasure log entry, always as JSON."""
    from earkey.features.tenants import service

    with open_local_database() as database:
        found = service.get_tenant(database, tenant)
        if not yes:
            typer.confirm(f"Permanently erase {found.name} and all its users?", abort=True, err=True)
        typer.echo(service.delete_tenant(database, found.id).model_dump_json())
