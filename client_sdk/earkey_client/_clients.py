"""The synchronous and asynchronous clients, and their retry policy."""

import random
import ssl
import time
from collections.abc import Callable, Coroutine, Generator
from functools import wraps
from typing import Any, ClassVar, NoReturn, Self, overload

import httpx

from earkey_client import _calls
from earkey_client._calls import Call, Flow, serialize_options
from earkey_client._errors import EarkeyError, TransportError, parse_error
from earkey_client._results import deserialize

type _Outcome = httpx.Response | httpx.HTTPError

_UNSENT_REQUEST_ERRORS = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_UNPROCESSED_REQUEST_CODES = ("overloaded", "rate_limited")
_TRANSIENT_STATUSES = (408, 502, 503, 504)
_MAX_RETRY_DELAY_SECONDS = 5
_MAX_CONNECT_SECONDS = 5


class _Method[**Arguments, Result]:
    """Exposes an operation as a typed method: blocking on `Client`, a coroutine on `AsyncClient`."""

    def __init__(self, operation: Callable[Arguments, Call[Result] | Flow[Result]]) -> None:
        self._operation = operation

    @overload
    def __get__(self, client: Client, owner: type) -> Callable[Arguments, Result]: ...
    @overload
    def __get__(self, client: AsyncClient, owner: type) -> Callable[Arguments, Coroutine[Any, Any, Result]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        return wraps(self._operation)(lambda *args, **kwargs: client._execute(self._operation(*args, **kwargs)))


class _StrictCoroutine[Result](Coroutine[Any, Any, Result]):
    """A coroutine without a truth value. A native one is true, so `if client.verify(...)` would accept anyone."""

    def __init__(self, coroutine: Coroutine[Any, Any, Result]) -> None:
        self._coroutine = coroutine

    def __bool__(self) -> NoReturn:
        self.close()
        raise TypeError("An AsyncClient call has no truth value. Add `await`.")

    def __await__(self) -> Generator[Any, None, Result]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *exception: Any) -> Any:
        return self._coroutine.throw(*exception)

    def close(self) -> None:
        self._coroutine.close()


