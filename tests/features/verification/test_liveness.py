import json
from functools import cache

import pytest

from earkey.tools.synthetic import SyntheticSubject
from tests.conftest import METRICS_TOKEN
from tests.tenant import (
    GENUINE_SEED,
    IMPOSTOR_SEED,
    get_problem,
    make_enrollment_parts,
    make_gesture,
    make_headers,
    make_parts,
    make_photo,
)


@cache
def make_clip_parts(index):
    capture = SyntheticSubject(GENUINE_SEED).make_capture(index)
    return [("clip", ("clip.jpg", capture.clip)), ("clip_times", (None, json.dumps(capture.clip_times)))]


def make_probe(index, clip_index=None, photo_index=None, **fields):
    photo = make_photo(GENUINE_SEED, index if photo_index is None else photo_index)
    clip_parts = [] if clip_index is None else make_clip_parts(clip_index)
    return make_parts([photo], [make_gesture(GENUINE_SEED, index)], **fields) + clip_parts


CASES = {
    "passed": {"clip_index": 50},
    "unavailable": {},
    "failed": {"clip_index": 50, "photo_index": 51},
}


@pytest.mark.parametrize("mode", ["off", "report", "require"])
def test_policy_mode_decides_what_a_liveness_result_does(sqlite_tenant, mode):
    sqlite_tenant.enroll()
    sqlite_tenant.disable_stateful_checks()
    sqlite_tenant.client.update_policy(liveness=mode)
    for status, options in CASES.items():
        result = sqlite_tenant.http.post("/verify", files=make_probe(50, user_id="u1", **options)).json()
        assert result["liveness"] == ("unavailable" if mode == "off" else status)
        assert result["reasons"] == (["liveness_not_passed"] if mode == "require" and status != "passed" else [])


def test_challenge_requires_liveness_and_the_result_is_recorded(tenant):
    tenant.enroll()
    for index, clip_index, expected in [(51, 50, "reject"), (50, 50, "accept")]:
        token = tenant.client.create_challenge("u1", "verify", liveness="require").token
        response = tenant.http.post("/verify", files=make_probe(index, clip_index), headers=make_headers(token))
        assert response.json()["decision"] == expected

    assert [entry.detail["liveness"] for entry in tenant.client.read_audit(action="verify").items] == [
        "passed",
        "failed",
    ]
    assert tenant.http.get("/overview").json()["liveness"] == {"passed": 1, "failed": 1}
    assert 'liveness_total{status="failed"}' in tenant.http.get("/metrics", headers=make_headers(METRICS_TOKEN)).text


def test_enrollment_under_require_needs_a_passing_clip(sqlite_tenant):
    sqlite_tenant.client.update_policy(liveness="require")
    parts = make_enrollment_parts(user_id="u1", consent="c")
    for clip_parts in ([], make_clip_parts(50)):
        assert get_problem(sqlite_tenant.http.post("/enroll", files=parts + clip_parts)) == (422, "liveness_not_passed")
    assert sqlite_tenant.http.post("/enroll", files=parts + make_clip_parts(0)).json()["liveness"] == "passed"


def test_sample_check_reports_liveness_without_a_photo(sqlite_tenant):
    for seed, expected in [(GENUINE_SEED, "passed"), (IMPOSTOR_SEED, "failed")]:
        parts = make_parts(gestures=[make_gesture(seed, 50)]) + make_clip_parts(50)
        assert sqlite_tenant.http.post("/samples/check", files=parts).json()["liveness"] == expected


def test_malformed_clip_is_refused_by_name_and_is_no_failure(sqlite_tenant):
    sqlite_tenant.enroll()
    clip, clip_times = make_clip_parts(50)
    for clip_parts, code in [
        ([clip], "missing_part"),
        ([("clip", (None, b"not a JPEG")), clip_times], "invalid_clip"),
        ([clip, clip_times] * 2, "too_many_parts"),
    ]:
        response = sqlite_tenant.http.post("/verify", files=make_probe(50, user_id="u1") + clip_parts)
        assert get_problem(response) == (422, code)
    assert sqlite_tenant.client.get_user("u1").failures == 0
