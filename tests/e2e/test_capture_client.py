"""The JavaScript client on another origin's page, with Chromium's own clocks, camera and virtual sensors."""

import http.server
import threading

import cv2
import numpy as np
import pytest

from tests.e2e.phone import VirtualSensors
from tests.tenant import wait_until

RECORD_SCRIPT = """async (serviceUrl) => {
    const { openRecorder } = await import(`${serviceUrl}/static/client/index.js`);
    const video = document.querySelector("video");
    window.recorder = await openRecorder(video);
    const waitForFrame = () => new Promise((resolve) => video.requestVideoFrameCallback(resolve));
    const waitForReading = () => new Promise((resolve) => addEventListener("devicemotion", resolve, { once: true }));
    await new Promise((onStart) => (window.recording = recorder.record({ onStart })));
    for (let count = 0; count < 30; count++) await waitForFrame().then(waitForReading);
}"""
SUMMARIZE_SCRIPT = """async ([url, token]) => {
    const lift = await recording;
    const { Challenge } = await import(`${url}/static/client/index.js`);
    const { width, height } = await createImageBitmap(lift.clip.image);
    const errorCode = await new Challenge(token, { url }).verify(lift).catch((error) => error.code);
    return { ...lift, clip: { width, height, size: lift.clip.image.size, times: lift.clip.times }, errorCode };
}"""
# The top left quarter of the portrait frame is white. The browser turns it clockwise when the screen's angle is 90.
ROTATE_SCRIPT = """async () => {
    const { FrameBuffer } = await import("./static/client/browser/frame-buffer.js");
    function makeFrame(width, height, left) {
      const context = new OffscreenCanvas(width, height).getContext("2d", { alpha: false });
      context.fillStyle = "white";
      context.fillRect(left, 0, width / 2, height / 2);
      return context.canvas.transferToImageBitmap();
    }
    const buffer = new FrameBuffer();
    buffer.addFrame(makeFrame(480, 640, 0), 0, 0);
    buffer.addFrame(makeFrame(640, 480, 320), 100, 270);
    return [...(await (await buffer.encodeClip([0, 100], 0.9)).bytes())];
}"""
# Stretches the client's timeouts of 3 s or more, so that they do not fire on a loaded machine.
TIMEOUT_SCRIPT = """
    const setRealTimeout = setTimeout;
    window.setTimeout = (callback, delayMs, ...args) =>
      setRealTimeout(callback, delayMs < 3000 ? delayMs : 20 * delayMs, ...args);
"""


class IntegratorPage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b'<!doctype html><link rel="icon" href="data:,"><video></video>')

    def log_message(self, *_):
        pass


@pytest.fixture
def integrator_origin():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), IntegratorPage) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("has_worker", [True, False])
def test_cross_origin_recording_has_web_units_and_one_clock(
    new_page, sqlite_tenant, verify_challenge, integrator_origin, has_worker
):
    sqlite_tenant.client.update_policy(allowed_origins=[integrator_origin])
    page = new_page(base_url=integrator_origin, permissions=["accelerometer", "gyroscope", "camera"])
    page.add_init_script(TIMEOUT_SCRIPT + ("" if has_worker else "delete window.Worker;"))
    page.goto("/")
    sensors = VirtualSensors(page)
    sensors.set_values([1.03, 2, 9.5, 20, 40, 60])
    page.evaluate(RECORD_SCRIPT, sqlite_tenant.server.url)
    sensors.set_values([1.03, 2, 9.5, 0, 0, 0])
    lift = page.evaluate(SUMMARIZE_SCRIPT, [sqlite_tenant.server.url, verify_challenge.token])

    gesture, clip = lift["gesture"], lift["clip"]
    assert len(page.workers) == has_worker
    assert gesture["source"] == "web"
    assert gesture["accelerometer"][0][1:] == pytest.approx([1, 2, 9.5])
    assert gesture["gyroscope"][0][1:] == pytest.approx([20, 40, 60], abs=0.1)
    assert gesture["gyroscope"][0][0] - 1000 < clip["times"][0] < clip["times"][-1] < gesture["gyroscope"][-1][0] + 1000
    assert (clip["width"], clip["height"]) == (107, 80 * len(clip["times"]))
    assert clip["size"] < 40_000
    assert sqlite_tenant.client.get_challenge(verify_challenge.id).refusals == 1, lift["errorCode"]

    assert sensors.get_sampling_rate() >= 50  # Still running, for the next lift.
    page.evaluate("recorder.close()")
    wait_until(lambda: sensors.get_sampling_rate() == 0)


def test_frame_after_a_screen_rotation_is_rotated_back(new_page):
    page = new_page()
    page.goto("/capture")
    jpeg = page.evaluate(ROTATE_SCRIPT)
    clip = cv2.imdecode(np.array(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert clip.shape == (2 * 107, 80)
    for frame in np.split(clip, 2):
        assert frame[:45, :35].min() > 200
        assert max(frame[60:].max(), frame[:, 45:].max()) < 50
