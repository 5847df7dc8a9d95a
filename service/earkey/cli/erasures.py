"""`earkey erasures`."""

from typing import Annotated

import typer

from earkey.cli.local import open_local_database
from earkey.cli.output import AsJson, print_record

app = typer.Typer(help="Apply erasures again to a restored database.", no_args_is_help=True)


@app.command("export")
def export_erasures(_as_json: AsJson = False) -> None:
    """Print the erasure log, always as one JSON object a line. It holds random ids and nothing about a person."""
    from earkey.features.users import erasure_log

    with open_local_database() as database:
        for erasure in erasure_log.export_erasures(database):
            typer.echo(erasure.model_dump_json())


@app.command("apply")
def apply_erasures(
    file: Annotated[typer.FileText, typer.Argument(encoding="utf-8-sig", errors="replace", help="Or - for a pipe.")],
    as_json: AsJson = False,
) -> None:
    """Erase again everything that an exported erasure log, or the service's log, lists."""
    from earkey.features.users import erasure_log, erasure_service
    from earkey.telemetry import configure_logs

    configure_logs()
    entries = erasure_log.parse_erasures(file)
    with open_local_database() as database:
        applied_count = erasure_service.apply_erasures(database, entries)
    if as_json:
        print_record({"read": len(entries), "applied": applied_count}, as_json)
    else:
        typer.echo(f"Read {len(entries)} erasures and applied {applied_count}; the rest had nothing left to erase.")
