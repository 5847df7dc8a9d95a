"""A hash that identifies a gesture after trimming, time stretching, scaling, rotation and added noise.

The hash is the smoothed acceleration at 38 points over the 2.3 s around the center of the movement. A probe is fitted
to it by least squares, and a copy leaves only its noise as the residual. The gyroscope is not used, so dropping or
swapping it changes nothing.

The points, smoothing and byte layout are a storage format.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Features
from earkey.biometrics.gesture.sample import Gesture

type _Array = NDArray[np.float64]

# Times are in samples of the gesture.
_POINT_COUNT = 38
_POINT_OFFSETS = 3 * (np.arange(_POINT_COUNT) - (_POINT_COUNT - 1) / 2)
_SMOOTHING_SIGMA = 3.5
_EDGE_MARGIN = 3  # Smoothing is one-sided at the ends, so they get no point.
_CENTER_LAG = 8

# Layout: the minimum of each axis, then the maximum, as int16; then each axis's points as levels between the two.
# Level 0 is a point outside the gesture.
_HEADER_SIZE = 12
_BOUND_UNITS = 128  # per m/s²
_LEVEL_COUNT = 254
HASH_SIZE = _HEADER_SIZE + 3 * _POINT_COUNT

# The coarse search correlates the differences between every second point, for each pair of stretch and shift.
_STRETCHES, _SHIFTS = np.reshape(np.meshgrid(np.exp(np.linspace(-0.16, 0.16, 7)), np.arange(-12.0, 13, 2)), (2, -1))
_SEARCH_TIMES = (_SHIFTS[:, None] + _STRETCHES[:, None] * _POINT_OFFSETS[::2]).astype(np.float32)
_MIN_CORRELATION = 0.85
_CANDIDATE_COUNT = 8
_MAX_REFINED_DISTANCES = (5, 2.5, 2)  # The best candidate gets another step while its distance is below these.
_MAX_STRETCH = 1.33
_MIN_OVERLAP = 0.6  # of the hash's points

# The fit's parameters: shift, stretch, and an affine map of the axes. Row i of _AXIS_MAPS takes (x, y, z, 1) to the
# regressor of one parameter of that map: gain, 3 offsets, 2 gains of single axes and 3 small rotations.
_AXIS_MAPS = np.zeros((9, 3, 4))
_AXIS_MAPS[0, :, :3] = _AXIS_MAPS[1:4, :, 3] = np.eye(3)
_AXIS_MAPS[4, 0, 0] = _AXIS_MAPS[5, 1, 1] = 1
_AXIS_MAPS[6:, :, :3] = np.cross(np.eye(3)[:, None], np.eye(3))
_PARAMETER_COUNT = 2 + len(_AXIS_MAPS)
# So many parameters would fit any two short movements, so these get no gains of single axes and no rotation.
_SHORT_POINT_COUNT = 12
_RIDGES = np.array([np.diag([1e-6] * _PARAMETER_COUNT), np.diag([1e-6] * 6 + [1e6] * (_PARAMETER_COUNT - 6))])

# The tolerance, an RMS in m/s², grows with the evidence: the movement's standard deviation and the overlap.
_RELATIVE_TOLERANCE = 0.002
_MIN_DEVIATION = 1.0  # m/s²
# It also admits the share of the probe's own white noise that survives smoothing (0.28), with a margin
# because the estimate of that noise is a minimum.
_NOISE_TOLERANCE = 0.5
_NOISE_WINDOW = 25
# The limit of that allowance, as a ratio to the tolerance without it, by overlap: tremor also looks like noise.
_MAX_NOISE_RATIOS = np.interp(np.arange(_POINT_COUNT + 1), (13, 23), (0, 2.75))
# More hashes give more chances of a false match, so beyond this count the limit falls with its fourth root.
_SHORT_HISTORY_SIZE = 50


@dataclass(frozen=True)
class _Fits:
    """One value for each candidate."""

    shifts: _Array
    stretches: _Array
    distances: _Array  # as predicted for the new shifts and stretches


class GestureHasher:
    """Computes the hash of one gesture, and compares the gesture with the hashes of others."""

    def __init__(self, gesture: Gesture) -> None:
        self._acceleration = gesture.accelerometer
        self._center = _compute_center(gesture.accelerometer)
        self._smoothed = self._smooth(1.0)

    def compute_hash(self) -> bytes:
        values, _, present = self._sample(self._smoothed, np.zeros(1), np.ones(1))
        outline = values[0, :, present[0]]
        bounds = np.array([np.floor(outline.min(axis=0) * _BOUND_UNITS), outline.max(axis=0) * _BOUND_UNITS + 1])
        bounds = bounds.clip(-32767, 32767).astype("<i2")
        low, high = bounds[:, :, None] / _BOUND_UNITS
        levels = (1.5 + ((values[0] - low) / (high - low + 1e-9)).clip(0, 1) * _LEVEL_COUNT) * present
        return bytes(bounds.tobytes() + levels.astype(np.uint8).tobytes())

    def compute_min_distance(self, hashes: NDArray[np.uint8]) -> float:
        """Return the smallest residual against (N, HASH_SIZE) hashes, over the tolerance: below 1 is a copy.

        The value is infinite if no hash is close, and approximate if it is well above 1.
        """
        if not len(hashes):
            return math.inf
        correlations = self._compute_search_templates() @ _compute_search_features(hashes)
        peaks = correlations.max(axis=0)
        indices = peaks.argpartition(-min(_CANDIDATE_COUNT, len(peaks)))[-_CANDIDATE_COUNT:]
        indices = indices[peaks[indices] > _MIN_CORRELATION]
        if not len(indices):
            return math.inf
        warps = correlations[:, indices].argmax(axis=0)
        targets, present = _decode_hashes(hashes[indices])
        noise_ratios = _MAX_NOISE_RATIOS * min(1, _SHORT_HISTORY_SIZE / len(hashes)) ** 0.25
        fits = self._fit(self._smoothed, targets, present, _SHIFTS[warps], _STRETCHES[warps], noise_ratios)
        best = fits.distances.argmin(keepdims=True)
        shifts, stretches, distance = fits.shifts[best], fits.stretches[best], float(fits.distances[best[0]])
        for max_distance in _MAX_REFINED_DISTANCES:
            if not 0.5 < distance < max_distance:
                break
            fits = self._fit(self._smooth(stretches[0]), targets[best], present[best], shifts, stretches, noise_ratios)
            shifts, stretches, distance = fits.shifts, fits.stretches, float(fits.distances[0])
        return distance

    def _smooth(self, stretch: float) -> Features:
        """Return the acceleration under a normalized Gaussian convolution, one sample longer at each end."""
        weighted = np.zeros((len(self._acceleration) + 2, 4), np.float32)
        weighted[1:-1, :3], weighted[1:-1, 3] = self._acceleration, 1
        sums = cv2.GaussianBlur(weighted, (1, 31), 0, sigmaY=stretch * _SMOOTHING_SIGMA, borderType=cv2.BORDER_CONSTANT)
        return np.asarray(sums[:, :3] / sums[:, 3:], np.float32)

    def _compute_search_templates(self) -> Features:
        """Return (warp_count, 54) unit vectors."""
        times = _SEARCH_TIMES + np.float32(self._center)
        values = cv2.remap(self._smoothed[None], times + 1, np.zeros_like(times), cv2.INTER_LINEAR)
        return _normalize_differences(np.ascontiguousarray(values.T, np.float32), self._is_in_range(times.T), 1).T

    def _is_in_range(self, times: NDArray[np.floating]) -> NDArray[np.bool_]:
        return (times >= _EDGE_MARGIN) & (times <= len(self._acceleration) - 1 - _EDGE_MARGIN)

    def _sample(
        self, smoothed: Features, shifts: _Array, stretches: _Array
    ) -> tuple[_Array, _Array, NDArray[np.bool_]]:
        """Return the (K, 3, points) values and slopes at K warps of the points, and the (K, points) in range."""
        times = (self._center + shifts)[:, None] + stretches[:, None] * _POINT_OFFSETS
        nearest = np.rint(times)
        neighbors = nearest.astype(np.intp) + np.arange(3)[:, None, None]
        before, middle, after = smoothed.take(neighbors, axis=0, mode="clip").transpose(0, 1, 3, 2)
        slopes, curvatures = (after - before) / 2, after + before - 2 * middle
        fractions = (times - nearest)[:, None]
        values = middle + fractions * (slopes + fractions / 2 * curvatures)
        return values, slopes, self._is_in_range(times)

    def _fit(
        self,
        smoothed: Features,
        targets: _Array,
        present: NDArray[np.bool_],
        shifts: _Array,
        stretches: _Array,
        noise_ratios: _Array,
    ) -> _Fits:
        """Do one Gauss-Newton step toward each of the (K, 3, points) targets."""
        count = len(targets)
        values, slopes, in_range = self._sample(smoothed, shifts, stretches)
        mask = (present & in_range)[:, None]
        overlaps = mask.sum(axis=(1, 2))
        homogeneous = np.concatenate([values * mask, mask], axis=1)
        slopes = (slopes * mask)[:, None]
        axis_terms = (_AXIS_MAPS.reshape(-1, 4) @ homogeneous).reshape(count, -1, 3, _POINT_COUNT)
        regressors = np.concatenate([slopes, slopes * _POINT_OFFSETS, axis_terms], axis=1)
        regressors = regressors.reshape(count, _PARAMETER_COUNT, -1)
        targets = targets * mask
        columns = targets.reshape(count, -1, 1)
        ridges = _RIDGES[(overlaps < _SHORT_POINT_COUNT).astype(np.intp)]
        coefficients = np.linalg.solve(regressors @ regressors.mT + ridges, regressors @ columns)
        errors = regressors.mT @ coefficients - columns

        value_counts = 3 * np.maximum(overlaps, 1)
        means = targets.sum(axis=2)
        variances = ((columns.mT @ columns).ravel() - 3 * (means * means).sum(axis=1) / value_counts) / value_counts
        tolerances = (_RELATIVE_TOLERANCE * (_MIN_DEVIATION + np.sqrt(np.abs(variances)))) ** 2 * overlaps
        tolerances += (
            np.minimum((_NOISE_TOLERANCE * self._noise) ** 2, noise_ratios[overlaps] ** 2 * tolerances) + 1e-12
        )
        distances = np.sqrt((errors.mT @ errors).ravel() / value_counts / tolerances)
        distances[overlaps < _MIN_OVERLAP * present.sum(axis=1)] = math.inf
        shift_steps, stretch_steps, gains = coefficients[:, :3, 0].T
        gains = np.maximum(gains, 0.5)
        return _Fits(
            shifts + shift_steps / gains,
            (stretches + stretch_steps / gains).clip(1 / _MAX_STRETCH, _MAX_STRETCH),
            distances,
        )

    @cached_property
    def _noise(self) -> float:
        """The standard deviation of white noise, from the third differences in the quietest window and axis."""
        differences = np.diff(self._acceleration, 3, axis=0)
        sums = (differences * differences).cumsum(axis=0, dtype=np.float64)
        window = min(_NOISE_WINDOW, len(sums) - 1)
        return math.sqrt((sums[window:] - sums[:-window]).min() / (20 * window))  # Differencing gains 20 in variance.


def _compute_center(acceleration: Features) -> float:
    """Return the centroid in time of the squared change, which weak movement at the ends barely shifts."""
    changes = acceleration[_CENTER_LAG:] - acceleration[:-_CENTER_LAG]
    weights = np.einsum("ij,ij->i", changes, changes, dtype=np.float64) + 1e-9
    return float(weights @ np.arange(len(weights)) / weights.sum() + _CENTER_LAG / 2)


def _get_bounds(hashes: NDArray[np.uint8]) -> tuple[Features, Features]:
    """Return the (N, 3) minimums and the size of a level, in m/s²."""
    bounds = hashes[:, :_HEADER_SIZE].view("<i2").astype(np.float32) / _BOUND_UNITS
    return bounds[:, :3], (bounds[:, 3:] - bounds[:, :3]) / _LEVEL_COUNT


def _decode_hashes(hashes: NDArray[np.uint8]) -> tuple[_Array, NDArray[np.bool_]]:
    """Return the (N, 3, points) outlines, and the (N, points) that are present."""
    minimums, level_sizes = _get_bounds(hashes)
    levels = hashes[:, _HEADER_SIZE:].reshape(-1, 3, _POINT_COUNT)
    return minimums[:, :, None] + (levels - 1.0) * level_sizes[:, :, None], levels[:, 0] > 0


def _compute_search_features(hashes: NDArray[np.uint8]) -> Features:
    """Return (54, N) unit vectors."""
    levels = np.ascontiguousarray(hashes[:, _HEADER_SIZE::2].T).reshape(3, -1, len(hashes))
    return _normalize_differences(levels, levels[0] > 0, np.ascontiguousarray(_get_bounds(hashes)[1].T)[:, None])


def _normalize_differences(
    values: NDArray[np.uint8] | Features, present: NDArray[np.bool_], scales: Features | float
) -> Features:
    """Map (3, points, N) values to (3 * (points - 1), N) unit vectors of differences, 0 where a point is absent."""
    differences: Features = np.subtract(values[:, 1:], values[:, :-1], dtype=np.float32)
    differences *= (present[1:] & present[:-1]).astype(np.float32)
    differences *= scales
    differences = differences.reshape(-1, values.shape[2])
    differences *= 1 / np.sqrt(np.einsum("ij,ij->j", differences, differences) + 1e-9)
    return differences
