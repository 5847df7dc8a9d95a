import pytest

import earkey_client as sdk
from earkey_client._results import deserialize


@pytest.mark.parametrize(
    ("status", "decision", "expected"),
    [
        ("pending", None, False),
        ("expired", None, False),
        ("cancelled", None, False),
        ("completed", "reject", False),
        ("completed", "accept", True),
    ],
)
def test_challenge_is_true_only_if_accepted(make_challenge, status, decision, expected):
    challenge = deserialize(sdk.Challenge, make_challenge(status, decision))
    assert bool(challenge) is challenge.accepted is bool(challenge.verification) is expected


def test_completed_enrollment_is_not_an_accept(make_challenge):
    document = make_challenge("completed", purpose="enroll", result={"id": "e1", "skipped": []})
    challenge = deserialize(sdk.Challenge, document)
    assert not challenge and challenge.verification is None
    assert challenge.enrollment.id == challenge.result["id"] == "e1"


@pytest.mark.parametrize("usable", [False, True])
def test_sample_report_is_true_only_if_usable(usable):
    quality = {"usable": usable, "code": None, "detail": None, "quality": None}
    report = deserialize(sdk.SampleReport, {"usable": usable, "ears": [quality], "gestures": []})
    assert bool(report) is bool(report.ears[0]) is usable


def test_empty_page_is_false():
    page_type = sdk.Page[sdk.Verification]
    assert not deserialize(page_type, {"items": []})
    assert deserialize(page_type, {"items": [{"id": "v1", "decision": "accept"}]})
