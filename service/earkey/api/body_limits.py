"""Size and time limits on a request body. They apply only when a route reads it."""

import asyncio
import time

from starlette.datastructures import Headers
from starlette.types import Message, Receive

from earkey.api.load_shedding import MAX_UPLOAD_BYTES, Reservation
from earkey.errors import EarkeyError

MAX_JSON_BYTES = 64 << 10
_TOTAL_TIMEOUT_FACTOR = 15


class BodyReader:
    """Wraps ASGI's `receive`. An upload route sets `reservation` after authentication, which raises the size limit."""

    def __init__(self, receive: Receive, headers: Headers, idle_timeout: float) -> None:
        self.reservation: Reservation | None = None
        self._receive = receive
        self._declared_bytes = int(headers.get("content-length", 0))
        self._received_bytes = 0
        self._is_complete = False
        self._idle_timeout = idle_timeout
        self._deadline = time.monotonic() + _TOTAL_TIMEOUT_FACTOR * idle_timeout

    async def receive(self) -> Message:
        if self._is_complete:
            return await self._receive()
        self._check_size(self._declared_bytes)
        if self.reservation and not self._received_bytes:
            self.reservation.budget.check_capacity(self.reservation, self._declared_bytes)
        try:
            async with asyncio.timeout(min(self._idle_timeout, self._deadline - time.monotonic())):
                message = await self._receive()
        except TimeoutError:
            raise EarkeyError(
                "body_timeout",
                f"No request body data received within EARKEY_BODY_TIMEOUT ({self._idle_timeout:g} s), or the whole "
                f"body took over {_TOTAL_TIMEOUT_FACTOR * self._idle_timeout:g} s. Retry the request.",
            ) from None
        byte_count = len(message.get("body", b""))
        self._received_bytes += byte_count
        self._check_size(self._received_bytes)
        if self.reservation:
            self.reservation.budget.extend_reservation(self.reservation, byte_count)
        self._is_complete = not message.get("more_body")
        return message

    def _check_size(self, byte_count: int) -> None:
        if self.reservation and byte_count > MAX_UPLOAD_BYTES:
            detail = f"The body exceeds {MAX_UPLOAD_BYTES:,} bytes. Downscale the photos; 640 pixels are enough."
            raise EarkeyError("body_too_large", detail)
        if not self.reservation and byte_count > MAX_JSON_BYTES:
            raise EarkeyError("body_too_large", f"This route takes a JSON body of at most {MAX_JSON_BYTES:,} bytes.")
