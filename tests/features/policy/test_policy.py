import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.features.policy.rules import apply_change
from earkey.features.policy.schemas import Policy, PolicyChange
from earkey.storage import tables
from tests.tenant import IMPOSTOR_SEED, get_problem

DEFAULTS = {
    "engine": "learned",
    "alpha": 0.5,
    "beta": 0.5,
    "target_fmr": 0.001,
    "min_ear_score": 0.7,
    "min_gesture_score": 1.0,
    "allow_single_trait": False,
    "delay_after": 5,
    "lock_after": 20,
    "daily_failures": 20,
    "reject_replays": True,
    "adapt": True,
    "reveal_scores": False,
    "retention_days": 1095,
    "check_ear": True,
    "allowed_origins": [],
    "display_name": None,
    "allowed_return_urls": [],
    "liveness": "report",
}


def test_new_tenant_has_the_documented_defaults(tenant):
    policy = tenant.http.get("/policy").json()
    assert policy.items() >= DEFAULTS.items()
    assert policy["threshold"] == pytest.approx(2.0, abs=0.01)


@settings(derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["alpha", "beta", "target_fmr", "threshold"]), st.floats(1e-6, 0.5))))
def test_after_any_changes_the_weights_sum_to_one_and_one_of_target_and_threshold_is_pinned(changes):
    policy = Policy()
    for field, value in changes:
        policy = apply_change(policy, PolicyChange(**{field: value}))
        assert getattr(policy, field) == value
    assert policy.alpha + policy.beta == pytest.approx(1)
    assert (policy.target_fmr is None) != (policy.threshold is None)


def test_last_of_target_and_threshold_is_pinned_and_the_other_derived(sqlite_tenant):
    update = sqlite_tenant.client.update_policy
    pinned = update(threshold=1.5)
    assert (pinned.pinned, pinned.threshold) == ("threshold", 1.5) and pinned.target_fmr > 0.001
    reweighted = update(alpha=0.9, confirm=True)
    assert (reweighted.threshold, reweighted.beta) == (1.5, 0.1) and reweighted.target_fmr > pinned.target_fmr
    assert update(target_fmr=0.001).threshold > 2.5


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ('{"alpha": 0.5, "beta": 0.6}', "invalid_policy"),
        ('{"threshold": 2, "target_fmr": 0.01}', "invalid_policy"),
        ('{"threshold": 19}', "impassable_policy"),
        ('{"min_gesture_score": 19}', "impassable_policy"),
        ('{"alpha": NaN}', "invalid_request"),
        ('{"alpha": null}', "invalid_request"),
        ('{"adapt": "no"}', "invalid_request"),
        ('{"treshold": 2}', "invalid_request"),
        ('{"allowed_origins": ["*"]}', "invalid_request"),
    ],
)
def test_invalid_change_is_refused_and_creates_no_version(sqlite_tenant, change, code):
    response = sqlite_tenant.http.patch("/policy", content=change, headers={"Content-Type": "application/json"})
    assert get_problem(response) == (422, code)
    assert sqlite_tenant.client.get_policy().version == 1


def test_change_and_restore_apply_to_the_next_decision(tenant):
    tenant.enroll()
    tenant.client.update_policy(threshold=0, min_ear_score=0, min_gesture_score=0, confirm=True)
    assert tenant.get_decision(IMPOSTOR_SEED) == "accept"
    assert tenant.client.restore_policy(1).version == 3
    assert tenant.get_decision(IMPOSTOR_SEED) == "reject"
    newest, _, first = tenant.client.policy_history().items
    assert newest.policy == first.policy
    assert tenant.client.read_audit(action="policy.change").items[0].detail["changes"]["min_ear_score"] == 0.7


def test_preview_lists_the_decisions_that_would_change_and_saves_nothing(tenant):
    tenant.enroll()
    tenant.post_verify()
    rejected = tenant.post_verify(IMPOSTOR_SEED).json()["id"]
    forecast = tenant.client.preview_policy(threshold=0, min_ear_score=0, min_gesture_score=0)
    assert [(one["verification"]["id"], one["would_be"]) for one in forecast.would_change] == [(rejected, "accept")]
    assert (forecast.recent_decisions, forecast.expected["false_match_rate"]) == (2, 1)
    assert tenant.client.get_policy().version == 1


def test_retention_that_erases_users_now_needs_confirmation(tenant):
    tenant.enroll()
    assert tenant.client.update_policy(retention_days=100).retention_days == 100
    tenant.update_rows(tables.users, active_at=time.time() - 40 * 86400)
    assert get_problem(tenant.http.patch("/policy", json={"retention_days": 30})) == (409, "confirmation_required")
    assert tenant.client.preview_policy(retention_days=30).would_erase == 1
    assert tenant.client.update_policy(retention_days=30, confirm=True).retention_days == 30


@pytest.mark.parametrize(
    ("change", "parts"),
    [
        ({"threshold": 0, "min_ear_score": 0, "min_gesture_score": 0}, ["target_fmr", "min_gesture_score"]),
        ({"target_fmr": 0.011}, ["target_fmr"]),
        ({"min_gesture_score": 0.49}, ["min_gesture_score"]),
    ],
)
def test_unsafe_change_or_restore_needs_confirmation(tenant, change, parts):
    response = tenant.http.patch("/policy", json=change)
    assert (*get_problem(response), response.json()["parts"]) == (409, "confirmation_required", parts)
    assert tenant.client.update_policy(**change, confirm=True).version == 2
    assert tenant.client.update_policy(display_name="An unrelated change").version == 3

    assert tenant.client.restore_policy(1).version == 4
    assert get_problem(tenant.http.post("/policy/restore", json={"version": 2})) == (409, "confirmation_required")
    assert tenant.client.restore_policy(2, confirm=True).version == 5


def test_values_at_the_confirmation_limits_need_none(sqlite_tenant):
    assert sqlite_tenant.client.update_policy(target_fmr=0.01, min_gesture_score=0.5).version == 2


def test_expected_version_detects_a_concurrent_change(tenant):
    tenant.client.update_policy(alpha=0.6, expected_version=1)
    response = tenant.http.patch("/policy", json={"alpha": 0.4, "expected_version": 1})
    assert get_problem(response) == (409, "policy_conflict")
    assert tenant.client.get_policy().alpha == 0.6
