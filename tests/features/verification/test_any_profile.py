import math

import pytest

from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, get_problem


def test_any_profile_names_the_match_and_divides_the_false_match_rate(tenant):
    tenant.enroll()
    tenant.enroll(seed=2, profile="left")
    results = [tenant.post_verify(seed, any_profile="true").json() for seed in (GENUINE_SEED, 2, IMPOSTOR_SEED)]

    assert [result["decision"] for result in results] == ["accept", "accept", "reject"]
    assert [result["profile"] for result in results[:2]] == ["default", "left"]
    assert tenant.client.get_user("u1").failures == 1
    assert results[0]["threshold"] == pytest.approx(tenant.client.preview_policy(target_fmr=0.0005).policy.threshold)


def test_any_profile_raises_the_gesture_minimum_with_the_profile_count(sqlite_tenant):
    sqlite_tenant.enroll()
    sqlite_tenant.enroll(seed=2, profile="left")
    sqlite_tenant.disable_stateful_checks()
    named, unnamed = (probe := sqlite_tenant.make_probe(user_id="u1")), [*probe, ("any_profile", (None, "true"))]
    score = sqlite_tenant.http.post("/verify", files=named).json()["scores"]["gesture"]

    sqlite_tenant.client.update_policy(min_gesture_score=score - math.log10(2) / 2)

    reasons = [sqlite_tenant.http.post("/verify", files=parts).json()["reasons"] for parts in (named, unnamed)]
    assert reasons == [[], ["gesture_below_floor"]]


def test_profile_and_any_profile_exclude_each_other(sqlite_tenant):
    sqlite_tenant.enroll()
    assert get_problem(sqlite_tenant.post_verify(profile="default", any_profile="true")) == (422, "invalid_request")
