import codecs

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.biometrics.gesture.acquisition import read_gesture
from tests.biometrics.gesture.documents import (
    add_idle_time,
    compute_rms_difference,
    encode_document,
    make_streams,
    read_streams,
)

CLEAN = read_streams(*make_streams())
G, DEGREES = 9.80665, 180 / np.pi


def test_readings_at_50_hz_are_unchanged_except_for_trimming():
    accelerometer, gyroscope = make_streams()
    start = np.abs(accelerometer[:, 1:] - CLEAN.accelerometer[0]).sum(axis=1).argmin()
    kept = slice(start, start + len(CLEAN.accelerometer))
    assert 15 <= kept.start <= 25
    assert 15 <= len(accelerometer) - kept.stop <= 25
    np.testing.assert_allclose(CLEAN.accelerometer, accelerometer[kept, 1:], atol=1e-5)
    np.testing.assert_allclose(CLEAN.gyroscope, gyroscope[kept, 1:], atol=1e-5)


@pytest.mark.parametrize("clock", [0, 86_400 * 40, 1_800_000_000])
@pytest.mark.parametrize(
    ("source", "time", "acceleration_unit", "rotation_unit"),
    [
        ("si", 1, 1, 1),
        ("android", 1e9, 1, 1),
        ("ios", 1, -1 / G, 1),
        ("web", 1e3, 1, DEGREES),
        ("web-ios", 1e3, -1, DEGREES),
    ],
)
def test_every_source_and_clock_gives_the_same_gesture(source, time, acceleration_unit, rotation_unit, clock):
    accelerometer, gyroscope = (rows + np.array([clock, 0, 0, 0]) for rows in make_streams())
    gesture = read_streams(
        accelerometer * [time, acceleration_unit, acceleration_unit, acceleration_unit],
        gyroscope * [time, rotation_unit, rotation_unit, rotation_unit],
        source,
    )
    assert compute_rms_difference(gesture, CLEAN) < 1e-4


def test_integer_nanoseconds_since_1970_are_parsed():
    rows = [[[1_800_000_000 * 10**9 + round(t * 1e9), *xyz] for t, *xyz in s.tolist()] for s in make_streams()]
    document = orjson.dumps({"source": "android", "accelerometer": rows[0], "gyroscope": rows[1]})
    assert compute_rms_difference(read_gesture(document), CLEAN) < 1e-4


@pytest.mark.parametrize("size", [1, 37, 50, 1000])
def test_windows_of_any_size_equal_the_streams(size):
    rows = np.hstack([stream[:, 1:] for stream in make_streams()]).tolist()
    windows = [rows[start : start + size] for start in range(0, len(rows), size)]
    document = orjson.dumps({"source": "android", "rate_hz": 50, "windows": windows})
    assert compute_rms_difference(read_gesture(document), CLEAN) < 1e-5


@pytest.mark.parametrize(("first", "second"), [(15, 15), (20, 100), (30, 60), (60, 60), (119, 50), (500, 200)])
def test_each_stream_may_have_its_own_rate(first, second):
    gesture = read_streams(make_streams(rate_hz=first)[0], make_streams(rate_hz=second)[1])
    assert compute_rms_difference(gesture, CLEAN) < (0.15 if first < 30 else 0.04)


def test_vibration_is_not_aliased_by_downsampling():
    accelerometer, gyroscope = make_streams(rate_hz=400)
    accelerometer[:, 1] += 2 * np.sin(2 * np.pi * 148 * accelerometer[:, 0])  # Every eighth reading shows 2 Hz.
    assert compute_rms_difference(read_streams(accelerometer, gyroscope), CLEAN) < 0.04


def test_uneven_intervals_and_late_gyroscope_are_resampled():
    rng = np.random.default_rng(1)
    accelerometer, gyroscope = make_streams(rate_hz=500)
    selections = [np.concatenate([[0], rng.integers(5, 16, 300).cumsum()]) for _ in range(2)]
    first, second = (p[p < len(accelerometer)] for p in selections)
    assert compute_rms_difference(read_streams(accelerometer[first], gyroscope[second[8:]]), CLEAN) < 0.05


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.sets(st.sampled_from(range(2, 90, 2)), max_size=12), st.sampled_from(["swap", "repeat", "same time"]))
def test_unordered_and_repeated_timestamps_are_repaired(indices, fault):
    def apply_fault(rows):
        for index in sorted(indices, reverse=True):
            if fault == "swap":
                rows[[index, index + 1]] = rows[[index + 1, index]]
            elif fault == "repeat":
                rows = np.insert(rows, index, rows[index], axis=0)
            else:
                rows[index, 0] = rows[index - 1, 0]
        return rows

    assert compute_rms_difference(read_streams(*map(apply_fault, make_streams())), CLEAN) < 1e-4


