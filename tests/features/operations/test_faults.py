"""Killed processes, database crashes and a full disk."""

import itertools
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psycopg
import pytest
import sqlalchemy as sa
from starlette.testclient import TestClient

from earkey.app import create_app
from earkey.storage import tables
from earkey.tools.demo.server import LocalServer
from tests.postgres import Postgres
from tests.proxy import run_proxy
from tests.tenant import (
    GENUINE_SEED,
    IMPOSTOR_SEED,
    Tenant,
    get_problem,
    make_enrollment_parts,
    make_headers,
    wait_until,
)


class Traffic:
    """Sends enrollments and genuine and impostor attempts to one URL, and records every response."""

    def __init__(self, tenant, url):
        self.tenant, self.url = tenant, url
        self.enrolled, self.decisions, self.statuses = [], [], set()
        self._stop = threading.Event()

    @contextmanager
    def run_in_background(self):
        with ThreadPoolExecutor(3) as pool:
            jobs = [
                pool.submit(self._enroll),
                *(pool.submit(self._verify, seed) for seed in (GENUINE_SEED, IMPOSTOR_SEED)),
            ]
            try:
                yield
            finally:
                self._stop.set()
            for job in jobs:
                job.result()

    def wait_for_progress(self):
        enrolled, decided = len(self.enrolled), len(self.decisions)
        wait_until(lambda: len(self.enrolled) > enrolled and len(self.decisions) > decided + 4, seconds=120)

    def _post(self, route, body):
        self._stop.wait(0.05)
        with suppress(httpx.TransportError):
            response = self.tenant.http.post(self.url + route, files=body)
            self.statuses.add(response.status_code)
            return response.is_success and response.json()

    def _enroll(self):
        for seed in itertools.takewhile(lambda _: not self._stop.wait(0.2), itertools.count(200)):
            if self._post("/enroll", make_enrollment_parts(seed, user_id=f"u{seed}", consent="c")):
                self.enrolled.append(seed)

    def _verify(self, seed):
        body = self.tenant.make_probe(seed, user_id="u1")
        while not self._stop.is_set():
            if result := self._post("/verify", body):
                self.decisions.append((seed, result["id"], result["decision"]))


def test_acknowledged_writes_survive_replica_kill_and_postgres_crash(tmp_path):
    with Postgres() as postgres:
        settings = postgres.create_database()
        replicas = [LocalServer(tmp_path, settings) for _ in range(2)]
        with replicas[0], replicas[1], run_proxy(tmp_path, replicas) as url, Tenant(replicas[0], "t") as tenant:
            tenant.enroll(), tenant.enroll("a/b", 2)
            tenant.disable_stateful_checks()
            assert tenant.http.get(f"{url}/users/a%2Fb").json()["user_id"] == "a/b"
            traffic = Traffic(tenant, url)
            with traffic.run_in_background():
                traffic.wait_for_progress()
                replicas[1].process.kill()
                traffic.wait_for_progress()
                replicas[1].start()
                postgres.crash()
                assert get_problem(tenant.http.get("/readyz")) == (503, "database_unavailable")
                assert tenant.http.get("/healthz").is_success
                wait_until(lambda: 503 in traffic.statuses)
                postgres.start()
                traffic.wait_for_progress()
            tenant.database.engine.dispose()
            logged = {row.id: row.outcome for row in tenant.select_rows(tables.audit)}
            assert all(logged.get(entry) == decision for _, entry, decision in traffic.decisions)
            assert {decision for seed, _, decision in traffic.decisions if seed == IMPOSTOR_SEED} == {"reject"}
            assert traffic.statuses <= {200, 201, 502, 503}
            for seed in traffic.enrolled:
                own = make_enrollment_parts(seed, [0], user_id=f"u{seed}")
                assert tenant.http.post("/verify", files=own).json()["decision"] == "accept"


def test_killed_calibration_changes_nothing_and_is_retried(postgres, tmp_path):
    settings = postgres.create_database()
    with LocalServer(tmp_path, settings) as server, Tenant(server, "t") as tenant:
        tenant.enroll()
        before = tenant.client.recalibrate()
        with psycopg.connect(settings["EARKEY_DATABASE_URL"]) as blocker:
            blocker.execute("LOCK TABLE cohort_members IN SHARE MODE")  # Stops a build within its last transaction.
            tenant.enroll("u2", 2)
            wait_until(lambda: blocker.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
            server.process.kill()
        assert [generation.id for generation in tenant.select_rows(tables.calibrations)] == [before.generation]
        server.start()
        assert tenant.get_decision() == "accept"
        tenant.update_rows(tables.calibration_pointers, lease_until=0)
        wait_until(lambda: tenant.client.get_calibration().evidence["profiles"] == 2)


KILLED_MIGRATION = """
import os, sqlalchemy as sa
from earkey.settings import Settings
from earkey.storage.migrate import open_database

@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def kill_process(connection, cursor, statement, *_):
    if "CREATE TABLE users" in statement:
        os.kill(os.getpid(), 9)

open_database(Settings())
"""


def test_killed_migration_rolls_back_and_concurrent_ones_serialize(create_settings, tmp_path):
    server = LocalServer(tmp_path, create_settings())
    assert subprocess.run([sys.executable, "-c", KILLED_MIGRATION], env=server.environment).returncode == -9
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(server.create_tenant, "abc"))) == 3


def test_full_disk_gives_507_and_changes_nothing(tmp_path):
    with LocalServer(tmp_path) as server, Tenant(server, "t") as tenant:
        tenant.enroll()
        tenant.client.recalibrate()
        app = create_app(server.settings)
        # SQLite reports reaching this limit exactly as it reports a full disk.
        sa.event.listen(app.state.database.engine, "connect", lambda db, _: db.execute("PRAGMA max_page_count=1"))
        with TestClient(app, headers=make_headers(tenant.key)) as full:
            responses = [
                full.post("/enroll", files=make_enrollment_parts(2, user_id=f"v{n}", consent="c")) for n in range(3)
            ]
            assert get_problem(responses[-1]) == (507, "storage_full")
            assert full.get("/users/u1").is_success
        assert len(tenant.select_rows(tables.users)) == 1 + sum(response.is_success for response in responses)
        assert tenant.get_decision() == "accept"


def test_sigterm_finishes_in_flight_request(tmp_path):
    with LocalServer(tmp_path) as server, Tenant(server, "t") as tenant:
        request = tenant.http.build_request("POST", "/enroll", files=make_enrollment_parts(user_id="u1", consent="c"))
        headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as phone:
            phone.sendall(f"POST /enroll HTTP/1.1\r\n{headers}Expect: 100-continue\r\n\r\n".encode())
            assert b"100 Continue" in phone.recv(100)
            server.process.terminate()
            with pytest.raises(httpx.TransportError):
                wait_until(lambda: not tenant.http.get("/healthz"))
            phone.sendall(request.read())
            assert phone.recv(100).startswith(b"HTTP/1.1 201")
        server.process.wait()
        assert len(tenant.select_rows(tables.users)) == 1
