"""The `learned` engine's gesture features: one vector for the whole gesture, with the accelerometer's part first.

Signals are resampled by cumulative activity, so that a pause or a change of speed has little effect. Every signal is
smoothed and every logarithm has a floor above sensor noise, so that features do not depend on the sampling rate or the
resolution. The feature families and constants were selected on the eight Gyronics movements reserved for fitting.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Features
from earkey.biometrics.gesture.sample import RATE_HZ, Gesture

type Signals = NDArray[np.float64]  # (channels, samples)

ACCELEROMETER_FEATURE_COUNT = 280
FEATURE_COUNT = 699

_FILTER_RADIUS = 24  # samples on each side of a filter's center
_SMOOTHING_SIGMA = 2  # A Gaussian's width in samples: half the amplitude at 4.7 Hz.
_BAND_SIGMAS = (1, 2, 4, 8, 14)  # The same, of the Gaussians whose differences are the bands: 9 Hz to 0.7 Hz.
_NOISE_FLOORS = {"accelerometer": 0.02, "gyroscope": 0.005}  # m/s², rad/s
_JERK_PER_ROTATION = 20  # m/s³ that count as much movement as 1 rad/s
_POINT_COUNT = 48  # Resampling points, evenly spaced in activity or in time.
_RANKS = np.array([1, 5, 12, 24, 35, 42, 46])  # Among those points, sorted: from the 3rd to the 97th percentile.
_BAND_RANKS = np.array([8, 24])
_TIMING_POINTS = np.array([2, 10, 18, 24, 30, 38, 45])
_POSITIONS = (np.arange(_POINT_COUNT) + 0.5) / _POINT_COUNT
# From the nine products of two vectors' components.
_DOT_AND_CROSS = np.vstack([np.eye(3).ravel(), np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3).T])


def extract_features(gesture: Gesture) -> Features:
    """(FEATURE_COUNT,). Without a gyroscope, all after the first ACCELEROMETER_FEATURE_COUNT is NaN."""
    acceleration = _apply_filters(gesture.accelerometer)
    force, jerk, gravity = acceleration[:3]
    up, jerk_norm = gravity / (_compute_norm(gravity) + 1e-6), _compute_norm(jerk)
    ends = [force[:, :5].sum(axis=1) / 5, force[:, -5:].sum(axis=1) / 5, np.log([force.shape[1]])]
    motion, tremor = (
        np.concatenate([force, _compute_norm(force), jerk]),
        _compute_signed_root(acceleration[3:5].reshape(6, -1)),
    )
    parts = [
        *ends,
        *_extract_sensor_features(acceleration, up, jerk_norm, _NOISE_FLOORS["accelerometer"], motion, tremor),
    ]
    if gesture.gyroscope is None:
        return np.concatenate([*parts, np.full(FEATURE_COUNT - ACCELEROMETER_FEATURE_COUNT, np.nan)], dtype=np.float32)

    rotation = _apply_filters(gesture.gyroscope)
    rate, speed = rotation[0], _compute_norm(rotation[0])
    angle = rate.cumsum(axis=1) / RATE_HZ
    parts += [angle[:, -1], angle.max(axis=1), angle.min(axis=1), np.log1p(np.abs(rate).sum(axis=1))]
    motion = np.concatenate([motion, rate, speed, rotation[1]])
    tremor = np.concatenate([tremor, _compute_signed_root(rotation[3:5].reshape(6, -1))])
    parts += _extract_sensor_features(
        rotation, up, speed + jerk_norm / _JERK_PER_ROTATION, _NOISE_FLOORS["gyroscope"], motion, tremor
    )
    return np.concatenate(parts, dtype=np.float32)


def _extract_sensor_features(
    filtered: NDArray[np.float64], up: Signals, activity: Signals, noise: float, motion: Signals, tremor: Signals
) -> list[NDArray[np.float64]]:
    """One sensor's features. `motion` and `tremor` end with its own channels, after those of any sensor before it."""
    value, change, level = filtered[0], filtered[1], motion[-7:-3]  # The level is the value and its norm.
    count = value.shape[1]
    weights = np.sqrt(np.correlate(activity[0], _build_gaussian(3), "full")[_FILTER_RADIUS:-_FILTER_RADIUS]) + 1e-6
    weights /= weights.sum()
    times = np.interp(_POSITIONS, weights.cumsum(), np.arange(count))
    by_movement, by_time = times.round().astype(np.intp), (_POSITIONS * count).astype(np.intp)

    along_and_across = _DOT_AND_CROSS @ (value[:, None] * up).reshape(9, -1)
    along, across = along_and_across[:1], along_and_across[1:]
    resampled = np.concatenate(
        [level, along, _compute_norm(across), across, _compute_signed_root(change), np.sqrt(_compute_norm(change))]
    )
    resampled, bands = resampled.take(by_movement, axis=1), np.abs(filtered[5:]).reshape(-1, count)
    ranked = np.concatenate([resampled, np.concatenate([level, bands]).take(by_time, axis=1)])
    ranked.sort()
    deviations, correlation = _compute_correlation(motion, weights)
    eigenvalues, axes = np.linalg.eigh(correlation)
    log_correlation = (axes * np.log(eigenvalues + 0.02)) @ axes.T  # The matrix logarithm amplifies weak correlations.
    timings = times.take(_TIMING_POINTS)
    energies = [
        bands @ weights,
        ranked[-len(bands) :].take(_BAND_RANKS, axis=1).ravel(),
        bands[:6].take(by_movement, axis=1).reshape(2, 12, -1).sum(axis=(0, 2)) / 24,
    ]
    return [
        ranked[: -len(bands)].take(_RANKS, axis=1).ravel(),
        resampled[:4].reshape(32, -1).sum(axis=1) / 6,
        level @ weights,
        np.log(deviations[-7:]),
        np.log(timings[1:] - timings[:-1] + 0.5),
        np.log(np.concatenate(energies) + noise),
        correlation.take(_get_pair_indices(len(motion), 7)),
        log_correlation.take(_get_pair_indices(len(motion), 7)),
        _compute_correlation(tremor, np.full(count, 1 / count))[1].take(_get_pair_indices(len(tremor), 6)),
    ]


