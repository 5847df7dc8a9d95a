"""`earkey serve`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, envvar="EARKEY_WORKERS", help="Processes; one for each core.")] = 1,
    certificate: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Serve HTTPS with this PEM chain.")
    ] = None,
    private_key: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Its PEM key, if that is a separate file.")
    ] = None,
) -> None:
    """Migrate the database, load the models, then listen."""
    if private_key and not certificate:
        raise typer.BadParameter("It goes with --certificate.", param_hint="--private-key")
    from earkey.api.server import run_server

    run_server(host, port, workers, certificate, private_key)
