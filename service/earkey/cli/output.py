"""Prints results to standard output, as text or as JSON."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

EXIT_NOT_ACCEPTED = 1
EXIT_ERROR = 2


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, default=lambda item: item.isoformat() if isinstance(item, datetime) else str(item)))


def print_record(record: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(record)
        return
    width = max(map(len, record))
    for name, value in record.items():
        typer.echo(f"{name:{width}}  {_format_value(value)}")


def print_records(records: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json(records)
    elif not records:
        typer.echo("No results.")
    else:
        rows = [list(records[0]), *([_format_value(value) for value in record.values()] for record in records)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            typer.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _format_value(value: Any) -> str:
    match value:
        case None:
            return "-"
        case Mapping():
            return ", ".join(f"{name} {_format_value(item)}" for name, item in value.items())
        case list() | tuple():
            return " ".join(map(_format_value, value)) or "-"
        case float():
            return f"{value:.3g}"
        case datetime():
            return value.isoformat(timespec="seconds")
        case _:
            return str(value)
