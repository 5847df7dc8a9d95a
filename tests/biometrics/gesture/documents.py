"""One simulated lift as arrays, and helpers that encode variants of it as gesture documents."""

from functools import cache

import numpy as np
import orjson

from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.tools.synthetic import SyntheticSubject


@cache
def _make_document(sample_index, rate_hz):
    return SyntheticSubject(3).make_gesture(sample_index, rate_hz=rate_hz)


def make_streams(sample_index=0, rate_hz=50):
    """Return new (N, 4) accelerometer and gyroscope rows in SI."""
    document = _make_document(sample_index, rate_hz)
    return np.array(document["accelerometer"]), np.array(document["gyroscope"])


def encode_document(accelerometer, gyroscope=None, source="si"):
    """NaN becomes null."""
    sensors = {"accelerometer": accelerometer, "gyroscope": gyroscope}
    return orjson.dumps({"source": source} | {k: np.asarray(v).tolist() for k, v in sensors.items() if v is not None})


def read_streams(accelerometer, gyroscope=None, source="si"):
    return read_gesture(encode_document(accelerometer, gyroscope, source))


def add_idle_time(accelerometer, gyroscope, before, after, noise=0.0):
    """Add seconds of rest to streams at 50 Hz."""
    widths = ((round(before * 50), round(after * 50)), (0, 0))
    rng = np.random.default_rng(0)
    padded = []
    for rows, mode, scale in ((accelerometer, "edge", noise), (gyroscope, "constant", noise / 5)):
        values = np.pad(rows[:, 1:], widths, mode=mode)
        values += rng.normal(0, scale, values.shape) * np.pad(np.zeros((len(rows), 1)), widths, constant_values=1)
        padded.append(np.column_stack([np.arange(len(values)) / 50, values]))
    return padded


def compute_rms_difference(one, other):
    """Compare two gestures over all axes, allowing their ends to differ by three rows."""
    a, b = (np.hstack([gesture.accelerometer, gesture.gyroscope]) for gesture in (one, other))
    assert abs(len(a) - len(b)) <= 4
    count = min(len(a), len(b)) - 3
    offsets = [(shift, 0) for shift in range(4)] + [(0, shift) for shift in range(4)]
    return min(np.sqrt(((a[i : i + count] - b[j : j + count]) ** 2).mean()) for i, j in offsets)
