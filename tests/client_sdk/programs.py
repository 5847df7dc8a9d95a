"""Running external programs, such as npm, for the packages under client_sdk."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.postgres import require_program

SDK_DIRECTORY = Path(__file__).parents[2] / "client_sdk"


def run_program(directory, program, *arguments, environment=None):
    """Return the standard output of a command that must succeed."""
    if not shutil.which(program):
        require_program(program)
    completed = subprocess.run(
        [program, *arguments], cwd=directory, env=os.environ | (environment or {}), capture_output=True, text=True
    )
    assert completed.returncode == 0, completed.stdout + completed.stderr
    return completed.stdout


def install_locked_dependencies(directory):
    """Run `npm ci`, unless node_modules is newer than the lock file."""
    installed_lock = directory / "node_modules/.package-lock.json"
    if (
        not installed_lock.exists()
        or installed_lock.stat().st_mtime < (directory / "package-lock.json").stat().st_mtime
    ):
        run_program(directory, "npm", "ci", "--prefer-offline", "--no-audit", "--no-fund")


def install_packed(package_directory, project_directory, *options):
    """Install the output of `npm pack` into a new project, as the package's README describes."""
    archive = run_program(package_directory, "npm", "pack", "--silent", "--pack-destination", project_directory)
    (project_directory / "package.json").write_text('{"type": "module"}')
    run_program(project_directory, "npm", "install", "--no-audit", "--no-fund", *options, f"./{archive.split()[-1]}")
