import io
import json

import pytest
from PIL import Image

from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, get_problem, make_gesture, make_parts, make_photo

EAR, GESTURE = make_photo(GENUINE_SEED, 50), make_gesture(GENUINE_SEED, 50)


def encode_jpeg(image, **options):
    image.save(buffer := io.BytesIO(), "JPEG", **options)
    return buffer.getvalue()


BLACK = encode_jpeg(Image.new("RGB", (480, 640)))
WALL = encode_jpeg(Image.linear_gradient("L").resize((480, 640)).point(lambda level: 90 + level // 3))


@pytest.fixture
def enrolled(sqlite_tenant):
    sqlite_tenant.enroll()
    return sqlite_tenant


def test_response_has_the_documented_fields_and_is_audited(tenant):
    tenant.enroll()
    result = tenant.post_verify(IMPOSTOR_SEED).json()
    assert result["decision"] == "reject"
    assert "below_threshold" in result["reasons"]
    assert result["scores"]["fused"] == pytest.approx((result["scores"]["ear"] + result["scores"]["gesture"]) / 2)
    assert (result["alpha"], result["beta"], result["policy_version"]) == (0.5, 0.5, 1)
    assert tenant.http.get(f"/verifications/{result['id']}").json().items() >= result.items()


@pytest.mark.parametrize("engine", ["learned", "paper"])
def test_each_engine_separates_genuine_from_impostor_attempts(sqlite_tenant, engine):
    sqlite_tenant.client.update_policy(engine=engine)
    for seed in range(1, 13):
        sqlite_tenant.enroll(f"u{seed}", seed)
    calibration = sqlite_tenant.client.recalibrate()
    assert (calibration.engine, calibration.users) == (engine, 12)
    genuine = [sqlite_tenant.get_decision(seed, f"u{seed}") for seed in range(1, 13)]
    impostor = [sqlite_tenant.get_decision(IMPOSTOR_SEED + seed, f"u{seed}") for seed in range(1, 13)]
    assert genuine.count("accept") >= {"learned": 10, "paper": 6}[engine]
    assert "accept" not in impostor


@pytest.mark.parametrize("source", ["android", "ios", "web", "web-ios"])
def test_every_source_scores_as_si(enrolled, source):
    enrolled.disable_stateful_checks()
    si, other = (
        enrolled.client.verify("u1", ear=EAR, gesture=make_gesture(GENUINE_SEED, 50, source=s)) for s in ("si", source)
    )
    assert other.scores.gesture == pytest.approx(si.scores.gesture, abs=0.2)


def test_gesture_may_be_windows_in_a_text_field(enrolled):
    streams = json.loads(GESTURE)
    rows = [a[1:] + g[1:] for a, g in zip(streams["accelerometer"], streams["gyroscope"], strict=False)]
    windows = {"source": "si", "rate_hz": 50, "windows": [rows[i : i + 50] for i in range(0, len(rows), 50)]}
    response = enrolled.http.post("/verify", files=make_parts([EAR], user_id="u1", gesture=json.dumps(windows)))
    assert response.json()["decision"] == "accept"


def test_burst_is_matched_by_its_usable_frame(enrolled):
    enrolled.disable_stateful_checks()
    alone, burst = (enrolled.client.verify("u1", ear=ears, gesture=GESTURE) for ears in (EAR, [BLACK, EAR, b"cut"]))
    assert burst.scores == alone.scores


@pytest.mark.parametrize(
    ("body", "expected", "part"),
    [
        (make_parts([EAR], [GESTURE], user_id="nobody"), (404, "unknown_user"), "user_id"),
        (make_parts([], [GESTURE], user_id="u1"), (422, "missing_part"), "ear"),
        (make_parts([EAR], [], user_id="u1"), (422, "missing_part"), "gesture"),
        (make_parts([EAR] * 6, [GESTURE], user_id="u1"), (422, "too_many_parts"), "ear"),
        (make_parts([EAR[:700]], [GESTURE], user_id="u1"), (422, "corrupt_image"), "ear"),
        (make_parts([BLACK], [GESTURE], user_id="u1"), (422, "too_dark"), "ear"),
        (make_parts([b"\0\0\0\x18ftypheic" + bytes(99)], [GESTURE], user_id="u1"), (415, "unsupported_image"), "ear"),
        (make_parts([EAR], [GESTURE[:99]], user_id="u1"), (422, "malformed_gesture"), "gesture"),
        (make_parts([EAR], [GESTURE], user_id=b"Jos\xe9"), (422, "invalid_request"), None),
    ],
)
def test_invalid_attempt_names_the_cause_and_is_no_failure(enrolled, body, expected, part):
    response = enrolled.http.post("/verify", files=body)
    assert (get_problem(response), response.json().get("part")) == (expected, part)
    assert enrolled.client.get_user("u1").failures == 0
    assert enrolled.client.verify("u1", ear=EAR, gesture=GESTURE).accepted


def test_gesture_decides_alone_only_with_allow_single_trait(enrolled):
    assert get_problem(enrolled.http.post("/verify", files=make_parts([WALL], [GESTURE], user_id="u1")))[0] == 422
    enrolled.client.update_policy(allow_single_trait=True, target_fmr=0.1, confirm=True)
    genuine = enrolled.client.verify("u1", ear=WALL, gesture=GESTURE)
    assert genuine.accepted and genuine.scores.ear is None
    assert not enrolled.client.verify("u1", gesture=make_gesture(IMPOSTOR_SEED, 50)).accepted


def test_verify_rejects_impostor_gesture_below_min_gesture_score(enrolled):
    assert (
        "gesture_below_floor" in enrolled.client.verify("u1", ear=EAR, gesture=make_gesture(IMPOSTOR_SEED, 50)).reasons
    )


def test_reencoded_copies_of_enrolled_and_accepted_samples_are_replays(tenant):
    tenant.enroll()
    assert tenant.client.verify("u1", ear=EAR, gesture=GESTURE).accepted
    resized = encode_jpeg(Image.open(io.BytesIO(EAR)).resize((360, 480)), quality=70)
    for ear, lift in [
        (resized, make_gesture(GENUINE_SEED, 51)),
        (make_photo(GENUINE_SEED, 51), make_gesture(GENUINE_SEED, 50, source="android")),
        (make_photo(GENUINE_SEED, 0), make_gesture(GENUINE_SEED, 51)),
        (make_photo(GENUINE_SEED, 51), make_gesture(GENUINE_SEED, 0)),
    ]:
        assert "replay" in tenant.client.verify("u1", ear=ear, gesture=lift).reasons
    assert tenant.client.verify("u1", ear=make_photo(GENUINE_SEED, 51), gesture=make_gesture(GENUINE_SEED, 51)).accepted


def test_every_frame_of_an_accepted_burst_is_a_replay(enrolled):
    burst = [make_photo(GENUINE_SEED, index) for index in (50, 51, 52)]
    assert enrolled.client.verify("u1", ear=burst, gesture=GESTURE).accepted
    for frame in burst:
        assert "replay" in enrolled.client.verify("u1", ear=frame, gesture=make_gesture(GENUINE_SEED, 51)).reasons


def test_rejected_attempt_adds_no_replay_hash(enrolled):
    assert not enrolled.client.verify("u1", ear=EAR, gesture=make_gesture(IMPOSTOR_SEED, 50)).accepted
    assert enrolled.client.verify("u1", ear=EAR, gesture=GESTURE).accepted


def test_quality_can_be_checked_without_a_user(sqlite_tenant):
    report = sqlite_tenant.client.check_samples(ears=[EAR, BLACK], gestures=[GESTURE, b""])
    assert [one.code for one in report.ears + report.gestures] == [None, "too_dark", None, "empty_sample"]
    assert not report.usable


def test_overview_counts_decisions_and_refusals(tenant):
    tenant.enroll()
    tenant.post_verify(GENUINE_SEED), tenant.post_verify(IMPOSTOR_SEED), tenant.post_verify(user_id="nobody")
    overview = tenant.http.get("/overview").json()
    assert (overview["accepted"], overview["rejected"], overview["refusals"]) == (1, 1, {"unknown_user": 1})
