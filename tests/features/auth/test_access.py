import time
import uuid

import pytest
import sqlalchemy as sa

from earkey.features.auth.schemas import ALL_SCOPES
from earkey.storage import tables
from tests.conftest import METRICS_TOKEN
from tests.tenant import Tenant, get_problem, make_headers

READ, USERS, ADMIN, ANYONE = {"read", "admin"}, {"users", "admin"}, {"admin"}, None
ALLOWED_SCOPES = {
    "POST /verify": {"verify", "token"},
    "POST /enroll": {"enroll"},
    "POST /samples/check": {"enroll", "verify", "token"},
    "POST /challenges": {"verify"},
    "GET /challenges/current": {"token"},
    "GET /challenges/current/status": {"token"},
    "GET /challenges/{challenge_id}": READ | {"verify"},
    "GET /verifications": READ,
    "GET /verifications/{verification_id}": READ,
    "GET /overview": READ,
    "GET /policy": READ,
    "PATCH /policy": ADMIN,
    "POST /policy/restore": ADMIN,
    "POST /policy/preview": READ,
    "GET /policy/history": READ,
    "GET /calibration": READ,
    "POST /calibration": ADMIN,
    "GET /users": READ | USERS,
    "GET /users/{user_id}": READ | USERS,
    "GET /users/{user_id}/refusals": READ | USERS,
    "DELETE /users/{user_id}/samples/{sample_id}": USERS,
    "GET /users/{user_id}/export": {"export"},
    "POST /users/{user_id}/unlock": USERS,
    "DELETE /users/{user_id}/adapted": USERS,
    "GET /keys": ADMIN,
    "GET /keys/current": set(ALL_SCOPES),
    "POST /keys": ADMIN,
    "POST /keys/{key_id}/rotate": ADMIN,
    "DELETE /keys/{key_id}": ADMIN,
    "GET /audit": ADMIN,
    "GET /metrics": set(),
    "GET /healthz": ANYONE,
    "GET /readyz": ANYONE,
    "DELETE /challenges/{challenge_id}": {"admin", "verify"},
    "DELETE /users/{user_id}": USERS,
}
BODIES = {
    "POST /challenges": {"json": {"user_id": "u1", "purpose": "verify"}},
    "PATCH /policy": {"json": {}},
    "POST /policy/restore": {"json": {"version": 1}},
    "POST /keys": {"json": {"scopes": ["read"]}},
} | {f"POST {route}": {"files": {"ear": b"-"}} for route in ("/verify", "/enroll", "/samples/check")}


def call_route(tenant, route, ids, secret):
    method, path = route.split()
    request = tenant.http.build_request(method, path.format(**ids), **BODIES.get(route, {}))
    del request.headers["Authorization"]
    request.headers.update(make_headers(secret) if secret else {})
    return tenant.http.send(request)


@pytest.fixture
def ids(tenant):
    tenant.enroll()
    return {
        "user_id": "u1",
        "sample_id": tenant.client.get_user("u1").profiles[0].samples[0].id,
        "verification_id": tenant.post_verify().json()["id"],
        "challenge_id": tenant.client.create_challenge("u1", "verify").id,
        "key_id": tenant.client.create_key("spare", ["read"]).id,
    }


def test_access_table_covers_every_route(tenant):
    paths = tenant.http.get("/openapi.json").json()["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} == ALLOWED_SCOPES.keys()


def test_each_route_authorizes_exactly_its_scopes(tenant, ids):
    secrets = {scope: tenant.client.create_key(scope, [scope]).api_key for scope in ALL_SCOPES}
    secrets |= {"token": tenant.client.create_challenge("u1", "verify").token, "wrong": "ek_wrong", "none": None}
    for route, allowed in ALLOWED_SCOPES.items():
        statuses = {who: call_route(tenant, route, ids, secret).status_code for who, secret in secrets.items()}
        assert max(statuses.values()) < 500, route
        admitted = {who for who, status in statuses.items() if status not in (401, 403)}
        assert admitted == (secrets.keys() if allowed is ANYONE else allowed), route


def test_key_of_another_tenant_reads_and_changes_nothing(tenant, ids):
    with Tenant(tenant.server, uuid.uuid4().hex) as other:
        for route in ALLOWED_SCOPES:
            response = call_route(tenant, route, ids, other.key)
            assert response.status_code == 404 or "{" not in route, route
            assert not any(f'"{value}"' in response.text for value in ids.values()), route
        assert get_problem(other.post_verify()) == (404, "unknown_user")
    assert tenant.get_decision() == "accept"


def test_storage_refuses_a_statement_without_the_tenant_filter(sqlite_tenant):
    with sqlite_tenant.database.read(sqlite_tenant.id) as scope, pytest.raises(TypeError, match="tenant filter"):
        scope.execute(sa.select(tables.users))


def test_rate_limit_gives_an_accurate_retry_after(tenant):
    key, began = tenant.client.create_key("slow", ["read"], rate_limit=3), time.time()
    limited = make_headers(key.api_key)
    responses = [tenant.http.get("/users", headers=limited) for _ in range(8)]  # Enough if a minute ends among them.
    refused = next(response for response in responses if response.status_code != 200)
    assert responses.index(refused) >= 3 and get_problem(refused) == (429, "rate_limited")
    (window,) = [row for row in tenant.select_rows(tables.rate_windows) if row.id == key.id]
    assert began + int(refused.headers["Retry-After"]) - 1 <= (window.minute + 1) * 60
    assert 1 <= int(refused.headers["Retry-After"]) <= 60
    assert tenant.http.get("/users").status_code == 200


def test_cors_allows_only_origins_listed_by_the_callers_tenant(tenant):
    origin = {"Origin": f"https://{uuid.uuid4().hex}.example"}

    def is_origin_allowed():
        preflight = tenant.http.options("/verify", headers=origin | {"Access-Control-Request-Method": "POST"})
        responses = (preflight, tenant.http.get("/users/nobody", headers=origin))
        return [response.headers.get("Access-Control-Allow-Origin") == origin["Origin"] for response in responses]

    assert is_origin_allowed() == [False, False]
    with Tenant(tenant.server, uuid.uuid4().hex) as other:
        other.client.update_policy(allowed_origins=[origin["Origin"]])
    assert is_origin_allowed() == [True, False]
    tenant.client.update_policy(allowed_origins=[origin["Origin"]])
    assert is_origin_allowed() == [True, True]


def test_metrics_name_stages_and_causes_but_no_user(tenant):
    tenant.enroll("secret-name")
    tenant.post_verify(user_id="secret-name"), tenant.http.get("/users/secret-other")
    metrics = tenant.http.get("/metrics", headers=make_headers(METRICS_TOKEN)).text
    for series in ('stage="ear"', 'decision="accept"', 'code="unknown_user"', f'age_seconds{{tenant="{tenant.id}"}}'):
        assert series in metrics
    assert "secret-" not in metrics + tenant.server.log_path.read_text()


def test_cors_headers_come_on_errors_before_authentication(sqlite_tenant):
    listed, unlisted = (f"https://{uuid.uuid4().hex}.example" for _ in range(2))
    sqlite_tenant.client.update_policy(allowed_origins=[listed])
    for origin, expected in [(listed, listed), (unlisted, None)]:
        response = sqlite_tenant.http.post("/verify", headers=make_headers("ekc_wrong", Origin=origin))
        assert (response.status_code, response.headers.get("Access-Control-Allow-Origin")) == (401, expected)
