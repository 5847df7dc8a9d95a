"""Real servers over loopback, on SQLite and on a Postgres that the run starts itself."""

import uuid

import pytest

from earkey.tools.demo.server import LocalServer
from tests.postgres import Postgres
from tests.tenant import Tenant

METRICS_TOKEN = "metrics-token"


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def create_settings(request):
    """Each call gives the settings of an empty database; a test that uses this runs on both kinds."""
    return dict if request.param == "sqlite" else request.getfixturevalue("postgres").create_database


@pytest.fixture(scope="session")
def server(create_settings, tmp_path_factory):
    settings = create_settings() | {"EARKEY_METRICS_TOKEN": METRICS_TOKEN, "EARKEY_BODY_TIMEOUT": "3"}
    with LocalServer(tmp_path_factory.mktemp("server"), settings) as running:
        yield running


@pytest.fixture(scope="module")
def other_replica(server, tmp_path_factory):
    """Two more workers on the database of `server`."""
    settings = {name: value for name, value in server.environment.items() if name.startswith("EARKEY_")}
    with LocalServer(tmp_path_factory.mktemp("replica"), settings, workers=2) as running:
        yield running


@pytest.fixture(scope="session")
def sqlite_server(tmp_path_factory):
    """For behavior that does not depend on the database."""
    with LocalServer(tmp_path_factory.mktemp("sqlite-server")) as running:
        yield running


@pytest.fixture
def tenant(server):
    """A new, empty tenant, on each database."""
    with Tenant(server, uuid.uuid4().hex) as created:
        yield created


@pytest.fixture
def sqlite_tenant(sqlite_server):
    with Tenant(sqlite_server, uuid.uuid4().hex) as created:
        yield created
