"""Databases written by release 0.1.0 open with this code, whole. See tests/fixtures/release_0_1_0/write_fixture.py."""

import json
import lzma
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from earkey.tools.demo.server import LocalServer
from tests.fixtures.release_0_1_0.export_digest import compute_sample_digests

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures/release_0_1_0"
TENANT_NAMES = ["learned", "paper"]


def get_refresh_statements():
    """SQL on the released schema that renews short-lived rows, as if release 0.1.0 had stopped a moment ago."""
    now = time.time()
    return f"""
        UPDATE challenges SET created_at = {now}, expires_at = {now + 600};
        UPDATE answers SET expires_at = {now + 600};
        UPDATE pointers SET served_at = {now};
    """


def restore_sqlite(directory, master_key):
    data_directory = directory / "data"
    data_directory.mkdir()
    (data_directory / "master.key").write_text(master_key)
    (data_directory / "earkey.db").write_bytes(lzma.decompress((FIXTURE_DIRECTORY / "sqlite.db.xz").read_bytes()))
    with closing(sqlite3.connect(data_directory / "earkey.db")) as connection:
        connection.executescript(get_refresh_statements())
    return {}


def restore_postgres(cluster, master_key):
    settings = cluster.create_database() | {"EARKEY_MASTER_KEY": master_key}
    for script in (
        lzma.decompress((FIXTURE_DIRECTORY / "postgres.sql.xz").read_bytes()),
        get_refresh_statements().encode(),
    ):
        cluster.run("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", settings["EARKEY_DATABASE_URL"], input=script)
    return settings


class UpgradedDatabase:
    """A server on a restored database, with what release 0.1.0 recorded about that database in `manifest`."""

    def __init__(self, server, http, manifest):
        self.server, self.http, self.manifest = server, http, manifest
        self.tenants = manifest["tenants"]
        # Read before any test changes the state, so that the tests run in any order.
        self.initial_responses = {
            (name, path): self.send("GET", path, tenant=name).raise_for_status().json()
            for name, tenant in self.tenants.items()
            for path in [*tenant["responses"], *(f"{user_path}/export" for user_path in tenant["sample_digests"])]
        }

    def send(self, method, path, *, tenant="learned", credential=None, headers=(), **options):
        authorization = f"Bearer {credential or self.tenants[tenant]['api_key']}"
        return self.http.request(method, path, headers={"Authorization": authorization, **dict(headers)}, **options)

    def verify(self, fields, ear, gesture=None, **options):
        """`ear` and `gesture` name files in the fixture's probes/ directory; `gesture` defaults to `ear`."""
        files = [(name, (None, value)) for name, value in fields.items()] + [
            ("ear", ("ear.jpg", (FIXTURE_DIRECTORY / f"probes/{ear}.jpg").read_bytes())),
            ("gesture", ("gesture.json", (FIXTURE_DIRECTORY / f"probes/{gesture or ear}.json").read_bytes())),
        ]
        return self.send("POST", "/verify", files=files, **options)


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def upgraded(request, tmp_path_factory):
    manifest = json.loads((FIXTURE_DIRECTORY / f"{request.param}.json").read_text())
    directory = tmp_path_factory.mktemp("upgraded")
    if request.param == "sqlite":
        settings = restore_sqlite(directory, manifest["master_key"])
    else:
        settings = restore_postgres(request.getfixturevalue("postgres"), manifest["master_key"])
    with (
        LocalServer(directory, settings | {"EARKEY_AUDIT_DAYS": "36500"}) as server,
        httpx.Client(base_url=server.url, timeout=120, trust_env=False) as http,
    ):
        yield UpgradedDatabase(server, http, manifest)


def drop_added_fields(actual, released):
    """Return `actual` without the object keys that `released` lacks, at any depth."""
    if isinstance(actual, dict) and isinstance(released, dict):
        return {key: drop_added_fields(value, released[key]) for key, value in actual.items() if key in released}
    if isinstance(actual, list) and isinstance(released, list) and len(actual) == len(released):
        return list(map(drop_added_fields, actual, released, strict=True))
    return actual


@pytest.mark.parametrize("tenant", TENANT_NAMES)
def test_users_policy_versions_keys_and_verifications_are_unchanged(upgraded, tenant):
    for path, released in upgraded.tenants[tenant]["responses"].items():
        assert drop_added_fields(upgraded.initial_responses[tenant, path], released) == released, path


