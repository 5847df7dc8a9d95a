import time

from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.features.policy.schemas import Policy
from earkey.features.users.lockout import compute_retry_time
from earkey.storage import tables
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, get_problem


def test_wait_starts_at_30_seconds_and_doubles_to_15_minutes():
    waits = [compute_retry_time(failures, [1000.0], Policy()) for failures in range(4, 12)]
    assert waits == [0, 1030, 1060, 1120, 1240, 1480, 1900, 1900]


@settings(derandomize=True)
@given(st.integers(0, 10**6), st.lists(st.floats(0, 1e9), max_size=25).map(sorted))
def test_one_more_failure_never_shortens_the_wait(failures, failed_at):
    later = [*failed_at, max(failed_at, default=0) + 1]
    assert compute_retry_time(failures + 1, later, Policy()) >= compute_retry_time(failures, failed_at, Policy())
    assert compute_retry_time(failures, failed_at, Policy(delay_after=None, daily_failures=None)) == 0


def test_five_failures_delay_the_genuine_user_too(tenant):
    tenant.enroll()
    assert [tenant.get_decision(IMPOSTOR_SEED) for _ in range(5)] == ["reject"] * 5
    response = tenant.post_verify(GENUINE_SEED)
    assert get_problem(response) == (429, "user_must_wait")
    assert 0 < int(response.headers["Retry-After"]) <= 30
    assert get_problem(tenant.http.post("/challenges", json={"user_id": "u1", "purpose": "verify"}))[0] == 429
    tenant.update_rows(tables.users, failed_at=[time.time() - 31])
    assert tenant.get_decision(GENUINE_SEED) == "accept"
    assert tenant.client.get_user("u1").failures == 0


def test_lock_survives_every_enrollment_mode_until_unlock(tenant):
    tenant.client.update_policy(lock_after=2)
    tenant.enroll()
    tenant.get_decision(IMPOSTOR_SEED), tenant.get_decision(IMPOSTOR_SEED)
    assert [verification.locked_user for verification in tenant.client.list_verifications().items] == [True, False]
    for fields in ({"mode": "add"}, {"mode": "replace"}, {"profile": "other"}):
        tenant.enroll(indices=range(100, 105), **fields)
        assert get_problem(tenant.post_verify(profile=fields.get("profile", "default"))) == (423, "user_locked")
    assert get_problem(tenant.http.post("/challenges", json={"user_id": "u1", "purpose": "verify"}))[0] == 423
    assert not tenant.client.unlock_user("u1").locked
    assert tenant.get_decision() == "accept"


def test_accept_does_not_reset_the_daily_budget(tenant):
    tenant.client.update_policy(daily_failures=2)
    tenant.enroll()
    assert [tenant.get_decision(seed) for seed in (IMPOSTOR_SEED, GENUINE_SEED, IMPOSTOR_SEED)] == [
        "reject",
        "accept",
        "reject",
    ]
    response = tenant.post_verify(GENUINE_SEED)
    assert get_problem(response) == (429, "user_must_wait")
    assert int(response.headers["Retry-After"]) > 86000
