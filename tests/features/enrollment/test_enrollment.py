from concurrent.futures import ThreadPoolExecutor

import pytest

from earkey.storage import tables
from tests.tenant import (
    GENUINE_SEED,
    IMPOSTOR_SEED,
    get_problem,
    make_enrollment_parts,
    make_gesture,
    make_parts,
    make_photo,
)

EARS = [make_photo(GENUINE_SEED, index) for index in range(3)]
GESTURES = [make_gesture(GENUINE_SEED, index) for index in range(3)]


def list_origins(tenant, modality):
    return [sample.origin for sample in tenant.client.get_user("u1").profiles[0].samples if sample.trait == modality]


def test_first_user_verifies_on_the_prior(tenant):
    assert tenant.enroll()["calibration"] == "provisional"
    assert (tenant.get_decision(GENUINE_SEED), tenant.get_decision(IMPOSTOR_SEED)) == ("accept", "reject")


def test_second_create_is_a_conflict(tenant):
    tenant.enroll()
    response = tenant.http.post("/enroll", files=make_enrollment_parts(IMPOSTOR_SEED, user_id="u1", consent="form-2"))
    assert get_problem(response) == (409, "already_enrolled")
    assert tenant.get_decision(IMPOSTOR_SEED) == "reject"


def test_only_one_parallel_create_succeeds(tenant):
    bodies = [make_enrollment_parts(seed, user_id="u1", consent="form-1") for seed in range(1, 5)]
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda body: tenant.http.post("/enroll", files=body).status_code, bodies))
    assert sorted(statuses) == [201, 409, 409, 409]
    assert len(tenant.select_rows(tables.samples)) == 10


def test_unusable_samples_are_skipped_and_listed(tenant):
    body = make_parts([EARS[0], b"not a photo", EARS[1]], [*GESTURES, b"{}"], user_id="u1", consent="form-1")
    result = tenant.http.post("/enroll", files=body).json()
    assert (result["ears"], result["gestures"]) == (2, 3)
    assert [(skip["part"], skip["index"]) for skip in result["skipped"]] == [("ear", 1), ("gesture", 3)]


@pytest.mark.parametrize(
    ("body", "code", "part"),
    [
        (make_parts(EARS[:1], GESTURES, user_id="u1", consent="c"), "too_few_samples", "ear"),
        (make_parts(EARS, GESTURES[:2], user_id="u1", consent="c"), "too_few_samples", "gesture"),
        (make_parts(EARS[:1] * 5, GESTURES, user_id="u1", consent="c"), "duplicate_samples", "ear"),
        (make_parts([EARS[0], b""], GESTURES, user_id="u1", consent="c"), "empty_sample", "ear"),
        (make_parts(EARS * 4, GESTURES, user_id="u1", consent="c"), "too_many_parts", "ear"),
        (make_parts(EARS, GESTURES, user_id="u1"), "missing_part", "consent"),
        (make_parts(EARS, GESTURES, consent="c"), "missing_part", "user_id"),
        (make_parts(EARS, GESTURES, user_id="a\0b", consent="c"), "invalid_request", "user_id"),
        (make_parts(EARS, GESTURES, user_id="..", consent="c"), "invalid_request", "user_id"),
        (make_parts(EARS, GESTURES, user_id="u1", consent="c", mode="merge"), "invalid_request", "mode"),
        (make_parts(EARS, GESTURES, user_id="u1", consent="c", profil="left"), "unknown_part", "profil"),
    ],
)
def test_invalid_enrollment_names_the_part_and_stores_nothing(sqlite_tenant, body, code, part):
    response = sqlite_tenant.http.post("/enroll", files=body)
    assert (*get_problem(response), response.json()["part"]) == (422, code, part)
    assert not sqlite_tenant.select_rows(tables.users)


def test_failed_replace_keeps_the_old_samples(tenant):
    tenant.enroll()
    before = tenant.select_rows(tables.samples)
    assert tenant.http.post("/enroll", files=make_parts(EARS, [], user_id="u1", mode="replace")).status_code == 422
    assert tenant.select_rows(tables.samples) == before


def test_replace_discards_the_old_samples(tenant):
    tenant.enroll(seed=2)
    tenant.client.recalibrate()
    tenant.enroll(seed=GENUINE_SEED, mode="replace")
    assert (tenant.get_decision(GENUINE_SEED), tenant.get_decision(2)) == ("accept", "reject")


