"""A tenant on a running server, with synthetic subjects and access to its database."""

import itertools
import json
import time
from functools import cache

import httpx
import sqlalchemy as sa

from earkey.features.tenants.service import create_tenant
from earkey.storage.database import Database
from earkey.tools.synthetic import SyntheticSubject
from earkey_client import Client

GENUINE_SEED, IMPOSTOR_SEED = 1, 99
ENROLLED_INDICES = range(5)


@cache
def make_photo(seed, index):
    return SyntheticSubject(seed).make_photo(index)


@cache
def make_gesture(seed, index, **options):
    return json.dumps(SyntheticSubject(seed).make_gesture(index, **options)).encode()


def make_parts(ears=(), gestures=(), **fields):
    """A multipart body for httpx's `files`."""
    texts = [(name, (None, value)) for name, value in fields.items()]
    return texts + [("ear", ("e.jpg", ear)) for ear in ears] + [("gesture", ("g.json", one)) for one in gestures]


def make_enrollment_parts(seed=GENUINE_SEED, indices=ENROLLED_INDICES, **fields):
    return make_parts(
        [make_photo(seed, index) for index in indices], [make_gesture(seed, index) for index in indices], **fields
    )


def make_headers(secret, **headers):
    return {"Authorization": f"Bearer {secret}"} | {name.replace("_", "-"): value for name, value in headers.items()}


def get_problem(response):
    assert response.headers["content-type"] == "application/problem+json", response.text
    return response.status_code, response.json()["code"]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Timed out waiting for the condition."
        time.sleep(0.1)
    return result


class Tenant:
    def __init__(self, server, name):
        self.server = server
        self.database = Database(server.settings)
        self.id, self.key = create_tenant(self.database, name)
        self.client = Client(server.url, self.key, retries=0, trust_env=False)
        self.http = httpx.Client(base_url=server.url, headers=make_headers(self.key), timeout=120, trust_env=False)
        self._probe_indices = itertools.count(len(ENROLLED_INDICES))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        self.http.close()
        self.database.engine.dispose()

    def enroll(self, user_id="u1", seed=GENUINE_SEED, indices=ENROLLED_INDICES, **fields):
        response = self.http.post(
            "/enroll", files=make_enrollment_parts(seed, indices, user_id=user_id, consent="form-1", **fields)
        )
        assert response.status_code == 201, response.text
        return response.json()

    def make_probe(self, seed=GENUINE_SEED, **fields):
        """A fresh ear and gesture of this subject."""
        index = next(self._probe_indices)
        return make_parts([make_photo(seed, index)], [make_gesture(seed, index)], **fields)

    def post_verify(self, seed=GENUINE_SEED, user_id="u1", **fields):
        return self.http.post("/verify", files=self.make_probe(seed, user_id=user_id, **fields))

    def get_decision(self, seed=GENUINE_SEED, user_id="u1", **fields):
        response = self.post_verify(seed, user_id, **fields)
        assert response.status_code == 200, response.text
        return response.json()["decision"]

    def disable_stateful_checks(self):
        """Make scores repeatable: a current calibration, and no state that an attempt changes."""
        self.client.update_policy(
            delay_after=None, lock_after=None, daily_failures=None, reject_replays=False, adapt=False
        )
        self.client.recalibrate()

    def select_rows(self, table):
        with self.database.engine.connect() as connection:
            return connection.execute(sa.select(table).where(table.c.tenant_id == self.id)).all()

    def update_rows(self, table, **values):
        """For example, to simulate elapsed time."""
        with self.database.backend.begin() as connection:
            connection.execute(table.update().where(table.c.tenant_id == self.id).values(values))
