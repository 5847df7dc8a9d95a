from dataclasses import replace
from itertools import permutations

import cv2
import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from earkey.biometrics.ear.decoding import decode_image
from earkey.biometrics.liveness import check_liveness
from earkey.biometrics.liveness.assessment import Finding
from earkey.tools.synthetic import SyntheticSubject
from tests.biometrics.liveness.captures import load_capture

SEEDS = range(5)
OTHER_PHOTO = decode_image(SyntheticSubject(0).make_photo(1))


@pytest.mark.parametrize(("source", "epoch"), [("si", 0), ("web", 86_400e3), ("android", 1.8e18)])
def test_capture_passes_on_any_clock_and_unit(source, epoch):
    capture = SyntheticSubject(7).make_capture(0, source=source, frame_rate_hz=12)
    sensors = {key: [[t + epoch, *xyz] for t, *xyz in capture.gesture[key]] for key in ("accelerometer", "gyroscope")}
    gesture, times = orjson.dumps(capture.gesture | sensors), orjson.dumps([t + epoch for t in capture.clip_times])
    assert check_liveness(capture.clip, times, gesture, [decode_image(capture.photo)]) == "passed"
    assert check_liveness(capture.clip, times, gesture, [OTHER_PHOTO]) == "failed"


def test_windows_start_at_time_zero():
    capture = SyntheticSubject(7).make_capture(0, source="android", frame_rate_hz=12)
    rows = np.hstack([np.array(capture.gesture[key])[:, 1:] for key in ("accelerometer", "gyroscope")]).tolist()
    gesture = orjson.dumps({"source": "android", "rate_hz": 50, "windows": [rows]})
    assert check_liveness(capture.clip, orjson.dumps(capture.clip_times), gesture, []) == "passed"


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_clip_passes_in_every_orientation(quarter_turns, mirrored):
    capture = load_capture()
    frames = np.rot90(capture.frames[..., :: -1 if mirrored else 1], quarter_turns, axes=(1, 2))
    assert replace(capture, frames=frames).assess([capture.photo]) == Finding.AGREEMENT


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.sampled_from(SEEDS), st.integers(0, 1000), st.sampled_from([1, -1]), st.floats(-0.25, 0.25))
def test_clip_passes_with_any_sensor_axes_and_clock_offset(seed, rotation_seed, sign, offset):
    capture = load_capture(seed)
    rates = capture.gyroscope[:, 1:] @ Rotation.random(rng=rotation_seed).as_matrix() * sign
    gyroscope = np.column_stack([capture.gyroscope[:, 0] + offset, rates])
    assert replace(capture, gyroscope=gyroscope).assess() == Finding.AGREEMENT