def test_timestamps_rounded_to_100_ms_are_spread_evenly():
    accelerometer, gyroscope = make_streams()
    accelerometer[:, 0] = gyroscope[:, 0] = np.arange(len(gyroscope)) // 5 / 10
    assert compute_rms_difference(read_streams(accelerometer, gyroscope), CLEAN) < 1e-4


def test_a_stale_first_reading_is_dropped():
    accelerometer, gyroscope = make_streams()
    assert compute_rms_difference(read_streams(np.vstack([[-700, 0, 9.8, 0], accelerometer]), gyroscope), CLEAN) < 1e-4


@pytest.mark.parametrize("null", [[None] * 4, [-0.02, None, None, None], None])
def test_leading_nulls_are_dropped(null):
    accelerometer, gyroscope = ([null] * 3 + rows.tolist() for rows in make_streams())
    document = orjson.dumps({"source": "si", "accelerometer": accelerometer, "gyroscope": gyroscope})
    assert read_gesture(document) == CLEAN


@pytest.mark.parametrize("gyroscope", [None, [], [[0, None, None, None]], [[t / 50, 0, 0, 0] for t in range(99)]])
def test_null_empty_or_zero_gyroscope_counts_as_absent(gyroscope):
    accelerometer = make_streams()[0]
    document = orjson.dumps({"source": "si", "accelerometer": accelerometer.tolist(), "gyroscope": gyroscope})
    assert read_gesture(document) == read_streams(accelerometer)
    assert read_gesture(document).gyroscope is None


@pytest.mark.parametrize("rest", [[], [None] * 3])
def test_windows_may_lack_the_gyroscope(rest):
    accelerometer = make_streams()[0]
    rows = [row[1:] + rest for row in accelerometer.tolist()]
    gesture = read_gesture(orjson.dumps({"source": "si", "rate_hz": 50, "windows": [rows]}))
    assert gesture.gyroscope is None
    np.testing.assert_allclose(gesture.accelerometer, read_streams(accelerometer).accelerometer, atol=1e-5)


def test_a_byte_order_mark_is_ignored():
    assert read_gesture(codecs.BOM_UTF8 + encode_document(*make_streams())) == CLEAN


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 45), st.integers(0, 30), st.floats(0, 12), st.floats(0, 12))
def test_idle_time_has_no_effect_even_if_recording_starts_in_motion(head, tail, before, after):
    cut = [rows[head : len(rows) - tail] for rows in make_streams()]
    plain, padded = read_streams(*cut), read_streams(*add_idle_time(*cut, before, after))
    np.testing.assert_allclose(padded.accelerometer, plain.accelerometer, atol=1e-5)
    np.testing.assert_allclose(padded.gyroscope, plain.gyroscope, atol=1e-5)


def test_tremor_and_screen_tap_count_as_idle_time():
    accelerometer, gyroscope = add_idle_time(*make_streams(), 4, 3, noise=0.1)
    accelerometer[50:53, 3] += [4, -2, 1]
    assert compute_rms_difference(read_streams(accelerometer, gyroscope), CLEAN) < 1e-4


def test_brief_sensor_saturation_is_accepted():
    accelerometer, gyroscope = make_streams()
    accelerometer[40:50, 3], gyroscope[40:60, 1] = 19.6, 8.7
    assert read_streams(accelerometer, gyroscope).accelerometer.max() == pytest.approx(19.6)


def test_gravity_is_detected_when_phone_is_turned_over():
    times = np.arange(150) / 50
    angle = np.pi * np.clip((times - 1.2) / 0.6, 0, 1)
    gesture = read_streams(np.column_stack([times, G * np.sin(angle), 0 * times, G * np.cos(angle)]))
    assert gesture.accelerometer[-1, 2] < -9
