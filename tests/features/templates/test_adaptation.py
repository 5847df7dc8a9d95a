import pytest

from earkey.storage import tables
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, make_gesture, make_photo, wait_until


def list_adapted(tenant):
    return [sample for sample in tenant.client.get_user("u1").profiles[0].samples if sample.origin == "adapted"]


def verify(tenant, gesture_seed=GENUINE_SEED):
    return tenant.client.verify("u1", ear=make_photo(GENUINE_SEED, 50), gesture=make_gesture(gesture_seed, 50))


def verify_until_adapted(tenant):
    """Simulate a new day. Some genuine gestures are accepted but too weak to adapt."""
    tenant.update_rows(tables.profiles, adapted_at=0)
    wait_until(lambda: tenant.get_decision() == "accept" and tenant.select_rows(tables.profiles)[0].adapted_at)


def test_adaptation_keeps_one_gesture_a_day_updates_the_template_at_once_and_can_be_undone(tenant):
    tenant.enroll()
    tenant.disable_stateful_checks()
    score_before = verify(tenant).scores.gesture
    tenant.client.update_policy(adapt=True)
    assert tenant.get_decision(IMPOSTOR_SEED) == "reject" and not list_adapted(tenant)
    verify_until_adapted(tenant)
    assert tenant.select_rows(tables.templates)[0].revision == tenant.select_rows(tables.profiles)[0].revision == 2
    assert ([tenant.get_decision() for _ in range(3)], len(list_adapted(tenant))) == (["accept"] * 3, 1)
    assert verify(tenant).scores.gesture != score_before
    for _ in range(6):
        verify_until_adapted(tenant)
    assert len(list_adapted(tenant)) == 5

    incremental_score = verify(tenant).scores.gesture
    tenant.update_rows(tables.templates, revision=0)
    assert verify(tenant).scores.gesture == pytest.approx(incremental_score)
    tenant.client.drop_adapted("u1", sample=list_adapted(tenant)[0].id)
    assert len(list_adapted(tenant)) == 4
    tenant.client.drop_adapted("u1")
    tenant.client.update_policy(adapt=False)
    assert (len(tenant.select_rows(tables.samples)), verify(tenant).scores.gesture) == (10, score_before)


def test_impostor_gesture_is_not_adapted_when_the_ear_carries_the_accept(sqlite_tenant):
    sqlite_tenant.enroll()
    sqlite_tenant.client.update_policy(alpha=1.0, target_fmr=0.1, min_gesture_score=0.0, confirm=True)
    assert verify(sqlite_tenant, IMPOSTOR_SEED).accepted
    assert not list_adapted(sqlite_tenant)
