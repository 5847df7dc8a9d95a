"""client_sdk/react_native: type-checked against the real libraries, and run on synthetic streams against a server."""

import json

import cv2
import numpy as np
import pytest

from earkey.tools.synthetic import SyntheticSubject, clips, lifts
from tests.client_sdk.programs import SDK_DIRECTORY, install_locked_dependencies, install_packed, run_program
from tests.tenant import IMPOSTOR_SEED

PACKAGE = SDK_DIRECTORY / "react_native"
GENUINE_SEED = 8  # The detector is trained on real ears, and misses some synthetic ones when they lie sideways.
SENSOR_RATE_HZ, FRAME_RATE_HZ = 100, 30
HOLD_SECONDS = 0.6  # Added to the synthetic lift's final rest, so that the client detects its end.


@pytest.fixture(scope="module")
def package():
    install_locked_dependencies(PACKAGE)
    return PACKAGE


def write_stream(directory, seed, sample_index):
    """Write the sensor readings of one lift, and its frames in landscape, as a phone's camera delivers them."""
    subject, rng = SyntheticSubject(seed), np.random.default_rng([seed, sample_index])
    gesture = subject.make_gesture(sample_index, rate_hz=SENSOR_RATE_HZ)
    stream = {}
    for sensor in ("accelerometer", "gyroscope"):
        readings = np.array(gesture[sensor])[:, 1:]
        readings = np.vstack([readings, rng.choice(readings[-20:], int(HOLD_SECONDS * SENSOR_RATE_HZ))])
        stream[sensor] = np.c_[np.arange(len(readings)) / SENSOR_RATE_HZ, readings].tolist()
    times = np.arange(0, stream["gyroscope"][-1][0], 1 / FRAME_RATE_HZ)
    directory.mkdir()
    (directory / "stream.json").write_text(json.dumps(stream | {"frame_times": times.tolist()}))

    photo = subject.make_photo(sample_index)
    still = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_GRAYSCALE)
    lift, _ = lifts.simulate_lift(seed, sample_index)
    for index, (time, thumbnail) in enumerate(zip(times, clips.render_frames(lift, photo, times, rng), strict=True)):
        if time < lifts.IDLE_SECONDS + lift.seconds:
            frame = cv2.resize(thumbnail, still.shape[::-1])
        else:
            frame = cv2.add(still, rng.integers(0, 4, still.shape, np.uint8))
        cv2.imwrite(directory / f"{index}.jpg", cv2.rotate(frame, cv2.ROTATE_90_CLOCKWISE))


def test_package_and_example_type_check(package):
    assert run_program(package, "npm", "run", "--silent", "check") == ""


def test_jest_suite_passes_against_server(package, sqlite_tenant, tmp_path):
    for sample_index in range(7):
        write_stream(tmp_path / f"genuine-{sample_index}", GENUINE_SEED, sample_index)
    write_stream(tmp_path / "impostor-0", IMPOSTOR_SEED, 0)
    environment = {
        "EARKEY_URL": sqlite_tenant.server.url,
        "EARKEY_API_KEY": sqlite_tenant.key,
        "EARKEY_STREAMS": str(tmp_path),
    }
    output = run_program(package, "npx", "jest", "--runInBand", "--json", "--no-color", environment=environment)
    report = json.loads(output)
    assert report["numPassedTests"] == report["numTotalTests"] > 0


def test_packed_package_includes_the_core(package, tmp_path):
    install_packed(package, tmp_path, "--legacy-peer-deps", "--offline")
    script = "console.log(typeof (await import('earkey-client/core')).CaptureFlow)"
    installed = tmp_path / "node_modules/earkey-react-native"
    assert run_program(installed, "node", "--input-type=module", "--eval", script) == "function\n"
