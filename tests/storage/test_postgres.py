"""Postgres as it is deployed: pooled, replicated, restarted and frozen."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from earkey.tools.demo.server import LocalServer, find_free_port
from tests.postgres import Postgres
from tests.tenant import Tenant, get_problem, wait_until

TERMINATE_OTHERS = (
    "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
    "WHERE datname = current_database() AND pid <> pg_backend_pid()"
)


def test_requests_work_through_pgbouncer_in_transaction_mode(postgres, tmp_path):
    with (
        postgres.run_pgbouncer(postgres.create_database()) as settings,
        LocalServer(tmp_path, settings) as server,
        Tenant(server, "t") as tenant,
    ):
        for seed in (1, 2, 3):
            tenant.enroll(f"u{seed}", seed)
        tenant.disable_stateful_checks()
        probes = [tenant.make_probe(seed, user_id=f"u{seed}") for seed in (1, 2, 3)] * 20
        with ThreadPoolExecutor(6) as pool:
            responses = pool.map(lambda probe: tenant.http.post("/verify", files=probe), probes)
            assert {response.json().get("decision") for response in responses} == {"accept"}


def test_first_request_succeeds_after_the_server_closed_its_connections(postgres, tmp_path):
    settings = postgres.create_database()
    with LocalServer(tmp_path, settings) as server, Tenant(server, "t") as tenant:
        tenant.enroll()
        probe = tenant.make_probe(user_id="u1")
        with psycopg.connect(settings["EARKEY_DATABASE_URL"], autocommit=True) as connection:
            connection.execute(TERMINATE_OTHERS)
        assert tenant.http.post("/verify", files=probe).json()["decision"] == "accept"


def test_read_only_database_is_unavailable_until_it_is_writable_again(postgres, tmp_path):
    settings = postgres.create_database()
    with (
        LocalServer(tmp_path, settings) as server,
        Tenant(server, "t") as tenant,
        psycopg.connect(settings["EARKEY_DATABASE_URL"], autocommit=True) as connection,
    ):
        tenant.enroll()
        connection.execute(f"ALTER DATABASE {connection.info.dbname} SET default_transaction_read_only = on")
        connection.execute(TERMINATE_OTHERS)

        for response in (tenant.post_verify(), tenant.http.get("/readyz")):
            assert get_problem(response) == (503, "database_unavailable") and "read-only" in response.text

        connection.execute(f"ALTER DATABASE {connection.info.dbname} RESET default_transaction_read_only")
        wait_until(lambda: tenant.post_verify().is_success)


def test_multi_host_url_skips_a_host_that_is_down(postgres, tmp_path):
    settings = postgres.create_database()
    settings["EARKEY_DATABASE_URL"] = settings["EARKEY_DATABASE_URL"].replace("@", f"@127.0.0.1:{find_free_port()},")
    assert LocalServer(tmp_path, settings).create_tenant("t").startswith("ek_")


@pytest.mark.parametrize("url", ["postgresql://u:secret%zz@127.0.0.1/db", "mysql://u:secret@127.0.0.1/db"])
def test_invalid_url_is_named_without_its_password(postgres, tmp_path, url):
    result = LocalServer(tmp_path, postgres.create_database() | {"EARKEY_DATABASE_URL": url}).run_command("migrate")
    assert result.returncode == 2 and "EARKEY_DATABASE_URL" in result.stderr and "secret" not in result.stderr


def test_frozen_server_gives_503_and_does_not_block_shutdown(tmp_path):
    with (
        Postgres() as postgres,
        LocalServer(tmp_path, postgres.create_database()) as server,
        Tenant(server, "t") as tenant,
    ):
        tenant.enroll()
        probe = tenant.make_probe(user_id="u1")
        with postgres.freeze(), ThreadPoolExecutor(12) as pool:
            requests = [pool.submit(tenant.http.post, "/verify", files=probe, timeout=30) for _ in range(10)]
            requests.append(pool.submit(tenant.http.get, "/readyz", timeout=30))
            assert {get_problem(request.result()) for request in requests} == {(503, "database_unavailable")}
            assert tenant.http.get("/healthz").is_success
            server.process.terminate()
            assert server.process.wait(timeout=25) == 0
