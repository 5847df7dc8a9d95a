"""Measures the motion reading rate of the browser client during a lift, with Chromium's main thread slowed down.

    python -m benchmarks.capture_sensor_rate [--slowdown 6]

It compares frame processing in the worker with the main-thread fallback, using a fake camera and virtual sensors.
"""

import argparse
import shutil
import statistics
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from tests.e2e.phone import FACE_UP, VirtualSensors

CLIENT_DIRECTORY = Path(__file__).parents[1] / "client_sdk/js/src"
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-gpu", "--use-fake-device-for-media-stream=fps=30"]
LIFT_COUNT = 3
LIFT_DURATION_MS = 3000
OPEN_SCRIPT = """async () => {
    const video = document.body.appendChild(document.createElement("video"));
    video.width = 110;
    window.recorder = await (await import("./index.js")).openRecorder(video);
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def measure_lifts(browser: Browser, url: str, slowdown: float, *, use_worker: bool) -> tuple[float, float]:
    """Return the medians over the lifts of the reading rate in Hz, and of the longest gap in ms."""
    with browser.new_context(permissions=["accelerometer", "gyroscope", "camera"]) as context:
        page = context.new_page()
        page.add_init_script("" if use_worker else "delete window.Worker")
        page.goto(url)
        sensors = VirtualSensors(page)
        page.evaluate(OPEN_SCRIPT)
        context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
        intervals = []
        for _ in range(LIFT_COUNT):
            sensors.set_values([*FACE_UP[:3], 0, 0, 60])
            page.evaluate("new Promise((onStart) => (window.recording = recorder.record({ onStart })))")
            page.wait_for_timeout(LIFT_DURATION_MS)
            sensors.set_values(FACE_UP)
            intervals.append(np.diff(page.evaluate("recording.then((lift) => lift.gesture.gyroscope.map(([t]) => t))")))
    return statistics.median(1000 / row.mean() for row in intervals), statistics.median(row.max() for row in intervals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slowdown", type=float, default=6, help="CPU throttling factor of the main thread")
    parser.add_argument("--client", type=Path, default=CLIENT_DIRECTORY, help="directory of the client's index.js")
    arguments = parser.parse_args()
    handler = partial(QuietHandler, directory=arguments.client)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        url = f"http://127.0.0.1:{server.server_port}/"
        for name, use_worker in (("worker", True), ("main thread", False)):
            rate_hz, gap_ms = measure_lifts(browser, url, arguments.slowdown, use_worker=use_worker)
            print(f"{name:12} {rate_hz:5.1f} Hz, longest gap {gap_ms:4.0f} ms")
        server.shutdown()


if __name__ == "__main__":
    main()
