import json

import pytest
from typer.testing import CliRunner

from earkey.cli import app
from tests.tenant import make_gesture, make_photo


@pytest.fixture
def invoke(sqlite_tenant):
    """Run a command in this process against the tenant. An `EarkeyError` propagates."""

    def run(*arguments, api_key=sqlite_tenant.key, **options):
        environment = {"EARKEY_URL": sqlite_tenant.server.url, "EARKEY_API_KEY": api_key, "NO_PROXY": "127.0.0.1"}
        return CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False, **options)

    return run


@pytest.fixture
def invoke_json(invoke):
    return lambda *arguments, **options: json.loads(invoke(*arguments, "--json", **options).stdout)


@pytest.fixture
def write_samples(tmp_path):
    """Write a subject's samples to files, and return the `--ear` and `--gesture` options."""

    def write(seed, *sample_indices):
        options = []
        for name, make_sample in (("ear", make_photo), ("gesture", make_gesture)):
            for index in sample_indices:
                (path := tmp_path / f"{name}-{seed}-{index}").write_bytes(make_sample(seed, index))
                options.append(f"--{name}={path}")
        return options

    return write
