"""Gesture reading on real recordings: refusals, the handling of delivery faults, and time.

    python benchmarks/gesture_samples.py GESTURE_DIRECTORY

GESTURE_DIRECTORY has a directory for each data set, with JSON recordings in `si` or `ios` units at any depth.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
import orjson

from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.gesture.parser import parse_recording
from earkey.errors import UnusableSample
from earkey.tools.synthetic import SyntheticSubject

# A read gesture is faithful if its acceleration differs from the clean one by less than this share of its deviation.
MAX_RELATIVE_ERROR = 0.25


def batch_readings(rows, size, rng=None):
    """Stamp each reading with the arrival of its batch, which `rng` delays by up to 30 ms."""
    indices = np.arange(len(rows))
    delays = np.zeros(len(rows)) if rng is None else rng.uniform(0, 0.03, len(rows))
    arrivals = rows[np.minimum(indices // size * size + size - 1, len(rows) - 1), 0] + delays[indices // size]
    return np.column_stack([np.maximum.accumulate(arrivals + indices % size * 0.0005), rows[:, 1:]])


def stall_delivery(rows, count):
    """Deliver `count` readings in the middle late and together, as a busy main thread does."""
    rows, start = rows.copy(), (len(rows) - count) // 2
    rows[start : start + count, 0] = rows[start + count - 1, 0] + np.arange(count) * 0.0002
    return rows


def hold_readings(rows, indices):
    return np.column_stack([rows[:, 0], rows[indices, 1:]])


def freeze_readings(rows, count):
    indices, start = np.arange(len(rows)), (len(rows) - count) // 2
    return hold_readings(rows, np.where((indices > start) & (indices < start + count), start, indices))


def round_like_chrome(rows, sensor):
    step = 0.1 if sensor == "accelerometer" else np.radians(0.1)
    return np.column_stack([rows[:, 0], np.round(rows[:, 1:] / step) * step])


FAULTS = {
    "none": lambda rows, _: rows,
    "rounded as by Chrome": round_like_chrome,
    "batches of 3": lambda rows, _: batch_readings(rows, 3),
    "batches of 10": lambda rows, _: batch_readings(rows, 10),
    "batches of 10, late by up to 30 ms": lambda rows, _: batch_readings(rows, 10, np.random.default_rng(0)),
    "one stall of 15 readings": lambda rows, _: stall_delivery(rows, 15),
    "each value held for 2 readings": lambda rows, _: hold_readings(rows, np.arange(len(rows)) // 2 * 2),
    "each value held for 5 readings": lambda rows, _: hold_readings(rows, np.arange(len(rows)) // 5 * 5),
    "each value held for 10 readings": lambda rows, _: hold_readings(rows, np.arange(len(rows)) // 10 * 10),
    "frozen for 30 readings": lambda rows, _: freeze_readings(rows, 30),
}


def load_streams(path):
    recording = parse_recording(path.read_bytes())
    streams = filter(None, (recording.accelerometer, recording.gyroscope))
    return {stream.sensor: np.vstack([stream.times, stream.values]).T for stream in streams}


def read_with_fault(streams, apply_fault):
    """Return the gesture, or the error code."""
    fields = {sensor: apply_fault(rows, sensor).tolist() for sensor, rows in streams.items()}
    try:
        return read_gesture(orjson.dumps({"source": "si", **fields}))
    except UnusableSample as error:
        return error.code


def is_faithful(gesture, clean):
    """Compare at the best alignment, since the segmentation may differ by a few samples."""
    shorter, longer = sorted((gesture.accelerometer, clean.accelerometer), key=len)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(longer, ((5, 5), (0, 0)), "edge"), shorter.shape)
    return ((windows - shorter) ** 2).mean(axis=(1, 2, 3)).min() < MAX_RELATIVE_ERROR**2 * longer.var(axis=0).mean()


def report_faults(directory, every):
    recordings = [load_streams(path) for path in sorted(directory.rglob("*.json"))[::every]]
    clean_gestures = [read_with_fault(streams, FAULTS["none"]) for streams in recordings]
    print(f"\n{directory.name}: {len(recordings)} recordings")
    for name, apply_fault in FAULTS.items():
        outcomes = Counter()
        for streams, clean in zip(recordings, clean_gestures, strict=True):
            result = read_with_fault(streams, apply_fault)
            if not isinstance(result, str):
                result = "faithful" if not isinstance(clean, str) and is_faithful(result, clean) else "distorted"
            outcomes[result] += 1
        print(f"  {name:36}" + ", ".join(f"{outcome} {count}" for outcome, count in outcomes.most_common()))


def report_time(name, gesture, repeat_count):
    document = orjson.dumps(gesture)
    start = time.process_time()
    for _ in range(repeat_count):
        read_gesture(document)
    print(f"read {name} ({len(document) / 1000:.0f} kB): {(time.process_time() - start) / repeat_count * 1000:.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gesture_directory", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use only every Nth recording")
    options = parser.parse_args()
    for directory in sorted(filter(Path.is_dir, options.gesture_directory.iterdir())):
        report_faults(directory, options.every)
    print()
    report_time("2 s at 50 Hz", SyntheticSubject(0).make_gesture(0), 2000)
    longest = SyntheticSubject(0).make_gesture(0, rate_hz=6500)
    for sensor in ("accelerometer", "gyroscope"):
        longest[sensor] = (np.array(longest[sensor]) * [13, 1, 1, 1]).tolist()
    report_time("28 s at 500 Hz", longest, 20)


if __name__ == "__main__":
    main()
