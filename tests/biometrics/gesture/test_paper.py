import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter1d
from scipy.stats import kurtosis

from earkey.biometrics.gesture.paper import ACCELEROMETER_COLUMNS, extract_window_features
from earkey.biometrics.gesture.sample import Gesture


def make_noise_gesture(length, seed=0):
    return Gesture(*np.random.default_rng(seed).normal(2, 3, (2, length, 3)).astype(np.float32))


def compute_scipy_statistics(gesture, window):
    sensors = [np.c_[axes, np.linalg.norm(axes, axis=1)] for axes in (gesture.accelerometer, gesture.gyroscope)]
    signals = uniform_filter1d(np.hstack(sensors), 3, axis=0, mode="nearest")[window]
    return np.c_[signals.mean(0), signals.std(0), np.median(signals, 0), kurtosis(signals)].ravel()


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(10, 400), st.integers(0, 100))
def test_first_and_last_windows_agree_with_scipy(length, seed):
    gesture = make_noise_gesture(length, seed)
    rows = extract_window_features(gesture, "V1")
    np.testing.assert_allclose(rows[0], compute_scipy_statistics(gesture, slice(50)), atol=1e-4)
    np.testing.assert_allclose(rows[-1], compute_scipy_statistics(gesture, slice(-50, None)), atol=1e-4)


@pytest.mark.parametrize(("length", "window_count"), [(25, 1), (50, 1), (51, 2), (100, 3), (150, 5)])
def test_windows_overlap_by_half(length, window_count):
    assert len(extract_window_features(make_noise_gesture(length))) == window_count


def test_variants_average_each_signals_four_statistics():
    gesture = make_noise_gesture(120)
    full = extract_window_features(gesture, "V1")
    means = full.reshape(-1, 8, 4).mean(axis=2)
    np.testing.assert_allclose(extract_window_features(gesture, "V2"), np.c_[means[:, :4], full[:, 16:]], atol=1e-5)
    np.testing.assert_allclose(extract_window_features(gesture, "V3"), np.c_[full[:, :16], means[:, 4:]], atol=1e-5)
    np.testing.assert_allclose(extract_window_features(gesture, "V4"), means, atol=1e-5)


def test_without_a_gyroscope_only_its_columns_are_missing():
    gesture = make_noise_gesture(80)
    rows = extract_window_features(Gesture(gesture.accelerometer, None))
    np.testing.assert_array_equal(
        rows[:, :ACCELEROMETER_COLUMNS], extract_window_features(gesture)[:, :ACCELEROMETER_COLUMNS]
    )
    assert np.isnan(rows[:, ACCELEROMETER_COLUMNS:]).all()


def test_constant_signal_has_zero_deviation_and_kurtosis():
    constant = np.full((60, 3), 9.81, np.float32)
    assert extract_window_features(Gesture(constant, constant), "V1")[0, :4] == pytest.approx([9.81, 0, 9.81, 0])
