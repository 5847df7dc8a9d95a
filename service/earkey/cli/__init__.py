"""The `earkey` command. Command modules defer their heavy imports, to keep start-up fast."""

import sys
from typing import Annotated

import typer

from earkey.cli import (
    attempts,
    challenge,
    convert,
    demo,
    erasures,
    evaluate,
    key,
    migrate,
    policy,
    serve,
    tenant,
    train_ear,
    train_ear_prior,
    train_gesture,
    user,
)
from earkey.cli.output import EXIT_ERROR
from earkey.errors import EarkeyError

app = typer.Typer(
    help="Verify a person by a photo of the ear and the motion of the arm.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
train = typer.Typer(help="Rebuild the models that ship with the service.", no_args_is_help=True)

app.command("demo")(demo.command)
app.command("serve")(serve.command)
app.command("migrate")(migrate.command)
app.command("enroll")(attempts.enroll)
app.command("verify")(attempts.verify)
app.command("convert")(convert.command)
app.add_typer(challenge.app, name="challenge")
app.add_typer(policy.app, name="policy")
app.add_typer(user.app, name="user")
app.add_typer(tenant.app, name="tenant")
app.add_typer(key.app, name="key")
app.add_typer(erasures.app, name="erasures")
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(train, name="train")
train.command("ear")(train_ear.command)
train.command("ear-prior")(train_ear_prior.command)
train.command("gesture")(train_gesture.command)


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        typer.echo(f"earkey {version('earkey')}")
        raise typer.Exit


@app.callback()
def handle_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except (EarkeyError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(EXIT_ERROR)
