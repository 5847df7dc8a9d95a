import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.errors import UnusableSample
from tests.biometrics.gesture.documents import compute_rms_difference, make_streams, read_streams

CLEAN = read_streams(*make_streams())


def stamp_on_arrival(rows, batch_size, spacing=0.001, max_delay=0.0):
    indices = np.arange(len(rows))
    delays = np.random.default_rng(0).uniform(0, max_delay, len(rows))[indices // batch_size]
    arrivals = ((indices // batch_size + 1) * batch_size - 1) * (rows[1, 0] - rows[0, 0]) + delays
    return np.column_stack([arrivals + indices % batch_size * spacing, rows[:, 1:]])


@pytest.mark.parametrize("spacing", [0, 0.001])
@pytest.mark.parametrize("batch_size", [2, 3, 5, 10, 25])
def test_batched_readings_equal_clean_gesture(batch_size, spacing):
    gesture = read_streams(*(stamp_on_arrival(rows, batch_size, spacing) for rows in make_streams()))
    assert compute_rms_difference(gesture, CLEAN) < 1e-3


def test_batches_with_delivery_jitter_are_repaired():
    gesture = read_streams(*(stamp_on_arrival(rows, 10, max_delay=0.04) for rows in make_streams()))
    assert compute_rms_difference(gesture, CLEAN) < 0.15


def test_sensors_with_different_rates_and_batch_sizes_stay_aligned():
    accelerometer, gyroscope = make_streams()[0], make_streams(rate_hz=100)[1]
    gesture = read_streams(stamp_on_arrival(accelerometer, 4, 0), stamp_on_arrival(gyroscope, 20, 0))
    assert compute_rms_difference(gesture, CLEAN) < 0.05


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 70), st.integers(2, 20))
def test_one_stall_of_delivery_is_repaired(start, count):
    streams = make_streams()
    for rows in streams:
        rows[start : start + count, 0] = rows[start + count - 1, 0] + np.arange(count) * 1e-4
    assert compute_rms_difference(read_streams(*streams), CLEAN) < 0.05


@pytest.mark.parametrize("batched", [True, False])
def test_repair_does_not_hide_lost_readings(batched):
    rows = stamp_on_arrival(make_streams()[0], 5) if batched else make_streams()[0]
    rows[70:75, 0] = rows[74, 0]
    with pytest.raises(UnusableSample) as error:
        read_streams(np.delete(rows, range(40, 70), axis=0))
    assert error.value.code == "gesture_gaps"


def test_change_of_rate_is_not_taken_for_batching():
    streams = [rows[(np.arange(len(rows)) % 16 == 0) | (rows[:, 0] > 1.2)] for rows in make_streams(rate_hz=400)]
    assert compute_rms_difference(read_streams(*streams), CLEAN) < 0.1


def test_zero_readings_before_sensor_starts_are_dropped():
    streams = make_streams()
    for rows in streams:
        rows[:8, 1:] = 0
    assert compute_rms_difference(read_streams(*streams), CLEAN) < 1e-4


def test_zero_padding_of_last_window_is_dropped():
    rows = np.hstack([stream[:, 1:] for stream in make_streams()]).tolist()
    document = orjson.dumps({"source": "si", "rate_hz": 50, "windows": [rows + [[0] * 6] * 40]})
    assert compute_rms_difference(read_gesture(document), CLEAN) < 1e-4
