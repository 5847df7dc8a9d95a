"""`earkey convert`."""

from pathlib import Path
from typing import Annotated

import typer

from earkey.cli.output import print_json
from earkey.errors import EarkeyError, UnusableSample

_JSON_HELP = "With --output, print the path and the warnings as JSON. Without it, the output is already JSON."


def command(
    recording: Annotated[Path, typer.Argument(help="A table, or an export's file, directory or zip.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help=_JSON_HELP)] = False,
) -> None:
    """Convert a recording from phyphox, Physics Toolbox, Sensor Logger or a plain table to gesture JSON."""
    from earkey.tools.sensor_import import read_recording

    document = read_recording(recording)
    warnings = _find_warnings(document)
    if output is None:
        typer.echo(document)
    else:
        _write_document(output, document, force)
        if as_json:
            print_json({"output": output, "warnings": [{"code": code, "detail": text} for code, text in warnings]})
    for code, text in warnings:
        typer.echo(f"Warning ({code}): {text}", err=True)


def _write_document(path: Path, document: bytes, force: bool) -> None:
    try:
        with path.open("wb" if force else "xb") as file:
            file.write(document + b"\n")
    except OSError as error:
        remediation = " Add --force to replace it." if isinstance(error, FileExistsError) else ""
        raise EarkeyError("cannot_write", f"{path}: {error.strerror}.{remediation}") from None


def _find_warnings(document: bytes) -> list[tuple[str, str]]:
    """(code, detail) pairs."""
    from earkey.biometrics.gesture.acquisition import read_gesture

    try:
        gesture = read_gesture(document)
    except UnusableSample as error:
        return [(error.code, f"The server would refuse this gesture. {error.detail}")]
    if gesture.gyroscope is None:
        return [("no_gyroscope", "There are no gyroscope readings. If they are in another file, give the directory.")]
    return []
