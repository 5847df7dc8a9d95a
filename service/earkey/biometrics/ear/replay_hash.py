"""A hash that identifies a photo after cropping, rescaling, rotation, tone changes and noise.

The hash is the blurred gray level at the points of a coarse and a fine grid around the ear. A probe is registered to
it by Lucas-Kanade alignment. A copy then leaves almost no residual, while a new photo of the same ear differs by
parallax and lighting. The detected pose only initializes the alignment, so hashes stay valid when the models change.

The grids, blurs and byte layout are a storage format.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.geometry import (
    Affine,
    GrayImage,
    compute_view_transform,
    get_pose_height,
    make_centered_pose,
    warp_image,
)
from earkey.biometrics.ear.replay_alignment import Fit, Grid, PyramidLevel

# The points are denser near the center, which a tight crop keeps.
_COARSE_GRID = Grid([0.03, 0.135, 0.275], [0.04, 0.145, 0.26, 0.385], sigma=0.042)
_FINE_GRID = Grid([0.025, 0.11, 0.23, 0.37], [0, 0.09, 0.19, 0.3, 0.41, 0.525], sigma=0.02)
# One byte for each coarse point, then one for each fine point. A fine point outside the photo is 0.
HASH_SIZE = _COARSE_GRID.point_count + _FINE_GRID.point_count

# The fine residual, relative to the change of the gray level across one sigma, below which a photo is a copy.
_RESIDUAL_TOLERANCE = 0.05
# Rounding and compression leave more in a small ear, so below this height in pixels the tolerance grows.
_FULL_RESOLUTION_EAR_HEIGHT = 130
_MAX_RESOLUTION_FACTOR = 4
# The tolerance also admits the share of the probe's own noise that survives the fine blur (0.15), with some margin.
_NOISE_TOLERANCE = 0.28

_CANVAS_SIZE = (120, 144)
_CANVAS_EAR_HEIGHT = 96
_CANVAS_POSE = make_centered_pose(_CANVAS_SIZE, _CANVAS_EAR_HEIGHT, _CANVAS_EAR_HEIGHT)
_COARSE_SCALE = 1 / 3
_NOISE_PIXELS = np.s_[32:112:2, 36:84:2]

_MAX_ITERATIONS = 6
_SHORTLIST_SIZE = 300  # After the first iteration, only so many of the nearest hashes are searched.
_COARSE_CONVERGENCE_STEP = 0.2  # in sigmas
_FINE_CONVERGENCE_STEP = 0.1
# Alignment is abandoned above this residual. The linearization error is allowed for, in proportion to the step.
_MAX_CANDIDATE_RESIDUAL = 0.15
_LINEARIZATION_ERROR = 0.55
_IDENTITY = np.eye(3)
_MIRROR = np.diag([-1.0, 1.0, 1.0])


class EarHasher:
    """Computes the hash of one photo, and compares the photo with the hashes of others."""

    def __init__(self, frame: GrayImage, pose: Affine) -> None:
        view = compute_view_transform(pose, _CANVAS_SIZE, _CANVAS_EAR_HEIGHT)
        self._canvas = warp_image(frame, view, _CANVAS_SIZE).astype(np.float32)
        fine = _blur(self._canvas, _FINE_GRID.sigma * _CANVAS_EAR_HEIGHT)
        coarse_ear_height = _COARSE_SCALE * _CANVAS_EAR_HEIGHT
        downscaled = cv2.resize(fine, None, fx=_COARSE_SCALE, fy=_COARSE_SCALE, interpolation=cv2.INTER_LINEAR)
        coarse = _blur(downscaled, math.sqrt(_COARSE_GRID.sigma**2 - _FINE_GRID.sigma**2) * coarse_ear_height)
        to_frame, frame_size = view @ _CANVAS_POSE, (frame.shape[1], frame.shape[0])
        self._coarse = PyramidLevel(_COARSE_GRID, coarse, coarse_ear_height, to_frame, frame_size)
        self._fine = PyramidLevel(_FINE_GRID, fine, _CANVAS_EAR_HEIGHT, to_frame, frame_size)
        shortfall = _FULL_RESOLUTION_EAR_HEIGHT / get_pose_height(pose)
        self._resolution_factor = min(max(shortfall, 1), _MAX_RESOLUTION_FACTOR)

    def compute_hash(self) -> bytes:
        coarse, _ = self._coarse.sample(_IDENTITY)
        fine, visible = self._fine.sample(_IDENTITY)
        return _quantize(coarse[0]).tobytes() + (_quantize(fine[0]) * visible).tobytes()

    def compute_min_distance(self, hashes: NDArray[np.uint8]) -> float:
        """Return the smallest residual against (N, HASH_SIZE) hashes, over the tolerance: below 1 is a copy.

        The value is infinite if no hash is close, and approximate if it is well above 1.
        """
        if not len(hashes):
            return math.inf
        nearest, fit = self._align_to_nearest(hashes)
        if fit.residual > _MAX_CANDIDATE_RESIDUAL * self._resolution_factor:
            return math.inf
        for _ in range(_MAX_ITERATIONS):
            fit = self._fine.linearize(fit.alignment).fit(nearest[_COARSE_GRID.point_count :])
            if fit.step < _FINE_CONVERGENCE_STEP or fit.residual > _MAX_CANDIDATE_RESIDUAL + fit.step:
                break
        noise_tolerance = _NOISE_TOLERANCE * self._estimate_noise() / fit.gradient
        return fit.residual / math.hypot(_RESIDUAL_TOLERANCE * self._resolution_factor, noise_tolerance)

    def _estimate_noise(self) -> float:
        """Return the standard deviation of white noise around the ear, by Immerkaer's operator and a median."""
        responses = np.abs(cv2.Sobel(self._canvas, -1, 2, 2)[_NOISE_PIXELS]).ravel()
        return float(np.partition(responses, len(responses) // 2)[len(responses) // 2]) / (6 * 0.6745)

    def _align_to_nearest(self, hashes: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], Fit]:
        """On the coarse grid, repeatedly choose the hash with the least tangent distance and align to it."""
        values = hashes[:, : _COARSE_GRID.point_count].astype(np.float32).T
        squares = values * values
        alignment = _IDENTITY
        orders = _COARSE_GRID.point_orders  # The first search is also mirrored: another model may pick the other side.
        for _ in range(_MAX_ITERATIONS):
            model = self._coarse.linearize(alignment)
            distances = model.compute_tangent_distances(values, squares, orders)
            is_mirrored, index = divmod(int(distances.argmin()), len(hashes))
            if is_mirrored:
                model = self._coarse.linearize(_MIRROR)
            nearest = hashes[index]
            fit = model.fit(nearest[: _COARSE_GRID.point_count])
            max_residual = _MAX_CANDIDATE_RESIDUAL + _LINEARIZATION_ERROR * fit.step
            if fit.step < _COARSE_CONVERGENCE_STEP or fit.residual > max_residual:
                break
            alignment, orders = fit.alignment, orders[:1]
            if len(hashes) > _SHORTLIST_SIZE:
                shortlist = distances[is_mirrored].argpartition(_SHORTLIST_SIZE)[:_SHORTLIST_SIZE]
                hashes, values, squares = hashes[shortlist], values[:, shortlist], squares[:, shortlist]
        return nearest, fit


def _blur(image: cv2.typing.MatLike, sigma: float) -> Features:
    size = 2 * round(2.5 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(image, (size, size), sigma), np.float32)


def _quantize(values: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Map the values' range to 1..255."""
    low = values.min()
    return (1.5 + (values - low) * (254 / (values.max() - low + 1e-6))).astype(np.uint8)
