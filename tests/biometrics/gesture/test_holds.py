import numpy as np
import pytest

from earkey.errors import UnusableSample
from tests.biometrics.gesture.documents import compute_rms_difference, make_streams, read_streams


def copy_with_timer(rows, sensor_rate_hz):
    updates = np.floor(rows[:, 0] * sensor_rate_hz + 1e-9) / sensor_rate_hz
    return np.column_stack([rows[:, 0], rows[rows[:, 0].searchsorted(updates - 1e-9), 1:]])


@pytest.mark.parametrize("sensors", [(0,), (1,), (0, 1)])
@pytest.mark.parametrize(("timer_rate_hz", "sensor_rate_hz"), [(50, 1), (50, 5), (50, 10), (60, 7), (200, 12)])
def test_slow_sensor_copied_by_fast_timer_raises_rate_too_low(timer_rate_hz, sensor_rate_hz, sensors):
    streams = enumerate(make_streams(rate_hz=timer_rate_hz))
    with pytest.raises(UnusableSample) as error:
        read_streams(*(copy_with_timer(rows, sensor_rate_hz) if index in sensors else rows for index, rows in streams))
    assert error.value.code == "rate_too_low"
    assert "copies" in error.value.detail


@pytest.mark.parametrize("sensor_rate_hz", [20, 25, 50])
def test_copies_of_fast_enough_sensor_are_dropped(sensor_rate_hz):
    gesture = read_streams(*(copy_with_timer(rows, sensor_rate_hz) for rows in make_streams(rate_hz=100)))
    assert compute_rms_difference(gesture, read_streams(*make_streams())) < 0.06


@pytest.mark.parametrize(
    ("sensors", "frozen"),
    [((0,), slice(40, 65)), ((1,), slice(40, 65)), ((0, 1), slice(40, 65)), ((0,), slice(45, None)), ((1,), slice(70))],
)
def test_sensor_frozen_during_movement_raises_gesture_gaps(sensors, frozen):
    streams = make_streams()
    for index in sensors:
        streams[index][frozen, 1:] = streams[index][frozen][0, 1:]
    with pytest.raises(UnusableSample) as error:
        read_streams(*streams)
    assert error.value.code == "gesture_gaps"
    assert "repeated one value" in error.value.detail


def test_freeze_that_hides_whole_movement_raises_gesture_gaps():
    rows = np.column_stack([np.arange(120) / 50, np.random.default_rng(0).normal([0, 6, 7.7], 0.02, (120, 3))])
    rows[10:30, 1] += 2 * np.hanning(20)
    rows[40:100, 1:] = rows[40, 1:]
    with pytest.raises(UnusableSample) as error:
        read_streams(rows)
    assert error.value.code == "gesture_gaps"


def test_resting_phone_with_rounded_readings_raises_no_movement():
    rows = np.column_stack([np.arange(120) / 60, np.tile([0.1, 6, 7.7], (120, 1))])
    rows[[20, 21, 70], 1] += 0.1
    with pytest.raises(UnusableSample) as error:
        read_streams(rows)
    assert error.value.code == "no_movement"
