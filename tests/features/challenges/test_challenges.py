import time

import pytest

from earkey.storage import tables
from tests.tenant import (
    GENUINE_SEED,
    IMPOSTOR_SEED,
    get_problem,
    make_enrollment_parts,
    make_gesture,
    make_headers,
    make_parts,
)


@pytest.fixture
def enrolled(tenant):
    tenant.enroll()
    return tenant


def post_with_token(tenant, challenge, body, route="/verify", **headers):
    return tenant.http.post(route, files=body, headers=make_headers(challenge.token, **headers))


def make_unusable_parts(index=0):
    return make_parts([b""], [make_gesture(GENUINE_SEED, index)])


def test_phone_enrolls_and_verifies_with_tokens_and_backend_reads_the_result(tenant):
    enrollment_challenge = tenant.client.create_challenge("u1", "enroll", consent="form-7")
    assert post_with_token(tenant, enrollment_challenge, make_enrollment_parts(), "/enroll").json().keys() == {
        "id",
        "skipped",
    }
    assert tenant.client.get_challenge(enrollment_challenge.id).result["ears"] == 5
    assert not tenant.client.get_challenge(enrollment_challenge.id).accepted
    assert tenant.client.get_user("u1").profiles[0].consent == "form-7"

    challenge = tenant.client.create_challenge("u1", "verify", reference="payment-1")
    assert 100 < challenge.expires_at.timestamp() - time.time() <= 120
    assert tenant.client.get_challenge(challenge.id).status == "pending"
    token_response = post_with_token(tenant, challenge, tenant.make_probe()).json()
    outcome = tenant.client.get_challenge(challenge.id)
    assert token_response == {"id": outcome.verification.id, "decision": "accept"}
    assert (outcome.status, outcome.reference, outcome.accepted) == ("completed", "payment-1", True)
    assert tenant.client.get_verification(token_response["id"]).reference == "payment-1"


def test_one_decision_consumes_a_token(enrolled):
    challenge = enrolled.client.create_challenge("u1", "verify")
    assert post_with_token(enrolled, challenge, enrolled.make_probe(IMPOSTOR_SEED)).json()["decision"] == "reject"
    assert get_problem(post_with_token(enrolled, challenge, enrolled.make_probe())) == (401, "challenge_spent")
    assert not enrolled.client.get_challenge(challenge.id).accepted


def test_three_422s_consume_a_token_but_retries_and_checks_do_not(enrolled):
    challenge = enrolled.client.create_challenge("u1", "verify")
    for _ in range(3):
        assert post_with_token(enrolled, challenge, make_unusable_parts(), Idempotency_Key="same").status_code == 422
        assert post_with_token(enrolled, challenge, make_unusable_parts(), "/samples/check").status_code == 200
    assert [post_with_token(enrolled, challenge, make_unusable_parts()).status_code for _ in range(3)] == [
        422,
        422,
        401,
    ]
    assert enrolled.client.get_challenge(challenge.id).status == "expired"


def test_token_expires(enrolled):
    challenge = enrolled.client.create_challenge("u1", "verify")
    enrolled.update_rows(tables.challenges, expires_at=time.time() - 1)
    assert get_problem(post_with_token(enrolled, challenge, enrolled.make_probe())) == (401, "challenge_expired")
    assert enrolled.client.get_challenge(challenge.id).status == "expired"


def test_token_fixes_user_profile_mode_and_purpose(enrolled):
    verify_challenge = enrolled.client.create_challenge("u1", "verify")
    for other in ({"user_id": "u2"}, {"profile": "tablet"}):
        assert get_problem(post_with_token(enrolled, verify_challenge, enrolled.make_probe(**other))) == (
            403,
            "challenge_mismatch",
        )
    assert get_problem(
        post_with_token(enrolled, verify_challenge, make_enrollment_parts(IMPOSTOR_SEED), "/enroll")
    ) == (
        403,
        "forbidden",
    )
    add_challenge = enrolled.client.create_challenge("u1", "enroll", mode="add")
    assert get_problem(post_with_token(enrolled, add_challenge, make_enrollment_parts(mode="replace"), "/enroll")) == (
        403,
        "challenge_mismatch",
    )
    assert post_with_token(enrolled, verify_challenge, enrolled.make_probe(user_id="u1")).json()["decision"] == "accept"


def test_scores_reach_a_token_only_when_revealed(enrolled):
    enrolled.client.update_policy(reveal_scores=True)
    assert (
        "scores"
        in post_with_token(enrolled, enrolled.client.create_challenge("u1", "verify"), enrolled.make_probe()).json()
    )


def test_challenge_creation_returns_the_error_that_the_upload_would(enrolled):
    def post_challenge(**body):
        return get_problem(enrolled.http.post("/challenges", json=body))

    assert post_challenge(user_id="nobody", purpose="verify") == (404, "unknown_user")
    assert post_challenge(user_id="u1", purpose="enroll", consent="c") == (409, "already_enrolled")
    assert post_challenge(user_id="u2", purpose="enroll") == (422, "missing_part")


def test_revoking_a_key_invalidates_its_tokens(enrolled):
    challenge = enrolled.client.create_challenge("u1", "verify")
    enrolled.client.revoke_key(enrolled.client.list_keys().items[0].id)
    assert get_problem(post_with_token(enrolled, challenge, enrolled.make_probe())) == (401, "invalid_credential")


def test_retry_gets_the_stored_response_despite_consumed_token_and_replay(enrolled):
    challenge, body = enrolled.client.create_challenge("u1", "verify"), enrolled.make_probe()
    first, again = (post_with_token(enrolled, challenge, body, Idempotency_Key="k").json() for _ in range(2))
    assert first == again and first["decision"] == "accept"
    assert get_problem(post_with_token(enrolled, challenge, enrolled.make_probe(), Idempotency_Key="k")) == (
        409,
        "idempotency_conflict",
    )
    assert len(enrolled.client.list_verifications().items) == 1


def test_retried_enrollment_gets_the_stored_response(tenant):
    body = make_enrollment_parts(user_id="u1", consent="c")
    first, again = (tenant.http.post("/enroll", files=body, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert (again.status_code, again.json()) == (201, first.json())


def test_stored_response_is_scoped_to_its_credential(enrolled):
    body = enrolled.make_probe(user_id="u1")
    assert enrolled.http.post("/verify", files=body, headers={"Idempotency-Key": "k"}).json()["decision"] == "accept"
    other = enrolled.client.create_key("other", ["verify"]).api_key
    assert (
        "replay"
        in enrolled.http.post("/verify", files=body, headers=make_headers(other, Idempotency_Key="k")).json()["reasons"]
    )
