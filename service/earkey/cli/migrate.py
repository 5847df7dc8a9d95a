"""`earkey migrate`."""

from earkey.cli.local import open_local_database
from earkey.cli.output import AsJson, print_record


def command(as_json: AsJson = False) -> None:
    """Migrate the database to this release's schema, and exit. `earkey serve` does the same when it starts."""
    from earkey.storage.migrate import get_schema_revision

    with open_local_database() as database:
        print_record({"revision": get_schema_revision(database)}, as_json)
