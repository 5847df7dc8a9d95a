import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import typer
from typer.testing import CliRunner

from earkey.cli import app

# These print a log or a transcript, or write a file format of their own.
COMMANDS_WITHOUT_RESULT = {"serve", "demo", "erasures export"}


def walk_commands(command, path=()):
    subcommands = getattr(command, "commands", {})
    if not subcommands or (path and command.params):
        yield " ".join(path), command
    for name, subcommand in subcommands.items():
        yield from walk_commands(subcommand, (*path, name))


def test_startup_imports_no_heavy_library():
    script = "import sys, earkey.cli; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "sqlalchemy", "fastapi", "pydantic", "httpx", "cryptography"}.isdisjoint(modules)


def test_version_prints_installed_version():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"earkey {version('earkey')}\n"


def test_commands_with_result_have_json_option():
    commands = walk_commands(typer.main.get_command(app))
    missing = {name for name, command in commands if not any("--json" in option.opts for option in command.params)}
    assert missing <= COMMANDS_WITHOUT_RESULT


def test_every_command_is_documented():
    page = (Path(__file__).parents[2] / "docs/cli.md").read_text()
    assert [name for name, _ in walk_commands(typer.main.get_command(app)) if f"`earkey {name}" not in page] == []