def _apply_filters(readings: Features) -> NDArray[np.float64]:
    """(N, 3) to (filters, 3, N), holding the first and last reading beyond the ends."""
    window_indices = np.arange(-_FILTER_RADIUS, _FILTER_RADIUS + 1)[:, None] + np.arange(len(readings))
    windows = readings.T.astype(np.float64).take(window_indices, axis=1, mode="clip")
    return (_build_filters() @ windows).swapaxes(0, 1)


@cache
def _build_filters() -> NDArray[np.float64]:
    """The smoothed signal and its rate of change, gravity, the tremor and its rate of change, then four bands."""
    smooth, edges = _build_gaussian(_SMOOTHING_SIGMA), np.array([_build_gaussian(width) for width in _BAND_SIGMAS])
    bands = -np.diff(edges, axis=0)
    return np.vstack([smooth, -RATE_HZ * np.gradient(smooth), edges[-1], bands[0], -np.gradient(bands[0]), bands])


@cache
def _build_gaussian(width: float) -> NDArray[np.float64]:
    taps = np.exp(-0.5 * (np.arange(-_FILTER_RADIUS, _FILTER_RADIUS + 1) / width) ** 2)
    return taps / taps.sum()


@cache
def _get_pair_indices(channels: int, last_count: int) -> NDArray[np.intp]:
    """Return the flat matrix indices of the channel pairs that involve one of the last `last_count` channels."""
    rows, columns = np.triu_indices(channels, 1)
    return (rows * channels + columns)[columns >= channels - last_count]


def _compute_correlation(
    signals: Signals, weights: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Weighted standard deviations, and the correlation matrix. A constant channel correlates with nothing."""
    centered = signals - (signals @ weights)[:, None]
    covariance = (centered * weights) @ centered.T
    deviations = np.sqrt(covariance.diagonal()) + 1e-3
    return deviations, covariance / deviations / deviations[:, None]


def _compute_norm(vectors: Signals) -> Signals:
    return np.sqrt(np.vecdot(vectors.T, vectors.T))[None]


def _compute_signed_root(signals: Signals) -> Signals:
    """Compress peaks and keep the sign."""
    return np.copysign(np.sqrt(np.abs(signals)), signals)
