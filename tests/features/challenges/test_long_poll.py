from concurrent.futures import ThreadPoolExecutor

from earkey.tools.demo.server import LocalServer
from tests.raw_http import start_request
from tests.tenant import Tenant, get_problem, make_headers


def test_long_poll_returns_pending_after_its_timeout(sqlite_tenant):
    path = f"/challenges/{sqlite_tenant.client.create_challenge('u1', 'enroll', consent='c').id}"
    assert sqlite_tenant.http.get(path, params={"wait": 0.2}).json()["status"] == "pending"
    assert get_problem(sqlite_tenant.http.get(path, params={"wait": 31})) == (422, "invalid_request")


def test_long_polls_hold_no_thread_and_see_a_decision_on_another_replica(tenant, other_replica):
    tenant.enroll()
    challenge = tenant.client.create_challenge("u1", "verify")
    path = f"/challenges/{challenge.id}?wait=30"
    polls = [start_request(tenant.server, "GET", path, make_headers(tenant.key)) for _ in range(100)]

    assert tenant.get_decision() == "accept"
    assert not any(poll.has_response() for poll in polls)
    tenant.http.post(f"{other_replica.url}/verify", files=tenant.make_probe(), headers=make_headers(challenge.token))

    assert {poll.read_json(timeout=20)["result"]["decision"] for poll in polls} == {"accept"}


def test_revoking_the_key_ends_a_long_poll(tenant):
    key = tenant.client.create_key("backend", ["enroll"])
    body = {"user_id": "u1", "purpose": "enroll", "consent": "c"}
    challenge_id = tenant.http.post("/challenges", json=body, headers=make_headers(key.api_key)).json()["id"]
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(tenant.http.get, f"/challenges/{challenge_id}?wait=30", timeout=20)
        tenant.client.revoke_key(key.id)
        assert poll.result().json()["status"] == "expired"


def test_shutdown_answers_long_polls(tmp_path):
    with LocalServer(tmp_path) as server, Tenant(server, "t") as tenant:
        challenge = tenant.client.create_challenge("u1", "enroll", consent="c")
        poll = start_request(server, "GET", f"/challenges/{challenge.id}?wait=30", make_headers(tenant.key))
        tenant.client.get_challenge(challenge.id)
        server.process.terminate()
        assert poll.read_json()["status"] == "pending"
