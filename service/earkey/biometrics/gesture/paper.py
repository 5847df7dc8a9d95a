"""The paper's gesture features: four statistics of each smoothed signal, one row for each window of a second."""

import math

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Features
from earkey.biometrics.gesture.sample import RATE_HZ, Gesture

_WINDOW_LENGTH = RATE_HZ  # samples
# Windows overlap by about half and cover the whole recording. On four Gyronics movements reserved for fitting, that
# gave 5.1% equal error rate, against 7.4% for consecutive windows that drop the remainder.
_HOP_LENGTH = _WINDOW_LENGTH // 2

# Whether a variant replaces each signal's four statistics by their mean: (accelerometer, gyroscope).
VARIANTS = {"V1": (False, False), "V2": (True, False), "V3": (False, True), "V4": (True, True)}
ACCELEROMETER_COLUMNS = 16  # of V3

_FLAT_VARIANCE = 1e-12  # Below this a signal is constant, and its kurtosis would be rounding noise.


def extract_window_features(gesture: Gesture, variant: str = "V3") -> Features:
    """(windows, values), with 32, 20, 20 or 8 values. The gyroscope's columns come last, and are NaN without one."""
    signals = smooth_signals(gesture)
    statistics = _compute_statistics(_split_windows(signals))
    sensors = zip((statistics[:, :4], statistics[:, 4:]), VARIANTS[variant], strict=True)
    columns = [values.mean(axis=2) if averaged else values.reshape(len(values), -1) for values, averaged in sensors]
    return np.hstack(columns).astype(np.float32)


def smooth_signals(gesture: Gesture) -> NDArray[np.float64]:
    """(N, 8): x, y, z and magnitude of the accelerometer, then of the gyroscope, after a 3-point moving average."""
    gyroscope = np.full_like(gesture.accelerometer, np.nan) if gesture.gyroscope is None else gesture.gyroscope
    axes = np.stack([gesture.accelerometer, gyroscope], axis=1, dtype=np.float64)
    signals = np.concatenate([axes, np.linalg.norm(axes, axis=2, keepdims=True)], axis=2).reshape(-1, 8)
    padded = np.concatenate([signals[:1], signals, signals[-1:]])
    return (padded[:-2] + signals + padded[2:]) / 3


def _split_windows(signals: NDArray[np.float64]) -> NDArray[np.float64]:
    """(windows, 8, samples). A recording shorter than a second is one window."""
    length = min(_WINDOW_LENGTH, len(signals))
    starts = (
        np.linspace(0, len(signals) - length, 1 + math.ceil((len(signals) - length) / _HOP_LENGTH)).round().astype(int)
    )
    return signals[starts[:, None] + np.arange(length)].transpose(0, 2, 1)


def _compute_statistics(windows: NDArray[np.float64]) -> NDArray[np.float64]:
    """(windows, 8, 4): mean, standard deviation, median and excess kurtosis."""
    length = windows.shape[2]
    mean = windows.mean(axis=2)
    squares = np.square(windows - mean[..., None])
    variance = squares.mean(axis=2)
    ordered = np.sort(windows, axis=2)  # np.median costs several times as much on arrays this small.
    median = (ordered[..., (length - 1) // 2] + ordered[..., length // 2]) / 2
    kurtosis = np.square(squares).mean(axis=2) / np.maximum(variance, _FLAT_VARIANCE) ** 2 - 3
    return np.stack([mean, np.sqrt(variance), median, np.where(variance < _FLAT_VARIANCE, 0, kurtosis)], axis=2)
