"""One tenant, user or credential must not stop another."""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.api.load_shedding import MAX_UPLOAD_BYTES, UploadBudget, WorkQueue
from earkey.errors import EarkeyError
from earkey.tools.demo.server import LocalServer
from tests.raw_http import start_request, start_upload
from tests.tenant import Tenant, get_problem, make_gesture, make_headers, make_photo, wait_until

MIB = 1 << 20


@pytest.fixture
def other_tenant(server):
    with Tenant(server, uuid.uuid4().hex) as created:
        created.enroll()
        yield created


def test_locked_user_row_blocks_only_that_user(postgres, tmp_path):
    database = postgres.create_database()
    with LocalServer(tmp_path, database) as server, Tenant(server, "a") as tenant, Tenant(server, "b") as other:
        tenant.enroll(), tenant.enroll("u2", 2), other.enroll()
        blocked_probe, probe = tenant.make_probe(user_id="u1"), tenant.make_probe(2, user_id="u2")
        with psycopg.connect(database["EARKEY_DATABASE_URL"]) as blocker, ThreadPoolExecutor(6) as pool:
            blocker.execute("SELECT FROM users WHERE tenant_id = %s AND user_id = 'u1' FOR UPDATE", [tenant.id])
            blocked = [pool.submit(tenant.http.post, "/verify", files=blocked_probe) for _ in range(5)]
            wait_until(lambda: postgres.count_lock_waits(blocker))

            assert other.get_decision() == tenant.http.post("/verify", files=probe).json()["decision"] == "accept"

            assert sum(request.done() for request in blocked) < 3
            assert {get_problem(request.result())[0] for request in blocked} == {503}
        assert tenant.get_decision() == "accept"


def test_body_is_not_read_for_an_invalid_key_or_a_spent_token(tenant):
    tenant.enroll()
    token = tenant.client.create_challenge("u1", "verify").token
    tenant.http.post("/verify", files=tenant.make_probe(), headers=make_headers(token))
    reader = tenant.client.create_key("reader", ["read"]).api_key
    for secret, code in [("ek_wrong", "invalid_credential"), (token, "challenge_spent"), (reader, "forbidden")]:
        for declared_bytes in (1000, 58 * MIB):
            assert start_upload(tenant.server, secret, declared_bytes).read_json()["code"] == code


def test_stalled_uploads_leave_room_for_other_credentials_and_tenants(tmp_path):
    with LocalServer(tmp_path) as server, Tenant(server, "a") as tenant, Tenant(server, "b") as other:
        tenant.enroll(), other.enroll()
        token = tenant.client.create_challenge("u1", "verify").token
        uploads = [start_upload(server, token, size + 1000, size) for size in (39 * MIB, 39 * MIB, 25 * MIB)]

        wait_until(
            lambda: (
                (upload := start_upload(server, token, 2 * MIB)).has_response(timeout=0.5) or upload.connection.close()
            )
        )

        for each in (tenant, other):
            photo = make_photo(1, 50) + bytes(2 * MIB)
            assert each.client.verify("u1", ear=photo, gesture=make_gesture(1, 50)).accepted
        for upload in uploads:
            upload.connection.close()


def test_concurrent_calibration_requests_share_builds(tenant, other_tenant):
    for seed in (1, 2, 3):
        tenant.enroll(f"u{seed}", seed)
    with ThreadPoolExecutor(10) as pool:
        requests = [pool.submit(tenant.client.recalibrate) for _ in range(10)]
        assert other_tenant.get_decision() == "accept" and tenant.http.get("/readyz").is_success
        assert {request.result().evidence["profiles"] for request in requests} == {3}
    assert len(tenant.client.read_audit(action="calibration.build").items) < 7


