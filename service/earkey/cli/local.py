"""The database that the `EARKEY_*` settings name, for the commands that work on it directly."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from earkey.storage.database import Database

TenantArgument = Annotated[str, typer.Argument(metavar="TENANT", help="The tenant's name or id.")]


@contextmanager
def open_local_database() -> Iterator[Database]:
    from earkey.settings import load_settings
    from earkey.storage.database import DATABASE_ERRORS, convert_database_error
    from earkey.storage.migrate import open_database

    database = open_database(load_settings())
    try:
        yield database
    except DATABASE_ERRORS as error:
        raise convert_database_error(error) from None
    finally:
        database.engine.dispose()


@contextmanager
def open_local_tenant(name_or_id: str) -> Iterator[tuple[Database, str]]:
    """Yields the database and the tenant's id."""
    from earkey.features.tenants.service import get_tenant

    with open_local_database() as database:
        yield database, get_tenant(database, name_or_id).id
