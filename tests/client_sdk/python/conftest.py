"""Unit tests of the Python SDK. They import nothing from the server, so they run on every supported Python."""

import asyncio
import inspect

import httpx
import pytest

import earkey_client as sdk


class MockService:
    """Returns or raises the queued outcomes in order, and records the requests and the client's sleeps."""

    def __init__(self, client_type):
        self.client_type, self.options = client_type, {}
        self.outcomes, self.requests, self.sleeps = [], [], []

    def queue(self, *outcomes):
        self.outcomes += [httpx.Response(200, json=item) if isinstance(item, dict) else item for item in outcomes]

    def handle_request(self, request):
        self.requests.append(request)
        if isinstance(outcome := self.outcomes.pop(0), Exception):
            raise outcome
        return outcome

    def create_client(self):
        transport = httpx.MockTransport(self.handle_request)
        return self.client_type("http://127.0.0.1", "ek_key", transport=transport, **self.options)

    def call(self, method, *args, **kwargs):
        result = getattr(self.create_client(), method)(*args, **kwargs)
        return asyncio.run(result) if inspect.isawaitable(result) else result


@pytest.fixture(params=[sdk.Client, sdk.AsyncClient])
def service(request, monkeypatch):
    mock = MockService(request.param)

    async def record_sleep(seconds):
        mock.sleeps.append(seconds)

    monkeypatch.setattr("time.sleep", mock.sleeps.append)
    monkeypatch.setattr("asyncio.sleep", record_sleep)
    return mock


@pytest.fixture
def make_challenge():
    def make(status, decision=None, **fields):
        return {
            "id": "c1",
            "status": status,
            "user_id": "u1",
            "purpose": "verify",
            "profile": "default",
            "reference": None,
            "mode": None,
            "consent": None,
            "refusals": 0,
            "expires_at": "2027-01-01T00:00:00Z",
            "result": decision and {"id": "v1", "decision": decision},
        } | fields

    return make
