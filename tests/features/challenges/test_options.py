import time

import pytest

from tests.tenant import get_problem, make_headers, make_parts

ALLOWED_URLS = ["https://shop.example/done", "shopapp://paid"]


@pytest.fixture
def shop(sqlite_tenant):
    sqlite_tenant.enroll()
    sqlite_tenant.client.update_policy(allowed_return_urls=ALLOWED_URLS, display_name="The <Shop>")
    return sqlite_tenant


def post_challenge(tenant, **options):
    return tenant.http.post("/challenges", json={"user_id": "u1", "purpose": "verify", **options})


def test_return_url_must_match_except_for_its_query(shop):
    for url in ("https://shop.example/done", "https://shop.example/done?order=7", "shopapp://paid?x=1"):
        assert post_challenge(shop, return_url=url).status_code == 201
    for url in (
        "https://shop.example/done/",
        "https://shop.example/done/../admin",
        "https://shop.example/done#fragment",
        "https://shop.example.other.example/done",
        "https://shop.example:8443/done",
        "shopapp://paid/more",
    ):
        assert get_problem(post_challenge(shop, return_url=url)) == (422, "return_url_not_allowed"), url


@pytest.mark.parametrize(
    "url",
    [
        "http://shop.example/",
        "javascript:alert(1)",
        "data:text/html,x",
        "https:///done",
        "https://a@b/",
        "https://[",
        "/",
    ],
)
def test_policy_refuses_an_unsafe_return_url(sqlite_tenant, url):
    response = sqlite_tenant.http.patch("/policy", json={"allowed_return_urls": [url]})
    assert get_problem(response) == (422, "invalid_request")


def test_challenge_can_only_be_stricter_than_the_policy(shop):
    for options in ({"target_fmr": 0.002}, {"min_ear_score": 0}, {"min_gesture_score": 0.9}, {"liveness": "off"}):
        response = post_challenge(shop, **options)
        assert (*get_problem(response), response.json()["part"]) == (422, "weaker_than_policy", *options)
    assert post_challenge(shop, target_fmr=0.001, min_ear_score=0.7, liveness="report").status_code == 201
    assert get_problem(post_challenge(shop, min_gesture_score=19)) == (422, "impassable_policy")


def test_inconsistent_options_are_refused(shop):
    for options in (
        {"ttl_seconds": 29},
        {"ttl_seconds": 901},
        {"bind_device": True},
        {"any_profile": True, "profile": "default"},
        {"purpose": "enroll", "mode": "add", "min_ear_score": 0},
    ):
        assert get_problem(post_challenge(shop, **options)) == (422, "invalid_request"), options


def test_stricter_of_challenge_and_current_policy_applies(tenant):
    tenant.enroll()
    strict, loose = (tenant.client.create_challenge("u1", "verify", target_fmr=fmr) for fmr in (1e-5, 1e-3))
    policy_threshold = tenant.client.update_policy(target_fmr=1e-4).threshold
    thresholds = []
    for challenge in (strict, loose):
        tenant.http.post("/verify", files=tenant.make_probe(), headers=make_headers(challenge.token))
        thresholds.append(tenant.client.get_challenge(challenge.id).verification.threshold)
    assert thresholds[0] > policy_threshold == pytest.approx(thresholds[1])


def test_challenge_minimum_score_rejects_an_attempt_that_the_policy_accepts(shop):
    shop.disable_stateful_checks()
    probe = shop.make_probe(user_id="u1")
    ear_score = shop.http.post("/verify", files=probe).json()["scores"]["ear"]
    challenge = shop.client.create_challenge("u1", "verify", min_ear_score=ear_score + 1e-3)
    shop.http.post("/verify", files=probe, headers=make_headers(challenge.token))
    assert shop.client.get_challenge(challenge.id).verification.reasons == ["ear_below_floor"]


def test_token_reads_its_options_and_later_its_outcome_without_scores(shop):
    options = {"description": "Pay 40 EUR", "return_url": "shopapp://paid?order=7"}
    challenge = shop.client.create_challenge("u1", "verify", ttl_seconds=900, reference="secret-order", **options)
    headers = make_headers(challenge.token)
    assert challenge.expires_at.timestamp() > time.time() + 800
    shop.http.post("/verify", files=make_parts([b""], [b""]), headers=headers)

    current = shop.http.get("/challenges/current", headers=headers).json()
    assert current.items() >= (options | {"display_name": "The <Shop>", "attempts_left": 2}).items()
    result = shop.http.post("/verify", files=shop.make_probe(), headers=headers).json()

    assert get_problem(shop.http.get("/challenges/current", headers=headers)) == (401, "challenge_spent")
    response = shop.http.get("/challenges/current/status", headers=headers)
    assert (response.json()["status"], response.json()["result"]) == ("completed", result)
    assert "secret-order" not in response.text and "u1" not in response.json().values()
    assert get_problem(shop.http.delete(f"/challenges/{challenge.id}")) == (409, "challenge_completed")


def test_cancelled_challenge_cannot_be_used(tenant):
    tenant.enroll()
    challenge = tenant.client.create_challenge("u1", "verify")
    assert [tenant.http.delete(f"/challenges/{challenge.id}").status_code for _ in range(2)] == [204, 204]

    response = tenant.http.post("/verify", files=tenant.make_probe(), headers=make_headers(challenge.token))

    assert get_problem(response) == (401, "challenge_cancelled")
    assert tenant.client.get_challenge(challenge.id).status == "cancelled"
    assert len(tenant.client.read_audit(action="challenge.cancel").items) == 1