@pytest.mark.parametrize("tenant", TENANT_NAMES)
def test_exported_samples_are_unchanged(upgraded, tenant):
    for user_path, digests in upgraded.tenants[tenant]["sample_digests"].items():
        assert compute_sample_digests(upgraded.initial_responses[tenant, f"{user_path}/export"]) == digests


def test_audit_log_keeps_released_entries_and_redacts_erased_user(upgraded):
    entries = {entry["id"]: entry for entry in upgraded.send("GET", "/audit?limit=500").json()["items"]}
    for released in upgraded.tenants["learned"]["audit"]:
        entry = drop_added_fields(entries[released["id"]], released)
        detail = released["detail"]
        if released["user_id"] == "erased":  # Revision 0002 removes these fields for users who were erased before it.
            detail = {key: value for key, value in detail.items() if key not in ("consent", "profile")}
        assert entry == released | {"detail": detail}


def test_erasure_log_is_unchanged(upgraded):
    assert upgraded.server.run_command("erasures", "export").stdout == upgraded.manifest["erasures"]


@pytest.mark.parametrize(
    ("tenant", "fields", "genuine_probe"),
    [
        ("learned", {"user_id": "adapted"}, "fresh-1"),
        ("learned", {"user_id": "zoë/2", "profile": "no gyroscope"}, "fresh-2"),
        ("paper", {"user_id": "adapted"}, "fresh-1"),
    ],
)
def test_verify_rejects_impostor_and_accepts_genuine_user(upgraded, tenant, fields, genuine_probe):
    impostor = upgraded.verify(fields, "fresh-99", tenant=tenant).json()
    genuine = upgraded.verify(fields, genuine_probe, tenant=tenant).json()
    assert (impostor["decision"], genuine["decision"]) == ("reject", "accept"), (impostor, genuine)


@pytest.mark.parametrize("origin", ["enrolled", "accepted"])
def test_replay_history_rejects_released_samples(upgraded, origin):
    fields = {"user_id": "adapted"}
    assert "replay" in upgraded.verify(fields, origin, "fresh-99").json()["reasons"]
    assert "replay" in upgraded.verify(fields, "fresh-99", origin).json()["reasons"]
    assert "replay" not in upgraded.verify(fields, "fresh-99").json()["reasons"]


def test_locked_user_verifies_only_after_unlock(upgraded):
    response = upgraded.verify({"user_id": "locked"}, "fresh-3")
    assert (response.status_code, response.json()["code"]) == (423, "user_locked")
    upgraded.send("POST", "/users/locked/unlock").raise_for_status()
    assert upgraded.verify({"user_id": "locked"}, "fresh-3").json()["decision"] == "accept"


def test_keys_keep_their_scopes_and_revocation(upgraded):
    tenant = upgraded.tenants["learned"]
    assert upgraded.send("GET", "/users", credential=tenant["read_key"]).status_code == 200
    assert upgraded.send("DELETE", "/users/locked", credential=tenant["read_key"]).status_code == 403
    assert upgraded.send("GET", "/users", credential=tenant["revoked_key"]).status_code == 401


def test_released_policy_version_can_be_restored(upgraded):
    upgraded.send("PATCH", "/policy", tenant="paper", json={"retention_days": 36000}).raise_for_status()
    restored = upgraded.send("POST", "/policy/restore", tenant="paper", json={"version": 2}).json()
    assert (restored["version"], restored["engine"], restored["retention_days"]) == (4, "paper", 36500)


def test_idempotent_retry_returns_released_response(upgraded):
    released = upgraded.tenants["learned"]["idempotent_response"]
    response = upgraded.verify({"user_id": "adapted"}, "accepted", headers={"Idempotency-Key": "accepted"})
    assert drop_added_fields(response.json(), released) == released


def test_completed_challenge_keeps_its_result(upgraded):
    released = upgraded.tenants["learned"]["completed_challenge"]
    challenge = upgraded.send("GET", f"/challenges/{released['id']}").json()
    assert challenge["status"] == "completed"
    assert drop_added_fields(challenge["result"], released["result"]) == released["result"]


def test_pending_challenge_can_be_completed(upgraded):
    challenge = upgraded.tenants["learned"]["pending_challenge"]
    response = upgraded.verify({}, "fresh-99", credential=challenge["token"]).json()
    result = upgraded.send("GET", f"/challenges/{challenge['id']}").json()["result"]
    assert (result["id"], result["user_id"], result["decision"]) == (response["id"], "zoë/2", "reject")
