import json
from datetime import UTC, datetime

import httpx
import pytest

import earkey_client as sdk


def test_wait_for_challenge_long_polls_until_not_pending(service, make_challenge):
    service.queue(make_challenge("pending"), make_challenge("pending"), make_challenge("completed", "accept"))
    assert service.call("wait_for_challenge", "c1").accepted
    assert [request.url.params["wait"] for request in service.requests] == ["30"] * 3
    assert service.requests[0].extensions["timeout"]["read"] == 60 + 30
    assert service.sleeps, "A server that responds at once must not be polled in a busy loop."


def test_wait_for_challenge_returns_pending_challenge_after_timeout(service, make_challenge):
    service.queue(make_challenge("pending"))
    assert service.call("wait_for_challenge", "c1", timeout=0).status == "pending"


@pytest.mark.parametrize("user_id", [None, "", ".", ".."])
def test_id_that_would_address_another_resource_is_rejected(service, user_id):
    with pytest.raises(sdk.InvalidInput):
        service.call("delete_user", user_id)


def test_ids_are_percent_encoded(service):
    service.queue(httpx.Response(204))
    service.call("delete_sample", "a/b?", "s1")
    assert service.requests[0].url.raw_path == b"/users/a%2Fb%3F/samples/s1"


def test_rotate_key_serializes_options_and_hides_secret(service):
    timestamp = "2027-01-01T00:00:00Z"
    key = {"id": "k", "name": "n", "prefix": "ek_", "scopes": [], "rate_limit": 1, "created_at": timestamp}
    service.queue(key | {"revoked_at": None, "expires_at": timestamp, "api_key": "ek_secret"})
    expires_at = datetime(2027, 1, 1, tzinfo=UTC)
    rotated = service.call("rotate_key", "k", grace_seconds=0, expires_at=expires_at)
    body = json.loads(service.requests[0].content)
    assert (body["grace_seconds"], datetime.fromisoformat(body["expires_at"])) == (0, expires_at)
    assert rotated.expires_at == expires_at and "ek_secret" not in repr(rotated)
