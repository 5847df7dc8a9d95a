"""Two server processes on one database."""

import itertools
import re
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.conftest import METRICS_TOKEN
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, get_problem, make_headers, wait_until


def post_concurrently(tenant, other_replica, bodies, headers=None):
    def post(url, body):
        return tenant.http.post(f"{url}/verify", files=body, headers=headers)

    with ThreadPoolExecutor(len(bodies)) as pool:
        return list(pool.map(post, itertools.cycle([tenant.server.url, other_replica.url]), bodies))


def test_forty_concurrent_impostor_attempts_get_five_decisions(tenant, other_replica):
    tenant.enroll()
    responses = post_concurrently(
        tenant, other_replica, [tenant.make_probe(IMPOSTOR_SEED, user_id="u1") for _ in range(40)]
    )
    assert Counter(response.status_code for response in responses) == {200: 5, 429: 35}
    assert tenant.client.get_user("u1").failures == len(tenant.client.list_verifications().items) == 5


def test_one_token_gives_one_decision(tenant, other_replica):
    tenant.enroll()
    token = tenant.client.create_challenge("u1", "verify").token
    responses = post_concurrently(
        tenant, other_replica, [tenant.make_probe(IMPOSTOR_SEED) for _ in range(12)], make_headers(token)
    )
    assert Counter(response.status_code for response in responses) == {200: 1, 401: 11}
    assert tenant.client.get_user("u1").failures == 1


def test_concurrent_copies_of_a_probe_are_accepted_once(tenant, other_replica):
    tenant.enroll()
    answers = [
        response.json() for response in post_concurrently(tenant, other_replica, [tenant.make_probe(user_id="u1")] * 5)
    ]
    assert sorted(result["reasons"] for result in answers) == [[]] + [["replay"]] * 4


def test_concurrent_retries_share_one_response(tenant, other_replica):
    tenant.enroll()
    headers = make_headers(tenant.client.create_challenge("u1", "verify").token, Idempotency_Key=uuid.uuid4().hex)
    responses = post_concurrently(tenant, other_replica, [tenant.make_probe()] * 10, headers)
    assert {(response.status_code, response.text) for response in responses} == {(200, responses[0].text)}
    assert len(tenant.client.list_verifications().items) == 1


def test_parallel_requests_score_as_serial_ones(tenant, other_replica):
    for seed in (1, 2, 3):
        tenant.enroll(f"u{seed}", seed)
    tenant.disable_stateful_checks()
    bodies = [
        tenant.make_probe(seed, user_id=f"u{claimed}") for seed in (1, 2, 3, IMPOSTOR_SEED) for claimed in (1, 2, 3)
    ]
    serial = [tenant.http.post("/verify", files=body).json()["scores"] for body in bodies]
    assert [response.json()["scores"] for response in post_concurrently(tenant, other_replica, bodies)] == serial


def test_change_takes_effect_on_the_other_replica_at_its_next_request(tenant, other_replica):
    def post_to_replica(**options):
        return tenant.http.post(
            f"{other_replica.url}/verify", files=tenant.make_probe(GENUINE_SEED, user_id="u1"), **options
        )

    tenant.enroll()
    key = tenant.client.create_key("k", ["verify"])
    assert post_to_replica(headers=make_headers(key.api_key)).json()["alpha"] == 0.5
    tenant.client.update_policy(alpha=0.6)
    assert post_to_replica().json()["alpha"] == 0.6
    tenant.client.revoke_key(key.id)
    assert get_problem(post_to_replica(headers=make_headers(key.api_key))) == (401, "invalid_credential")
    tenant.client.delete_user("u1")
    assert get_problem(post_to_replica()) == (404, "unknown_user")


def test_metrics_add_up_over_workers(other_replica):
    def count_not_found_errors():
        text = httpx.get(
            f"{other_replica.url}/metrics", headers=make_headers(METRICS_TOKEN), trust_env=False, timeout=60
        ).text
        return sum(map(float, re.findall(r'earkey_refusals_total{code="not_found"} (\S+)', text)))

    before = count_not_found_errors()
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda _: httpx.get(f"{other_replica.url}/nowhere", trust_env=False, verify=False, timeout=60),
                range(40),
            )
        )
    assert {count_not_found_errors() - before for _ in range(4)} == {40}


def test_rate_limit_spans_replicas(tenant, other_replica):
    def try_in_one_minute():
        headers, minute = (
            make_headers(tenant.client.create_key("slow", ["read"], rate_limit=4).api_key),
            time.time() // 60,
        )
        statuses = [
            tenant.http.get(f"{url}/users", headers=headers).status_code
            for url in [tenant.server.url, other_replica.url] * 4
        ]
        return time.time() // 60 == minute and statuses

    assert wait_until(try_in_one_minute) == [200] * 4 + [429] * 4
