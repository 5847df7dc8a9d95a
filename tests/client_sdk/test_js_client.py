"""client_sdk/js under Node.js. tests/e2e covers the browser adapters."""

import json

import pytest

from earkey.tools.synthetic import SyntheticSubject
from tests.client_sdk.programs import SDK_DIRECTORY, install_locked_dependencies, install_packed, run_program

PACKAGE_DIRECTORY = SDK_DIRECTORY / "js"
TRAILING_REST_MS = 300  # At the end of a synthetic gesture.

DETECT_ENDS_SCRIPT = """
    import { readFileSync } from "node:fs";
    import { GestureDetector } from "./src/core/index.js";

    function detectEnd({ accelerometer, gyroscope }) {
      const detector = new GestureDetector("web");
      for (let index = 0; ; index++) {
        const extraCount = Math.max(0, index - accelerometer.length + 1); // The last reading is held.
        const time = accelerometer[index - extraCount][0] + 17 * extraCount;
        if (gyroscope) detector.addReading("gyroscope", gyroscope[index - extraCount].with(0, time));
        const state = detector.addReading("accelerometer", accelerometer[index - extraCount].with(0, time));
        if (state !== "recording") return [state, time];
      }
    }
    console.log(JSON.stringify(JSON.parse(readFileSync(process.argv[1])).map(detectEnd)));
"""


def run_script(directory, script, *arguments):
    return json.loads(run_program(directory, "node", "--input-type=module", "-e", script, *arguments))


def test_unit_tests_pass():
    run_program(PACKAGE_DIRECTORY, "npm", "test")


def test_source_matches_declarations_and_core_needs_no_dom():
    install_locked_dependencies(PACKAGE_DIRECTORY)
    run_program(PACKAGE_DIRECTORY, "npm", "run", "check")


def test_packed_package_exports_both_entry_points(tmp_path):
    install_packed(PACKAGE_DIRECTORY, tmp_path, "--offline")
    script = """
        const modules = await Promise.all([import("earkey-client"), import("earkey-client/core")]);
        console.log(JSON.stringify(modules.map(Object.keys)));
    """
    browser_names, core_names = run_script(tmp_path, script)
    assert {"Challenge", "EarkeyError", "openRecorder"} <= set(browser_names)
    assert {"CaptureFlow", "ChallengeClient", "Transport"} <= set(core_names)
    assert {path.name for path in tmp_path.glob("node_modules/earkey-client/*.d.ts")} == {"index.d.ts", "core.d.ts"}


@pytest.mark.parametrize("gyroscope", [True, False])
def test_detector_stops_within_one_second_after_a_synthetic_lift(gyroscope, tmp_path):
    gestures = [
        SyntheticSubject(seed).make_gesture(0, source="web", rate_hz=60, gyroscope=gyroscope) for seed in range(40)
    ]
    gesture_file = tmp_path / "gestures.json"
    gesture_file.write_text(json.dumps(gestures))
    ends = run_script(PACKAGE_DIRECTORY, DETECT_ENDS_SCRIPT, gesture_file)
    for (state, stop_time), gesture in zip(ends, gestures, strict=True):
        assert state == "done"
        assert 0 < stop_time - (gesture["accelerometer"][-1][0] - TRAILING_REST_MS) < 1000
