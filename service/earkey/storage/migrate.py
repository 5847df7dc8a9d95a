"""Opens a database: migrates its schema and checks the master key, under one lock."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.util import CommandError

from earkey.errors import EarkeyError
from earkey.settings import Settings
from earkey.storage.database import MAINTENANCE_TIMEOUT_SECONDS, Database

_ADVISORY_LOCK_ID = int.from_bytes(b"earkey")
_PACKAGE = Path(__file__).parents[1]
# Inside the package in a wheel; at the top of a checkout.
_SCRIPTS = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parents[1] / "migrations"


def open_database(settings: Settings) -> Database:
    """Runs in one transaction, so an interrupted migration leaves the previous schema intact."""
    database = Database(settings, MAINTENANCE_TIMEOUT_SECONDS)
    try:
        with database.backend.begin() as connection:
            if settings.database_url:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK_ID)))
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
            command.upgrade(config, "head")
            database.keyring.initialize(connection)
    except sa.exc.DatabaseError as error:
        raise EarkeyError("database_unavailable", f"Cannot open the database: {error.orig}") from None
    except CommandError as error:
        raise EarkeyError("unknown_schema", f"A newer Earkey wrote this database; upgrade this one. {error}") from None
    return database


def get_schema_revision(database: Database) -> str | None:
    with database.engine.connect() as connection:
        return MigrationContext.configure(connection).get_current_revision()