@pytest.mark.parametrize("mode", ["add", "replace"])
def test_add_or_replace_of_an_unknown_user_is_not_found(sqlite_tenant, mode):
    response = sqlite_tenant.http.post("/enroll", files=make_enrollment_parts(user_id="nobody", consent="c", mode=mode))
    assert get_problem(response) == (404, "unknown_user")


def test_added_samples_evict_the_oldest_added_but_no_enrolled_ones(tenant):
    tenant.enroll()
    tenant.client.enroll("u1", mode="add", gestures=[make_gesture(GENUINE_SEED, index) for index in range(100, 108)])
    oldest = {sample.id for sample in tenant.client.get_user("u1").profiles[0].samples[10:12]}
    tenant.client.enroll("u1", mode="add", gestures=[make_gesture(GENUINE_SEED, index) for index in range(108, 112)])
    assert list_origins(tenant, "gesture") == ["enrolled"] * 5 + ["added"] * 10
    assert list_origins(tenant, "ear") == ["enrolled"] * 5
    assert oldest.isdisjoint(sample.id for sample in tenant.select_rows(tables.samples))
    assert tenant.get_decision() == "accept"


def test_parallel_additions_are_all_stored(tenant):
    tenant.enroll()
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda index: tenant.client.enroll("u1", mode="add", ears=make_photo(GENUINE_SEED, index)),
                range(100, 108),
            )
        )
    assert list_origins(tenant, "ear").count("added") == 8
    assert tenant.get_decision() == "accept"


def test_profiles_are_matched_and_deleted_independently(tenant):
    tenant.enroll(seed=GENUINE_SEED)
    tenant.enroll(seed=2, profile="tablet")
    assert (tenant.get_decision(2, profile="tablet"), tenant.get_decision(2)) == ("accept", "reject")
    assert get_problem(tenant.http.delete("/users/u1", params={"profil": "tablet"})) == (422, "invalid_request")
    tenant.client.delete_user("u1", profile="tablet")
    assert get_problem(tenant.post_verify(2, profile="tablet")) == (404, "unknown_profile")
    assert tenant.get_decision(GENUINE_SEED) == "accept"
    tenant.client.delete_user("u1", profile="default")
    assert not tenant.select_rows(tables.users)


def test_profile_with_a_gyroscope_requires_one(sqlite_tenant):
    sqlite_tenant.enroll()
    body = make_parts([make_photo(GENUINE_SEED, 50)], [make_gesture(GENUINE_SEED, 50, gyroscope=False)], user_id="u1")
    assert get_problem(sqlite_tenant.http.post("/verify", files=body)) == (422, "gyroscope_required")


def test_profile_without_a_gyroscope_accepts_gestures_with_or_without(sqlite_tenant):
    client = sqlite_tenant.client
    gestures = [make_gesture(GENUINE_SEED, index, gyroscope=False) for index in range(5)]
    client.enroll("u1", ears=[make_photo(GENUINE_SEED, index) for index in range(5)], gestures=gestures, consent="c")
    sqlite_tenant.disable_stateful_checks()
    without, with_gyroscope = (
        client.verify("u1", ear=make_photo(GENUINE_SEED, 50), gesture=make_gesture(GENUINE_SEED, 50, gyroscope=has))
        for has in (False, True)
    )
    assert without.accepted and with_gyroscope.accepted


@pytest.mark.parametrize("user_id", ["José Ñ", "a/b", "a/export", "a b@example.org", "100%25 ?#+", "<b>=1+1", "..."])
def test_any_user_id_works_on_every_route(tenant, user_id):
    client = tenant.client
    tenant.enroll("a", seed=2)
    tenant.enroll(user_id)
    assert tenant.get_decision(user_id=user_id) == "accept"
    assert client.get_user(user_id).user_id == client.unlock_user(user_id).user_id == user_id
    assert client.export_user(user_id)["user_id"] == user_id
    assert client.get_challenge(client.create_challenge(user_id, "verify").id).user_id == user_id
    assert [entry.user_id for entry in client.list_verifications(user_id=user_id).items] == [user_id]
    assert [user.user_id for user in client.list_users(prefix=user_id).items] == [user_id]
    client.drop_adapted(user_id)
    client.delete_user(user_id)
    assert [user.user_id for user in client.list_users().items] == ["a"]


def test_users_are_paginated(tenant):
    for name in "cab":
        tenant.enroll(name)
    first = tenant.client.list_users(limit=2)
    second = tenant.client.list_users(limit=2, cursor=first.next_cursor)
    assert [user.user_id for user in first.items + second.items] == ["a", "b", "c"]
    assert second.next_cursor is None
