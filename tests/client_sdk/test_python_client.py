"""The Python SDK against a running server. Its unit tests are in python/."""

import asyncio
import dataclasses
import json

import httpx
import numpy as np
import pytest
from PIL import Image

import earkey_client as sdk
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, make_gesture, make_photo


@pytest.fixture(scope="module")
def schemas(sqlite_server):
    return httpx.get(f"{sqlite_server.url}/openapi.json", trust_env=False).json()["components"]["schemas"]


def test_paths_bytes_and_arrays_give_same_scores(sqlite_tenant, tmp_path):
    sqlite_tenant.enroll()
    sqlite_tenant.disable_stateful_checks()
    (ear_path := tmp_path / "ear.jpg").write_bytes(make_photo(GENUINE_SEED, 9))
    (gesture_path := tmp_path / "gesture.json").write_bytes(make_gesture(GENUINE_SEED, 9))
    streams = json.loads(gesture_path.read_bytes())
    gesture_arrays = sdk.gesture_from_arrays(
        np.array(streams["accelerometer"]), np.array(streams["gyroscope"]), source="si"
    )
    from_paths, from_bytes, from_arrays = (
        sqlite_tenant.client.verify("u1", ear=ear, gesture=gesture).scores
        for ear, gesture in [
            (ear_path, str(gesture_path)),
            (ear_path.read_bytes(), streams),
            (np.array(Image.open(ear_path)), gesture_arrays),
        ]
    )
    assert from_bytes == from_paths
    assert (from_arrays.gesture, from_arrays.ear) == (from_paths.gesture, pytest.approx(from_paths.ear, abs=0.3))


def test_async_client_enrolls_and_verifies_with_token(sqlite_tenant):
    async def run():
        async with sdk.AsyncClient(sqlite_tenant.server.url, sqlite_tenant.key, trust_env=False) as backend:
            ears, gestures = ([make(GENUINE_SEED, index) for index in range(5)] for make in (make_photo, make_gesture))
            await backend.enroll("u1", ears=ears, gestures=gestures, consent="c")
            issued = await backend.create_challenge("u1", "verify")
            long_poll = asyncio.create_task(backend.wait_for_challenge(issued.id, timeout=60))
            async with sdk.AsyncClient(sqlite_tenant.server.url, issued.token, trust_env=False) as phone:
                result = await phone.verify(ear=make_photo(IMPOSTOR_SEED, 0), gesture=make_gesture(IMPOSTOR_SEED, 0))
            with pytest.raises(sdk.NotFound) as raised:
                await backend.get_user("nobody")
            return result, await long_poll, raised.value

    result, challenge, error = asyncio.run(run())
    assert not result and result.scores is None
    assert not challenge and "below_threshold" in challenge.verification.reasons
    assert (error.code, error.part) == ("unknown_user", "user_id") and error.request_id


@pytest.mark.parametrize(
    ("result_type", "schema_name"),
    [
        (sdk.ApiKey, "IssuedKey"),
        (sdk.Challenge, "Challenge"),
        (sdk.CurrentChallenge, "OwnChallengeStatus"),
        (sdk.Enrolment, "Enrolled"),
        (sdk.Forecast, "Forecast"),
        (sdk.Overview, "Overview"),
        (sdk.Policy, "PolicyInForce"),
        (sdk.Profile, "Profile"),
        (sdk.Refusal, "RefusedAttempt"),
        (sdk.SampleReport, "SampleReport"),
        (sdk.User, "User"),
        (sdk.Verification, "PastVerification"),
    ],
)
def test_result_type_has_fields_of_openapi_schema(schemas, result_type, schema_name):
    assert {field.name for field in dataclasses.fields(result_type)} == schemas[schema_name]["properties"].keys()
