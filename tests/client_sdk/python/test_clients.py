import asyncio
import json

import httpx
import pytest

import earkey_client as sdk

ACCEPTED = {"id": "v1", "decision": "accept", "unknown_field": True}
REJECTED = {"id": "v1", "decision": "reject"}


def make_problem(status, code, **fields):
    body = json.dumps({"code": code, "detail": "Detail.", **fields})
    return httpx.Response(status, content=body, headers={"Content-Type": "application/problem+json"})


def test_verify_retries_with_same_idempotency_key_and_body(service):
    service.queue(httpx.ReadTimeout("lost"), httpx.Response(502), ACCEPTED)
    assert service.call("verify", "u1", ear=iter([b"ear"]), gesture=b"{}").accepted
    assert len({request.headers["Idempotency-Key"] for request in service.requests}) == 1
    assert [b"\r\n\r\near\r\n" in request.content for request in service.requests] == [True] * 3


def test_non_idempotent_call_is_retried_only_if_unprocessed(service):
    service.options = {"retries": 9}
    service.queue(httpx.ConnectError("down"), make_problem(503, "overloaded"), httpx.ReadTimeout("lost"))
    with pytest.raises(sdk.TransportError):
        service.call("create_key", "k", ["read"])
    assert len(service.requests) == 3


def test_user_lockout_delay_raises_without_retry(service):
    service.queue(make_problem(429, "user_must_wait", retry_after=2))
    with pytest.raises(sdk.RetryLater) as raised:
        service.call("verify", "u1", ear=b"ear", gesture=b"{}")
    assert (raised.value.retry_after, service.sleeps) == (2, [])


def test_retries_are_bounded_and_honor_retry_after(service):
    service.queue(*[make_problem(503, "overloaded", retry_after=1)] * 3)
    with pytest.raises(sdk.ServiceError):
        service.call("get_policy")
    assert [seconds > 1 for seconds in service.sleeps] == [True, True]


@pytest.mark.parametrize("body", ["<h1>Welcome</h1>", "{}", '"accept"'])
def test_foreign_success_response_raises_transport_error(service, body):
    service.queue(httpx.Response(200, text=body))
    with pytest.raises(sdk.TransportError):
        service.call("verify", "u1", ear=b"ear", gesture=b"{}")


@pytest.mark.parametrize("body", ["Forbidden", '{"title": "Forbidden"}', "[]"])
def test_foreign_error_response_raises_api_error(service, body):
    service.queue(httpx.Response(403, text=body, headers={"Content-Type": "application/problem+json"}))
    with pytest.raises(sdk.Forbidden, match="http_403"):
        service.call("get_policy")


def test_unawaited_call_has_no_truth_value():
    client = sdk.AsyncClient("http://127.0.0.1", "ek_key", transport=httpx.MockTransport(pytest.fail))
    with pytest.raises(TypeError, match="await"):
        bool(client.verify("u1", ear=b"ear", gesture=b"{}"))


def test_async_calls_can_be_awaited_scheduled_and_cancelled():
    async def respond(request):
        if request.url.path != "/verify":
            await asyncio.Event().wait()
        return httpx.Response(200, json=REJECTED)

    async def run():
        async with sdk.AsyncClient("http://127.0.0.1", "ek_key", transport=httpx.MockTransport(respond)) as client:
            blocked = asyncio.create_task(client.wait_for_challenge("c1"))
            results = [await client.verify("u1", gesture=b"{}"), *await asyncio.gather(client.verify(gesture=b"{}"))]
            blocked.cancel()
            with pytest.raises(asyncio.CancelledError):
                await blocked
            return results

    assert [result.decision for result in asyncio.run(run())] == ["reject", "reject"]