class _BaseClient[Http: (httpx.Client, httpx.AsyncClient)]:
    _http_type: ClassVar[Any]

    def __init__(
        self, url: str, credential: str, *, timeout: float = 60, retries: int = 2, **httpx_options: Any
    ) -> None:
        """`credential` is an API key or a challenge token. `httpx_options`, such as `verify`, are passed to httpx."""
        credential = credential.strip()
        if not credential or not credential.isascii() or not credential.isprintable():
            raise EarkeyError("`credential` must be an API key or a challenge token: non-empty, printable ASCII.")
        if str(url).startswith("http://") and not httpx_options.get("follow_redirects"):
            # Plain HTTP needs no CA bundle, and loading one takes longer than a verification.
            httpx_options.setdefault("verify", ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        self._retries = retries
        self._timeout = timeout
        try:
            self._http: Http = self._http_type(
                base_url=url, headers={"Authorization": f"Bearer {credential}"}, **httpx_options
            )
        except httpx.InvalidURL as error:
            raise EarkeyError(f"`url` is invalid: {error}") from None

    enroll = _Method(_calls.enroll)
    verify = _Method(_calls.verify)
    check_samples = _Method(_calls.check_samples)
    create_challenge = _Method(_calls.create_challenge)
    get_challenge = _Method(_calls.get_challenge)
    wait_for_challenge = _Method(_calls.wait_for_challenge)
    cancel_challenge = _Method(_calls.cancel_challenge)
    get_current_challenge = _Method(_calls.get_current_challenge)
    get_policy = _Method(_calls.get_policy)
    update_policy = _Method(_calls.update_policy)
    preview_policy = _Method(_calls.preview_policy)
    policy_history = _Method(_calls.policy_history)
    restore_policy = _Method(_calls.restore_policy)
    get_calibration = _Method(_calls.get_calibration)
    recalibrate = _Method(_calls.recalibrate)
    list_users = _Method(_calls.list_users)
    get_user = _Method(_calls.get_user)
    delete_user = _Method(_calls.delete_user)
    delete_sample = _Method(_calls.delete_sample)
    list_refusals = _Method(_calls.list_refusals)
    unlock_user = _Method(_calls.unlock_user)
    export_user = _Method(_calls.export_user)
    drop_adapted = _Method(_calls.drop_adapted)
    list_verifications = _Method(_calls.list_verifications)
    get_verification = _Method(_calls.get_verification)
    get_overview = _Method(_calls.get_overview)
    read_audit = _Method(_calls.read_audit)
    list_keys = _Method(_calls.list_keys)
    create_key = _Method(_calls.create_key)
    rotate_key = _Method(_calls.rotate_key)
    revoke_key = _Method(_calls.revoke_key)

    def _build_request(self, call: Call[Any]) -> httpx.Request:
        timeout = httpx.Timeout(
            self._timeout, connect=min(self._timeout, _MAX_CONNECT_SECONDS), read=self._timeout + call.long_poll_seconds
        )
        return self._http.build_request(
            call.method,
            call.path,
            params=serialize_options(call.query),
            json=call.json,
            files=call.parts,
            headers=serialize_options({"Idempotency-Key": call.idempotency_key}),
            timeout=timeout,
        )

    def _get_retry_delay(self, call: Call[Any], outcome: _Outcome, attempt: int) -> float | None:
        """Return the seconds until the next attempt, or None if `outcome` is final."""
        if isinstance(outcome, httpx.HTTPError):
            retry_after, is_safe = 0, isinstance(outcome, _UNSENT_REQUEST_ERRORS) or call.retryable
        elif outcome.is_success:
            return None
        else:
            error = parse_error(outcome)
            retry_after = error.retry_after or 0
            is_safe = error.code in _UNPROCESSED_REQUEST_CODES or (
                call.retryable and error.status in _TRANSIENT_STATUSES
            )
        if not is_safe or attempt >= self._retries or retry_after > _MAX_RETRY_DELAY_SECONDS:
            return None
        return retry_after + random.uniform(0.5, 1) * min(0.25 * 2**attempt, _MAX_RETRY_DELAY_SECONDS)

    def _parse_response[Result](self, call: Call[Result], outcome: _Outcome) -> Result:
        url = self._http.base_url
        if isinstance(outcome, httpx.HTTPError):
            raise TransportError(f"No response from {url}: {str(outcome) or type(outcome).__name__}") from outcome
        if not outcome.is_success:
            raise parse_error(outcome)
        try:
            return deserialize(call.result_type, None if outcome.status_code == 204 else outcome.json())
        except (ValueError, TypeError, KeyError) as error:
            raise TransportError(f"The response from {url} is not an Earkey response. Check the URL.") from error


class Client(_BaseClient[httpx.Client]):
    """Thread-safe."""

    _http_type = httpx.Client

    def _execute[Result](self, operation: Call[Result] | Flow[Result]) -> Result:
        if isinstance(operation, Call):
            return self._send(operation)
        result = None
        while True:
            try:
                call = operation.send(result)
            except StopIteration as stop:
                return stop.value
            result = self._send(call)

    def _send[Result](self, call: Call[Result]) -> Result:
        outcome: _Outcome
        delay: float | None = call.delay_seconds
        attempt = 0
        while delay is not None:
            if delay:
                time.sleep(delay)
            try:
                outcome = self._http.send(self._build_request(call))
            except httpx.HTTPError as error:
                outcome = error
            delay, attempt = self._get_retry_delay(call, outcome, attempt), attempt + 1
        return self._parse_response(call, outcome)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_BaseClient[httpx.AsyncClient]):
    """The methods of `Client`, as coroutines."""

    _http_type = httpx.AsyncClient

    def _execute[Result](self, operation: Call[Result] | Flow[Result]) -> Coroutine[Any, Any, Result]:
        return _StrictCoroutine(self._send(operation) if isinstance(operation, Call) else self._run_flow(operation))

    async def _run_flow[Result](self, flow: Flow[Result]) -> Result:
        result = None
        while True:
            try:
                call = flow.send(result)
            except StopIteration as stop:
                return stop.value
            result = await self._send(call)

    async def _send[Result](self, call: Call[Result]) -> Result:
        import asyncio  # Deferred: programs that use only `Client` start faster without it.

        outcome: _Outcome
        delay: float | None = call.delay_seconds
        attempt = 0
        while delay is not None:
            if delay:
                await asyncio.sleep(delay)
            try:
                outcome = await self._http.send(self._build_request(call))
            except httpx.HTTPError as error:
                outcome = error
            delay, attempt = self._get_retry_delay(call, outcome, attempt), attempt + 1
        return self._parse_response(call, outcome)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