@pytest.mark.parametrize(
    "degrade",
    [
        lambda capture: capture.select_frames(np.arange(len(capture.times)) % 4 != 2),
        lambda capture: replace(capture, frames=capture.frames[np.arange(len(capture.times)) // 2 * 2]),
        lambda capture: replace(capture, frames=capture.frames[:, 20:-20, 15:-15]),
        lambda capture: replace(
            capture, frames=capture.frames[1:] / 2 + capture.frames[:-1] / 2, times=capture.times[1:]
        ),
        lambda capture: replace(
            capture, frames=capture.frames * np.linspace(1, 0.4, len(capture.times))[:, None, None]
        ),
        lambda capture: replace(capture, frames=capture.frames * (capture.times < capture.times[-5])[:, None, None]),
    ],
    ids=[
        "dropped frames",
        "duplicate frames",
        "narrow field of view",
        "motion blur",
        "exposure change",
        "covered lens",
    ],
)
def test_degraded_clip_passes(degrade):
    assert [degrade(load_capture(seed)).assess() for seed in range(3)] == [Finding.AGREEMENT] * 3


def test_clip_fails_with_gesture_of_another_subject():
    for first, second in permutations(map(load_capture, SEEDS), 2):
        assert replace(first, gyroscope=second.gyroscope).assess() == Finding.MOTION_MISMATCH


@pytest.mark.parametrize(
    "compute_indices",
    [
        lambda index, count: index * 0,
        lambda index, count: np.minimum(index, count * 6 // 10),
        lambda index, count: index % (count * 6 // 10),
        lambda index, count: index % (count // 3),
        lambda index, count: np.minimum(index, count - 1 - index),
    ],
    ids=["still", "frozen", "looped once", "looped twice", "forward and backward"],
)
def test_still_frozen_or_looped_clip_fails(compute_indices):
    for capture in map(load_capture, SEEDS):
        frames = capture.frames[compute_indices(np.arange(len(capture.times)), len(capture.times))]
        assert replace(capture, frames=frames).assess().status == "failed"


def test_repeated_frames_fail_although_first_half_agrees():
    capture = load_capture()
    count = len(capture.times)
    frames = capture.frames[np.arange(count) % (count * 7 // 10)]
    assert replace(capture, frames=frames).assess() == Finding.REPEATED_FRAMES


@pytest.mark.parametrize("replaced", [slice(-1, None), slice(-3, None), slice(2, 3)])
def test_photo_spliced_into_clip_fails(replaced):
    capture = load_capture(1)
    frames = capture.frames.copy()
    frames[replaced] = cv2.resize(OTHER_PHOTO, frames.shape[:0:-1], interpolation=cv2.INTER_AREA)
    assert replace(capture, frames=frames).assess([OTHER_PHOTO]) == Finding.CUT


def test_one_of_several_photos_must_belong_to_clip():
    capture = load_capture()
    assert capture.assess([OTHER_PHOTO, capture.photo]) == Finding.AGREEMENT
    assert capture.assess([OTHER_PHOTO, load_capture(1).photo]) == Finding.PHOTO_NOT_IN_CLIP


def test_photo_may_be_taken_between_frames_or_have_another_aspect_ratio():
    capture = load_capture()
    assert capture.select_frames(slice(None, None, 2)).assess([capture.frames[13]]) == Finding.AGREEMENT
    assert replace(capture, frames=capture.frames[..., 10:-10]).assess([capture.photo]) == Finding.AGREEMENT


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda capture: replace(capture, gyroscope=capture.gyroscope[:0]), Finding.NO_GYROSCOPE),
        (lambda capture: replace(capture, gyroscope=capture.gyroscope[:, :3]), Finding.NO_GYROSCOPE),
        (lambda capture: replace(capture, gyroscope=capture.gyroscope[:1]), Finding.TOO_LITTLE_ROTATION),
        (lambda capture: replace(capture, gyroscope=capture.gyroscope[:14]), Finding.TOO_LITTLE_ROTATION),
        (lambda capture: replace(capture, times=capture.times + 1000), Finding.TOO_LITTLE_OVERLAP),
        (lambda capture: capture.select_frames(slice(1)), Finding.TOO_LITTLE_OVERLAP),
        (lambda capture: capture.select_frames(slice(15)), Finding.TOO_LITTLE_OVERLAP),
        (lambda capture: replace(capture, frames=capture.frames * 0), Finding.TOO_LITTLE_TEXTURE),
    ],
)
def test_insufficient_evidence_is_unavailable(change, expected):
    assert change(load_capture()).assess() == expected
    assert expected.status == "unavailable"


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 2**32), st.integers(8, 30), st.sampled_from([1e-300, 1e-9, 1, 1e15]), st.sampled_from([1, 1e18]))
def test_random_frames_never_pass_or_raise(seed, frame_count, first_interval, rate_scale):
    rng, capture = np.random.default_rng(seed), load_capture()
    times = np.sort(np.concatenate([[0, first_interval], rng.uniform(0, 2, frame_count - 2)]))
    frames = rng.integers(0, 256, (frame_count, *rng.integers(24, 60, 2))) * rng.integers(0, 2, (frame_count, 1, 1))
    gyroscope = capture.gyroscope * [1, rate_scale, 1, 1]
    assert replace(capture, frames=frames, times=times, gyroscope=gyroscope).assess().status != "passed"
