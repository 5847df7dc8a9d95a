"""A synthetic capture as arrays, and its encoding as the arguments of `check_liveness`."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
import orjson

from earkey.biometrics.ear.decoding import decode_image
from earkey.biometrics.liveness.assessment import assess_liveness
from earkey.tools.synthetic import SyntheticSubject
from earkey.tools.synthetic.clips import encode_clip


@dataclass(frozen=True)
class Capture:
    frames: np.ndarray
    times: np.ndarray
    gyroscope: np.ndarray
    photo: np.ndarray

    def select_frames(self, indices):
        return replace(self, frames=self.frames[indices], times=self.times[indices])

    def assess(self, ear_frames=()):
        gesture = orjson.dumps({"source": "si", "gyroscope": self.gyroscope.tolist()})
        clip = encode_clip(np.ascontiguousarray(self.frames, np.uint8))
        return assess_liveness(clip, orjson.dumps(self.times.tolist()), gesture, ear_frames)


@cache
def load_capture(seed=0):
    capture = SyntheticSubject(seed).make_capture(0)
    strip = cv2.imdecode(np.frombuffer(capture.clip, np.uint8), cv2.IMREAD_GRAYSCALE)
    frames = strip.reshape(len(capture.clip_times), -1, strip.shape[1])
    gyroscope = np.array(capture.gesture["gyroscope"])
    return Capture(frames, np.array(capture.clip_times), gyroscope, decode_image(capture.photo))
