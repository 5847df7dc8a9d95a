from dataclasses import replace

import pytest

from earkey.errors import EarkeyError
from earkey.tools.evaluation.plan import Plan, build_tenants
from earkey.tools.evaluation.scenarios import build_scenarios
from tests.tools.evaluation.layouts import (
    AMI_PHOTOS,
    BU_PHOTOS,
    TEN_GESTURES,
    create_layout,
    get_names,
    make_subject_names,
)

THREE_SESSIONS = [f"{session}-{index}.json" for session in (1, 2, 3) for index in range(8)]


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    """17 single-session subjects, and a majority of 12 with three sessions and the same directory names."""
    root = tmp_path_factory.mktemp("scenarios")
    return Plan(
        create_layout(root / "ears", make_subject_names(17), BU_PHOTOS),
        create_layout(root / "gestures", make_subject_names(17), TEN_GESTURES),
        majority_ear_directory=create_layout(root / "majority_ears", make_subject_names(12), AMI_PHOTOS),
        majority_gesture_directory=create_layout(root / "majority_gestures", make_subject_names(12), THREE_SESSIONS),
    )


def build_scenario_tenants(plan, name):
    (scenario,) = build_scenarios(replace(plan, scenario_names=[name]), build_tenants(plan))
    return scenario.tenants


def test_first_user_is_calibrated_alone_and_probed_by_all(plan):
    tenants = build_scenario_tenants(plan, "first-user")
    assert len({tenant.name for tenant in tenants}) == len({tenant.users[0] for tenant in tenants}) == 17
    assert all(tenant.cohort == tenant.users and len(tenant.impostors) == 17 for tenant in tenants)


def test_small_tenants_are_disjoint_and_of_exact_size(plan):
    first, second = build_scenario_tenants(plan, "small-tenant-8")
    assert (len(first.cohort), len(second.cohort), len({*first.users, *second.users})) == (8, 8, 16)


def test_no_gyroscope_scenario_enrolls_accelerometer_only(plan):
    assert {user.enrolls_gyroscope for one in build_scenario_tenants(plan, "no-gyroscope") for user in one.cohort} == {
        False
    }


def test_minority_is_calibrated_with_majority_and_probed_by_own_kind(plan):
    tenant, *_ = build_scenario_tenants(plan, "mixed-device-5")
    assert len(set(get_names(tenant.cohort))) == 12 + 5
    assert set(tenant.cohort) & set(tenant.impostors) == set(tenant.users)
    assert {subject.enrolled_ears[0].name for subject in tenant.impostors} == {BU_PHOTOS[0]}


@pytest.mark.parametrize(
    ("name", "cohort_size", "user_count"), [("late-enrollment", 10, 7), ("mixed-device-outside", 12, 17)]
)
def test_users_and_impostors_are_outside_cohort(plan, name, cohort_size, user_count):
    (tenant,) = build_scenario_tenants(plan, name)
    assert (len(tenant.cohort), len(tenant.users)) == (cohort_size, user_count)
    assert set(tenant.cohort).isdisjoint([*tenant.users, *tenant.impostors])


@pytest.mark.parametrize(
    ("name", "enrolled_sessions", "probe_sessions"),
    [("later-session-single", "11111", {"2", "3"}), ("later-session-multiple", "12121", {"3"})],
)
def test_later_session_probes_share_no_session_with_enrollment(plan, name, enrolled_sessions, probe_sessions):
    (tenant,) = build_scenario_tenants(plan, name)
    user = tenant.users[0]
    assert (len(tenant.users), get_names(user.enrolled_ears)) == (8, BU_PHOTOS[:2])
    assert "".join(gesture.session for gesture in user.enrolled_gestures) == enrolled_sessions
    assert {attempt.gesture.session for attempt in user.attempts} == probe_sessions


def test_named_scenario_without_required_data_is_an_error(plan):
    with pytest.raises(EarkeyError, match="later-session-single requires gestures from 2 capture sessions"):
        build_scenario_tenants(replace(plan, majority_gesture_directory=None), "later-session")
