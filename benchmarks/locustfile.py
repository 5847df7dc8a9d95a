"""A load test for your own deployment.

    EARKEY_API_KEY=... locust -f benchmarks/locustfile.py --host URL --users 20 --run-time 2m --headless

The key needs the scopes `enroll`, `verify`, `read` and `users`. Its tenant must have no real users, since synthetic
subjects would join their cohort. Each simulated user enrolls, sends fresh samples, and is erased at the end. The run
fails if a request does, or if an error rate exceeds MAX_ERROR_RATES.
"""

import itertools
import os
import random
import uuid
from collections import Counter
from typing import Any

import gevent
import httpx
from device_key import DeviceKey
from locust import FastHttpUser, between, events, task
from locust.env import Environment
from locust.exception import StopUser
from workload import ENROLLED_GESTURE_COUNT, PreparedRequest, encode_json, make_synthetic_subject, prepare_upload

from earkey.tools.synthetic import SyntheticSubject

USER_ID_PREFIX = "load-"
REQUIRED_SCOPES = {"enroll", "verify", "read", "users"}
# These catch a broken deployment. Synthetic subjects say nothing about accuracy.
MAX_ERROR_RATES = {"genuine": 0.3, "impostor": 0.02, "upload": 0.1}

trial_counts: Counter[str] = Counter()
error_counts: Counter[str] = Counter()


@events.init.add_listener
def check_tenant(environment: Environment, **_: Any) -> None:
    """Before any load is sent."""
    if not environment.host or "EARKEY_API_KEY" not in os.environ:
        raise SystemExit("Give --host, and set EARKEY_API_KEY.")
    with httpx.Client(base_url=environment.host, headers={"Authorization": f"Bearer {get_api_key()}"}) as client:
        scopes = set(client.get("/keys/current").raise_for_status().json()["scopes"])
        if missing := REQUIRED_SCOPES - scopes - ({"read", "users"} if "admin" in scopes else set()):
            raise SystemExit(f"EARKEY_API_KEY lacks the scopes {', '.join(sorted(missing))}.")
        # Users are ordered by id: any other id is the first one, or follows all that have the prefix.
        for cursor in ("", USER_ID_PREFIX + "z"):
            users = client.get("/users", params={"cursor": cursor, "limit": 1}).raise_for_status().json()["items"]
            if users and not users[0]["user_id"].startswith(USER_ID_PREFIX):
                raise SystemExit(
                    "This tenant has real users. Create one for the load test with `earkey tenant create`."
                )


@events.quitting.add_listener
def check_error_rates(environment: Environment, **_: Any) -> None:
    for kind, trial_count in trial_counts.items():
        print(f"{kind}: {error_counts[kind]} errors in {trial_count}")
        if error_counts[kind] > 1 + MAX_ERROR_RATES[kind] * trial_count:
            environment.process_exit_code = 1


def get_api_key() -> str:
    return os.environ["EARKEY_API_KEY"]


def count_trial(kind: str, is_error: bool) -> None:
    trial_counts[kind] += 1
    error_counts[kind] += is_error


class Phone(FastHttpUser):
    """A user with an unbound `default` profile and a `bound` one."""

    wait_time = between(0.1, 0.5)

    def on_start(self) -> None:
        self.user_id, self.device_key = USER_ID_PREFIX + uuid.uuid4().hex, DeviceKey()
        self.seed, self.sample_indices = random.randrange(10**9), itertools.count(ENROLLED_GESTURE_COUNT)
        bound = {"profile": "bound", "device_key": self.device_key.public_key}
        for seed, fields in ((self.seed, {}), (self.seed + 1, bound)):
            if not self.post_upload("/enroll", make_synthetic_subject(seed).prepare_enrollment(self.user_id, **fields)):
                raise StopUser

    def on_stop(self) -> None:
        with self.client.delete(
            f"/users/{self.user_id}", name="/users/{}", headers=self.make_headers(), catch_response=True
        ) as response:
            if response.status_code == 404:  # The enrollment was refused.
                response.success()

    @task(8)
    def verify_genuine(self) -> None:
        self.count_decision("genuine", self.post_upload("/verify genuine", self.prepare_probe(self.seed)))

    @task(2)
    def verify_any_profile(self) -> None:
        request = self.prepare_probe(self.seed, any_profile="true")
        self.count_decision("genuine", self.post_upload("/verify any_profile", request))

    @task(2)
    def verify_impostor(self) -> None:
        self.count_decision(
            "impostor", self.post_upload("/verify impostor", self.prepare_probe(random.randrange(10**9)))
        )

    @task(6)
    def verify_bound_phone(self) -> None:
        capture = SyntheticSubject(self.seed + 1).make_capture(next(self.sample_indices))
        parts = [("ear", capture.photo), ("gesture", encode_json(capture.gesture))]
        parts += [("clip", capture.clip), ("clip_times", encode_json(capture.clip_times))]
        if challenge := self.create_challenge():
            signature = self.device_key.sign_parts(challenge["id"], parts)
            poll = gevent.spawn(self.call_api, "GET", "/challenges/{}?wait=5", challenge["id"])
            self.post_upload(
                "/verify signed", prepare_upload("/verify", parts, signature=signature), challenge["token"]
            )
            self.count_decision("genuine", poll.get().get("result"))

    @task(1)
    def cancel_challenge(self) -> None:
        if challenge := self.create_challenge():
            self.call_api("DELETE", "/challenges/{}", challenge["id"])

    @task(1)
    def read_console_page(self) -> None:
        self.call_api("GET", random.choice(["/users", "/verifications", "/overview", "/policy", "/calibration"]))

    def create_challenge(self) -> dict[str, Any]:
        return self.call_api(
            "POST", "/challenges", json={"user_id": self.user_id, "purpose": "verify", "profile": "bound"}
        )

    def prepare_probe(self, seed: int, **fields: str) -> PreparedRequest:
        subject, index = SyntheticSubject(seed), next(self.sample_indices)
        parts = [("ear", subject.make_photo(index)), ("gesture", encode_json(subject.make_gesture(index)))]
        return prepare_upload("/verify", parts, user_id=self.user_id, **fields)

    def count_decision(self, kind: str, result: dict[str, Any] | None) -> None:
        if result:
            count_trial(kind, (result["decision"] == "accept") != (kind == "genuine"))
            if result["decision"] == "reject":
                self.call_api("POST", "/users/{}/unlock", self.user_id)  # Otherwise the daily failure limit is reached.

    def make_headers(self, secret: str | None = None) -> dict[str, str]:
        return {"Authorization": f"Bearer {secret or get_api_key()}"}

    def post_upload(self, name: str, request: PreparedRequest, token: str | None = None) -> dict[str, Any]:
        headers = self.make_headers(token) | {"Content-Type": request.content_type}
        with self.client.post(
            request.path, name=name, data=request.body, headers=headers, catch_response=True
        ) as response:
            count_trial("upload", response.status_code == 422)
            if response.status_code == 422:  # An occasional synthetic sample is unusable.
                response.success()
            return parse_response(response)

    def call_api(self, method: str, route: str, *ids: str, **options: Any) -> dict[str, Any]:
        return parse_response(
            self.client.request(method, route.format(*ids), name=route, headers=self.make_headers(), **options)
        )


def parse_response(response: Any) -> dict[str, Any]:
    return response.json() if response.status_code in (200, 201) else {}
