"""Measures how well image motion agrees with the gyroscope.

A rotation shifts the image by the focal length times its angle, and rolls it by its angle about the optical axis. The
camera's axes, the focal length and the clock offset are unknown, and are fitted. Both signals are band-pass filtered
first, because any two pans or lifts share a slow trend.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.gesture.parser import Signal
from earkey.biometrics.liveness.gyroscope import IntegratedGyroscope
from earkey.biometrics.liveness.tracking import ImageMotion

type Mask = NDArray[np.bool_]

MAX_CLOCK_OFFSET = 0.3  # seconds
_CLOCK_OFFSETS = np.linspace(-MAX_CLOCK_OFFSET, MAX_CLOCK_OFFSET, 41)
_MIN_INTERVAL = 1e-3  # seconds; keeps rates finite
_JITTER_SIGMA, _TREND_SIGMA = 0.03, 0.15  # seconds; the band-pass filter is the difference of these two Gaussians
_TYPICAL_FOCAL_LENGTH, _FOCAL_LENGTH_RANGE = 0.55, (0.2, 1.5)  # frame diagonals
_AXIS_PERMUTATIONS = np.array(
    [np.diag(signs)[list(order)] for order in permutations(range(3)) for signs in product((1.0, -1.0), repeat=3)]
)
_SAMPLE_SIZE_EXPONENT = 0.3  # The value at which unrelated smooth and unrelated jittery movements score alike.
_MIN_SAMPLE_SIZE = 1.7  # A single swing fits any other.

# The scores needed with the camera's axes parallel to the gyroscope's, and at any angle. A model with more freedom or
# fewer frames fits unrelated movements better, so it needs more, as do two spans that are both tried.
_THRESHOLDS = (1.75, 2.0)
_NEAR_WHOLE_THRESHOLDS, _NEAR_FIRST_HALF_THRESHOLDS = (1.9, 2.15), (2.15, 2.5)
_MIN_PART_CONCORDANCE = 0.5
_NEAR_SURFACE_ZOOM, _NEAR_SURFACE_CORRELATION = 1.0, 0.85


@dataclass(frozen=True)
class _Span:
    """The frame pairs that are compared.

    Halves are by angular travel. Near a head, translation outweighs rotation, so the first half of a lift may stand
    alone. In any other clip, each half must also agree weakly by itself.
    """

    weights: Signal | float
    thresholds: tuple[float, float]
    required_parts: tuple[Mask, ...] = ()


@dataclass(frozen=True)
class Agreement:
    margin: float  # the score divided by its threshold; 1 or more is agreement
    clock_offset: float  # seconds to add to a frame's time


def fit_motion_models(motion: ImageMotion, times: Signal, gyroscope: IntegratedGyroscope) -> Iterator[Agreement]:
    """Yield the best fit of each model, the likeliest model first. `motion` is between consecutive `times`."""
    intervals = np.maximum(np.diff(times), _MIN_INTERVAL)
    midpoints = times[1:] - intervals / 2
    shifted_times = times + _CLOCK_OFFSETS[:, None]
    gyroscope_rates = gyroscope.compute_increments(shifted_times).swapaxes(0, 1) / intervals
    covered = (shifted_times[:, :-1] >= gyroscope.times[0]) & (shifted_times[:, 1:] <= gyroscope.times[-1])
    image_rates = (motion.increments / (_TYPICAL_FOCAL_LENGTH, _TYPICAL_FOCAL_LENGTH, 1)).T / intervals
    reliability = _estimate_reliability(motion, intervals)
    first_half = gyroscope.compute_travel_shares(midpoints) <= 0.5
    squared_distances = (midpoints[:, None] - midpoints) ** 2
    kernels = [np.exp(-np.minimum(squared_distances / (2 * sigma**2), 50)) for sigma in (_JITTER_SIGMA, _TREND_SIGMA)]

    if _shows_near_surface(motion, ~first_half):
        spans = [_Span(np.where(first_half, 1, 1e-4), _NEAR_FIRST_HALF_THRESHOLDS), _Span(1.0, _NEAR_WHOLE_THRESHOLDS)]
    else:
        spans = [_Span(1.0, _THRESHOLDS, (first_half, ~first_half))]
    for span in spans:
        weights = intervals * reliability * span.weights
        narrow_mean, wide_mean = (kernel * weights / (kernel @ weights)[:, None] for kernel in kernels)
        band_pass = narrow_mean - wide_mean
        observed, measured = image_rates @ band_pass.T, np.tensordot(gyroscope_rates, band_pass, (2, 1))
        # Partial gain control, so that the fastest moment does not decide alone.
        local_energy = wide_mean @ (observed * observed).sum(axis=0)
        weights = weights / (local_energy + 0.05 * (local_energy @ weights) / weights.sum() + 1e-9) ** 0.7
        scale = np.sqrt(weights * covered)[:, None]
        observed, measured = observed * scale, measured * scale
        covariances = observed @ measured.mT
        for fit_axes, threshold in zip((_fit_parallel_axes, _fit_free_axes), span.thresholds, strict=True):
            score, index = _score_best_offset(observed, fit_axes(covariances) @ measured, span.required_parts)
            yield Agreement(score / threshold, float(_CLOCK_OFFSETS[index]))


def _estimate_reliability(motion: ImageMotion, intervals: Signal) -> Signal:
    """Down-weight lost tracking, parallax (which lowers the correlation) and a near surface (which zooms)."""
    tracked = ((motion.correlation - 0.4) / 0.4).clip(1e-3, 1) ** 2
    return tracked / (1 + (10 * (1 - motion.correlation)) ** 2) / (1 + (3 * motion.zoom / intervals) ** 2)


def _shows_near_surface(motion: ImageMotion, pairs: Mask) -> bool:
    """Return whether the selected `pairs` zoom or lose tracking, as on the approach to a head."""
    return bool(
        motion.zoom[pairs].sum() >= _NEAR_SURFACE_ZOOM
        or motion.correlation[pairs].min(initial=1) < _NEAR_SURFACE_CORRELATION
    )


def _fit_parallel_axes(covariances: Signal) -> Signal:
    """Select the best of the 48 quarter turns and mirrorings for each (3, 3) covariance."""
    return _AXIS_PERMUTATIONS[(covariances.reshape(-1, 9) @ _AXIS_PERMUTATIONS.reshape(-1, 9).T).argmax(axis=1)]


def _fit_free_axes(covariances: Signal) -> Signal:
    """Solve the orthogonal Procrustes problem for each (3, 3) covariance."""
    left, _, right = np.linalg.svd(covariances)
    return left @ right


def _score_best_offset(observed: Signal, predicted: Signal, required_parts: tuple[Mask, ...]) -> tuple[float, int]:
    """Return the score and the index of the best clock offset. Both signals are (offsets, 3, N).

    The score is the Fisher transform of the concordance correlation, scaled by the effective sample size.
    """
    observed_energy, predicted_energy, products = (
        np.vecdot(left, right) for left, right in ((observed, observed), (predicted, predicted), (observed, predicted))
    )
    shift_gain = np.sqrt(observed_energy[:, :2].sum(axis=1) / (predicted_energy[:, :2].sum(axis=1) + 1e-12))
    gains = np.ones_like(products)
    gains[:, :2] = (shift_gain * _TYPICAL_FOCAL_LENGTH).clip(*_FOCAL_LENGTH_RANGE)[:, None] / _TYPICAL_FOCAL_LENGTH
    total_energy = (observed_energy / gains**2 + predicted_energy).sum(axis=1)
    concordance = 2 * (products / gains).sum(axis=1) / (total_energy + 1e-12)
    index = int(concordance.argmax())
    if concordance[index] <= 0:
        return 0.0, index
    signals = np.array([observed[index] / gains[index, :, None], predicted[index]])
    sample_size = _estimate_sample_size(signals)
    if sample_size < _MIN_SAMPLE_SIZE or not all(_agrees_weakly(signals[..., part]) for part in required_parts):
        return 0.0, index
    return float(np.arctanh(min(concordance[index], 0.999)) * sample_size**_SAMPLE_SIZE_EXPONENT), index


def _agrees_weakly(signals: Signal) -> bool:
    """Return whether two (3, N) signals reach `_MIN_PART_CONCORDANCE`."""
    return bool(2 * np.vdot(*signals) >= _MIN_PART_CONCORDANCE * np.vdot(signals, signals))


def _estimate_sample_size(signals: Signal) -> float:
    """Estimate the independent samples in two (3, N) signals: Bartlett's formula times Kish's effective size."""
    first, second = (np.abs(np.fft.fft(signals, 2 * signals.shape[2])) ** 2).sum(axis=1)
    energy = (signals**2).sum(axis=(0, 1))
    return float(first.sum() * second.sum() / (first @ second) / len(first) * energy.sum() ** 2 / (energy @ energy))
