import pytest

from earkey.errors import EarkeyError
from earkey.tools.evaluation.datasets import find_ears
from earkey.tools.evaluation.plan import Plan, build_tenants
from earkey.tools.evaluation.protocol import get_default_ear_count, make_hold_out_folds
from tests.tools.evaluation.layouts import (
    AMI_PHOTOS,
    BU_PHOTOS,
    TEN_GESTURES,
    create_layout,
    get_names,
    make_subject_names,
)


def test_standard_protocol_pairs_in_order_with_one_tenant_per_kind(tmp_path):
    create_layout(tmp_path / "ears", "edcba", [*AMI_PHOTOS, ".DS_Store", "._up.jpg", "notes.txt"])
    for kind in ("circle", "swipe_left", "swipe_up"):
        create_layout(tmp_path / "gestures" / kind, "21", TEN_GESTURES)
    tenants = build_tenants(Plan(tmp_path / "ears", tmp_path / "gestures"))
    assert [(tenant.name, get_names(tenant.users)) for tenant in tenants] == [
        ("swipe_up", ["a+1", "b+2"]),
        ("swipe_left", ["c+1", "d+2"]),
    ]
    user = tenants[0].users[0]
    assert (get_names(user.enrolled_ears), get_names(user.enrolled_gestures)) == (AMI_PHOTOS[1:4], TEN_GESTURES[:5])
    assert get_names(attempt.gesture for attempt in user.attempts) == TEN_GESTURES[5:]
    assert get_names(attempt.ear for attempt in user.attempts) == [*AMI_PHOTOS[4:], *AMI_PHOTOS[4:6]]


@pytest.mark.parametrize(("photo_count", "expected"), [(3, 2), (6, 3), (9, 5), (10, 5), (40, 5)])
def test_default_ear_count_is_half_up_to_five(tmp_path, photo_count, expected):
    ears = find_ears(create_layout(tmp_path, "ab", [f"{index}.PNG" for index in range(photo_count)]))
    assert get_default_ear_count(ears, minimum=2) == expected


def test_bu_uses_first_50_subjects_and_probes_with_shield_photos(tmp_path):
    bu_directory = create_layout(tmp_path / "bu", make_subject_names(60), BU_PHOTOS)
    (tenant,) = build_tenants(Plan(bu_directory, None))
    assert [user.name[:3] for user in tenant.users] == make_subject_names(50)
    assert (get_names(tenant.users[0].enrolled_ears), get_names(tenant.users[0].probe_ears)) == (
        BU_PHOTOS[:2],
        BU_PHOTOS[2:],
    )
    assert len(build_tenants(Plan(bu_directory, None, max_subject_count=55))[0].users) == 55
    ami_directory = create_layout(tmp_path / "ami", make_subject_names(60), AMI_PHOTOS)
    assert len(build_tenants(Plan(ami_directory, None))[0].users) == 60


def test_dataset_without_probes_is_rejected(tmp_path):
    with pytest.raises(EarkeyError, match="--enroll-gestures"):
        build_tenants(Plan(None, create_layout(tmp_path, "ab", TEN_GESTURES[:5])))


def test_each_subject_is_held_out_once_and_is_not_in_that_cohort(tmp_path):
    (tenant,) = build_tenants(Plan(None, create_layout(tmp_path, "abcdefg", TEN_GESTURES)))
    folds = list(make_hold_out_folds(tenant))
    assert sorted(name for fold in folds for name in get_names(fold.impostors)) == get_names(tenant.users)
    assert all(sorted(get_names([*fold.cohort, *fold.impostors])) == get_names(tenant.users) for fold in folds)