def test_flooding_tenant_is_shed_and_another_is_not(tmp_path):
    server = LocalServer(tmp_path, {"EARKEY_MAX_PENDING": "4"})
    with server, Tenant(server, "a") as tenant, Tenant(server, "b") as other:
        for each in (tenant, other):
            each.enroll()
            each.disable_stateful_checks()
        flood_probe, probe = tenant.make_probe(user_id="u1"), other.make_probe(user_id="u1")
        with ThreadPoolExecutor(20) as pool:
            flood = [pool.submit(tenant.http.post, "/verify", files=flood_probe) for _ in range(200)]
            statuses = {other.http.post("/verify", files=probe).status_code for _ in range(10)}
        shed = [response for request in flood if (response := request.result()).status_code != 200]

        assert statuses == {200}
        assert {(*get_problem(response), response.headers["Retry-After"]) for response in shed} == {
            (503, "overloaded", "1")
        }
        assert len(tenant.client.list_verifications(limit=500).items) == len(flood) - len(shed) > 0


def test_tenant_with_all_its_threads_blocked_leaves_threads_for_others():
    async def check_queue():
        queue, release = WorkQueue(max_pending=64), asyncio.Event()

        async def hold_slot():
            async with queue.acquire_slot("a"):
                await release.wait()

        tasks = [asyncio.create_task(hold_slot()) for _ in range(64)]
        await asyncio.sleep(0)
        with pytest.raises(EarkeyError, match="capacity"):
            await queue.run("a", int)
        assert await queue.run("b", int, "7") == 7
        release.set()
        await asyncio.gather(*tasks)

    asyncio.run(check_queue())


@settings(derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, MAX_UPLOAD_BYTES) | st.integers(1, 4 * MIB)), max_size=60))
def test_upload_budget_is_bounded_and_one_tenant_cannot_exhaust_it(requests):
    budget = UploadBudget()
    contexts = [budget.open_reservation("a", f"credential {number}") for number, _ in requests]
    held_bytes = 0
    for context, (_, byte_count) in zip(contexts, requests, strict=True):
        try:
            budget.extend_reservation(context.__enter__(), byte_count)
            held_bytes += byte_count
        except EarkeyError:
            pass
    assert held_bytes <= 114 * MIB
    with budget.open_reservation("b", "key b") as second, budget.open_reservation("c", "key c") as third:
        budget.extend_reservation(second, 6 * MIB)
        budget.extend_reservation(third, 6 * MIB)
    for context in contexts:
        context.__exit__(None, None, None)
    with budget.open_reservation("a", "credential 0") as reservation:
        budget.extend_reservation(reservation, MAX_UPLOAD_BYTES)


def test_one_user_takes_one_thread_and_half_of_the_queue():
    async def check_queue():
        queue, release, running = WorkQueue(max_pending=8), asyncio.Event(), []

        async def hold_slot():
            async with queue.acquire_slot("a", "u1"):
                running.append(True)
                await release.wait()

        tasks = [asyncio.create_task(hold_slot()) for _ in range(8)]
        assert await queue.run("a", int, "7", user_id="u2") == await queue.run("a", int, "7", user_id="u3") == 7
        assert len(running) == 1
        release.set()
        assert sum(result is None for result in await asyncio.gather(*tasks, return_exceptions=True)) == 4

    asyncio.run(check_queue())


@pytest.mark.parametrize("change", ["revocation", "policy"])
def test_change_during_an_upload_applies_to_it(tenant, change):
    tenant.enroll()
    key = tenant.client.create_key("backend", ["verify"])
    request = tenant.http.build_request(
        "POST", "/verify", files=tenant.make_probe(user_id="u1"), headers=make_headers(key.api_key)
    )
    body = request.read()
    upload = start_request(tenant.server, "POST", "/verify", dict(request.headers), body[:100])
    assert not upload.has_response(timeout=0.3)

    if change == "revocation":
        tenant.client.revoke_key(key.id)
    else:
        tenant.client.update_policy(liveness="require")
    upload.connection.send(body[100:])

    response = upload.read_json()
    assert response.get("code") == "invalid_credential" or response["reasons"] == ["liveness_not_passed"]
