"""The full path of a bound phone: a challenge, a burst of 5 with a clip and a signature, and a long poll."""

import time
from dataclasses import replace
from typing import Any

from device_key import DeviceKey
from harness import HttpClient, prepare_json
from workload import (
    ENROLLED_GESTURE_COUNT,
    Subject,
    encode_json,
    make_synthetic_gestures,
    prepare_upload,
    resize_photo,
)

from earkey.tools.synthetic import SyntheticSubject


class BoundPhone:
    """The ears are the subject's. The gesture and its clip are synthetic, since no data set has both."""

    def __init__(self, backend: HttpClient, user_id: str, subject: Subject, seed: int) -> None:
        self._backend, self._user_id, self._subject, self._seed = backend, user_id, subject, seed
        self._client = HttpClient(backend.url, "")
        self._key = DeviceKey()

    def enroll_user(self) -> bool:
        subject = replace(self._subject, enrolled_gestures=make_synthetic_gestures(self._seed, ENROLLED_GESTURE_COUNT))
        request = subject.prepare_enrollment(self._user_id, device_key=self._key.public_key)
        return "code" not in self._backend.time_request(request)[1]

    def time_verification(self, probe_index: int) -> tuple[float, Any]:
        """Returns the milliseconds spent waiting for the server, and the challenge's result."""
        capture = SyntheticSubject(self._seed).make_capture(ENROLLED_GESTURE_COUNT + probe_index)
        photo = self._subject.probes[probe_index][0]
        parts = [("ear", resize_photo(photo, quality=quality)) for quality in range(81, 86)]
        parts += [
            ("gesture", encode_json(capture.gesture)),
            ("clip", capture.clip),
            ("clip_times", encode_json(capture.clip_times)),
        ]
        self._client.call_api("GET", "/healthz")  # Opens the connection, as loading the capture page does.

        creation_ms, challenge = self._backend.time_request(
            prepare_json("/challenges", user_id=self._user_id, purpose="verify")
        )
        signature = self._key.sign_parts(challenge["id"], parts)
        request, self._client.secret = prepare_upload("/verify", parts, signature=signature), challenge["token"]

        started_at = time.perf_counter()
        self._backend.start_request(prepare_json(f"/challenges/{challenge['id']}?wait=1"), "GET")
        self._client.time_request(request)
        result = self._backend.read_response()["result"]
        return creation_ms + (time.perf_counter() - started_at) * 1e3, result or {}
