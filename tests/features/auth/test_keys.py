import time
from datetime import UTC, datetime, timedelta

from earkey.storage import tables
from tests.raw_http import start_request
from tests.tenant import get_problem, make_headers

ENROLL_CHALLENGE = {"user_id": "u1", "purpose": "enroll", "consent": "c"}


def get_status(tenant, secret):
    path = "/challenges/current" if secret.startswith("ekc_") else "/keys/current"
    return tenant.http.get(path, headers=make_headers(secret)).status_code


def expire_key(tenant, key_id):
    with tenant.database.backend.begin() as connection:
        connection.execute(tables.api_keys.update().where(tables.api_keys.c.id == key_id), {"expires_at": time.time()})


def test_key_cannot_grant_or_obtain_a_scope_that_it_lacks(tenant):
    admin, first = make_headers(tenant.client.create_key("a", ["admin"]).api_key), tenant.client.list_keys().items[0]
    assert get_problem(tenant.http.post("/keys", json={"scopes": ["export"]}, headers=admin)) == (403, "forbidden")
    assert get_problem(tenant.http.post(f"/keys/{first.id}/rotate", headers=admin)) == (403, "forbidden")
    assert tenant.http.post("/keys", json={"scopes": ["users"]}, headers=admin).status_code == 201
    assert get_status(tenant, tenant.key) == 200


def test_rotation_ends_the_old_key_at_once_by_default(tenant):
    old = tenant.client.create_key("reader", ["read"])
    new = tenant.client.rotate_key(old.id)
    assert [get_status(tenant, key.api_key) for key in (old, new)] == [401, 200]
    assert new.api_key not in tenant.http.get("/keys").text


def test_old_key_and_its_tokens_work_for_the_grace_period(tenant):
    old = tenant.client.create_key("backend", ["enroll"])
    challenge = tenant.http.post("/challenges", json=ENROLL_CHALLENGE, headers=make_headers(old.api_key)).json()

    new = tenant.client.rotate_key(old.id, grace_seconds=300)

    secrets = (old.api_key, challenge["token"], new.api_key)
    assert [get_status(tenant, secret) for secret in secrets] == [200, 200, 200]
    listed = next(key for key in tenant.client.list_keys().items if key.id == old.id)
    assert 200 < listed.expires_at.timestamp() - time.time() <= 300 and new.expires_at is None
    assert tenant.client.rotate_key(old.id, grace_seconds=300).expires_at is None
    expire_key(tenant, old.id)
    assert [get_status(tenant, secret) for secret in secrets] == [401, 401, 200]
    assert tenant.client.get_challenge(challenge["id"]).status == "expired"


def test_expiry_is_validated_and_survives_rotation(tenant):
    for expires_at in ("2020-01-01T00:00:00Z", "2100-01-01T00:00:00", "9999-12-31T23:59:59-23:00"):
        response = tenant.http.post("/keys", json={"scopes": ["read"], "expires_at": expires_at})
        assert get_problem(response) == (422, "invalid_request")
    expires_at = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=1)
    old = tenant.client.create_key("reader", ["read"], expires_at=expires_at)

    assert tenant.client.rotate_key(old.id, grace_seconds=86400).expires_at == expires_at
    assert {key.expires_at for key in tenant.client.list_keys().items[1:]} == {expires_at}


def test_cli_creates_and_rotates_an_expiring_key(sqlite_tenant):
    run, tenant_id = sqlite_tenant.server.run_command, sqlite_tenant.id
    assert run("key", "create", tenant_id, "--scope", "users", "--expires-at", "2100-01-01T00:00:00Z").returncode == 0
    old = sqlite_tenant.client.list_keys().items[-1]
    assert run("key", "rotate", tenant_id, old.id, "--grace-seconds", "60").returncode == 0

    old, new = sqlite_tenant.client.list_keys().items[-2:]
    assert old.revoked_at is None and old.expires_at < new.expires_at == datetime(2100, 1, 1, tzinfo=UTC)


def test_burst_of_requests_reserves_one_batch_of_the_rate_limit(tenant):
    key = tenant.client.create_key("reader", ["read"], rate_limit=10_000)
    requests = [start_request(tenant.server, "GET", "/keys/current", make_headers(key.api_key)) for _ in range(30)]
    assert {request.read_json()["id"] for request in requests} == {key.id}
    assert [window.used for window in tenant.select_rows(tables.rate_windows) if window.id == key.id] == [100]
