"""A simulated phone that a synthetic subject lifts. phone.js is the in-page half."""

import base64
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from earkey.tools.synthetic import SyntheticSubject
from tests.tenant import make_photo

IPHONE_USER_AGENT = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Safari/604.1"
FACE_UP = [0, 0, 9.81, 0, 0, 0]
READING_INTERVAL_MS = 20
STILL_FRAME_INTERVAL_MS = 400
TRAILING_REST_MS = 300  # At the end of a synthetic gesture, where the camera shows the photo.
# Safari grants motion only while it handles a tap, and has no vibration API.
SAFARI_SCRIPT = """
    if (isSecureContext) DeviceMotionEvent.requestPermission = async () => {
      if (window.event?.type !== "click") throw new DOMException("Requires a tap", "NotAllowedError");
      return window.motionPermission ?? "granted";
    };
    delete Navigator.prototype.vibrate;
"""


@cache
def make_capture(seed, sample_index, source):
    return SyntheticSubject(seed).make_capture(sample_index, source=source, frame_rate_hz=15)


def encode_base64(data):
    return base64.b64encode(data).decode()


def scale_brightness(jpeg, factor):
    pixels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    return cv2.imencode(".jpg", cv2.convertScaleAbs(pixels, alpha=factor))[1].tobytes()


def get_sensor_values(gesture):
    """Return one [ax, ay, az, gx, gy, gz] for each reading."""
    return [a[1:] + g[1:] for a, g in zip(gesture["accelerometer"], gesture["gyroscope"], strict=True)]


class VirtualSensors:
    """Chromium's virtual sensors. Their values pass through its real pipeline, which rounds them."""

    def __init__(self, page):
        self._devtools = page.context.new_cdp_session(page)
        for sensor in ("linear-acceleration", "accelerometer", "gyroscope"):
            self._devtools.send("Emulation.setSensorOverrideEnabled", {"enabled": True, "type": sensor})
        self._set_reading("linear-acceleration", [0, 0, 0])
        self.set_values(FACE_UP)

    def set_values(self, values):
        """`values` is acceleration in m/s², then rotation in deg/s."""
        self._set_reading("accelerometer", values[:3])
        self._set_reading("gyroscope", np.radians(values[3:]).tolist())

    def get_sampling_rate(self):
        """Return the rate in Hz at which the page reads the gyroscope, or 0 if the sensor is stopped."""
        information = self._devtools.send("Emulation.getOverriddenSensorInformation", {"type": "gyroscope"})
        return information["requestedSamplingFrequency"]

    def _set_reading(self, sensor, vector):
        reading = {"xyz": dict(zip("xyz", vector, strict=True))}
        self._devtools.send("Emulation.setSensorOverrideReadings", {"type": sensor, "reading": reading})


class Phone:
    """Dispatches motion events, or with `virtual_sensors` uses Chromium's own, which takes a few seconds a lift."""

    def __init__(self, new_page, *, ios=False, camera_allowed=True, virtual_sensors=False, **context_options):
        defaults = {
            "viewport": {"width": 390, "height": 720},
            "permissions": ["accelerometer", "gyroscope", *(["camera"] if camera_allowed else [])],
            **({"user_agent": IPHONE_USER_AGENT} if ios else {}),
        }
        self.page = new_page(**defaults | context_options)
        script = Path(__file__).with_suffix(".js").read_text()
        script += "if (window.phone) phone.usesVirtualSensors = true;" if virtual_sensors else ""
        self.page.add_init_script(script + (SAFARI_SCRIPT if ios else ""))
        self._sensors = VirtualSensors(self.page) if virtual_sensors else None
        self._source = "web-ios" if ios else "web"
        self.heading = self.page.get_by_role("heading")
        self.notice = self.page.get_by_role("alert")
        self.content = self.page.get_by_role("main")
        self.start_button = self.page.locator("[data-step=ready] button.primary")

    def open_link(self, url):
        self.page.goto("about:blank")
        self.page.goto(url)

    def give_consent(self):
        self.page.get_by_role("checkbox").check()
        self.page.locator("button.primary").click()

    def perform_lift(self, seed, sample_index, *, brightness=1.0):
        """Lift while the camera shows only the ear photo, at a low frame rate that yields no clip."""
        gesture = SyntheticSubject(seed).make_gesture(sample_index, source=self._source)
        self.perform_movement(get_sensor_values(gesture), scale_brightness(make_photo(seed, sample_index), brightness))

    def perform_filmed_lift(self, seed, sample_index, *, frozen=False):
        """Lift while the camera shows the rendered movement, or with `frozen` the ear photo throughout."""
        capture = make_capture(seed, sample_index, self._source)
        moving_frame_count = sum(time < capture.clip_times[-1] - TRAILING_REST_MS for time in capture.clip_times)
        camera = {
            "photo": encode_base64(capture.photo),
            "clip": encode_base64(capture.clip),
            "frameTimes": capture.clip_times,
            "clipFrameCount": 0 if frozen else moving_frame_count,
        }
        self._play_lift(get_sensor_values(capture.gesture), camera)

    def perform_movement(self, sensor_values, photo):
        frame_times = list(range(0, len(sensor_values) * READING_INTERVAL_MS, STILL_FRAME_INTERVAL_MS))
        self._play_lift(sensor_values, {"photo": encode_base64(photo), "frameTimes": frame_times, "clipFrameCount": 0})

    def _play_lift(self, sensor_values, camera):
        """Tap Start, move, and hold the last pose until the page stops recording."""
        held_values = [*sensor_values, *[sensor_values[-1]] * (1000 // READING_INTERVAL_MS)]
        rows = [[index * READING_INTERVAL_MS, *values] for index, values in enumerate(held_values)]
        self.start_button.click()
        self.page.evaluate("camera => phone.beginLift(camera)", camera)
        if self._sensors:
            is_recording = all(self._play_virtual_row(row) for row in rows)
        else:
            is_recording = self.page.evaluate("rows => phone.playRows(rows)", rows)
        assert not is_recording, "The page was still recording 1 s after the movement ended."

    def _play_virtual_row(self, row):
        self._sensors.set_values(row[1:])
        return self.page.evaluate("row => phone.playRow(row)", row)
