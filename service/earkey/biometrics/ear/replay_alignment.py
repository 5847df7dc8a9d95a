"""Lucas-Kanade alignment of a blurred photo to gray levels that were sampled on a grid.

Coordinates are in ear heights from the ear's center. An alignment is the affine map from the grid to those coordinates.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.geometry import Affine, Size, get_pose_height, make_pose

_MARGIN_SIGMAS = 2  # Nearer to the photo's edge, the blur depends on pixels that a crop removes.
_MIN_VISIBLE_COUNT = 24
_MIN_POINT_COUNT = 18  # for a fit, of the points that are visible in both photos
_REGRESSOR_COUNT = 12
_RIDGE = 1e-3 * np.eye(_REGRESSOR_COUNT)  # Keeps the normal equations of a featureless photo solvable.

# Center, right, left, below and above, in sigmas, and the finite differences that give value, dx, dy, dxx and dyy.
_STENCIL_STEP = 0.6
_STENCIL = _STENCIL_STEP * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
_DIFFERENCES = np.array(
    [[1, 0, 0, 0, 0], [0, 1, -1, 0, 0], [0, 0, 0, 1, -1], [-2, 1, 1, 0, 0], [-2, 0, 0, 1, 1]]
) / np.array([[1], [2 * _STENCIL_STEP], [2 * _STENCIL_STEP], [1], [1]])


class Grid:
    """Sample points, as homogeneous (3, point_count) columns."""

    def __init__(self, x_offsets: list[float], y_offsets: list[float], sigma: float) -> None:
        """Each offset is used with both signs."""
        xs, ys = (np.union1d(offsets, np.negative(offsets)) for offsets in (x_offsets, y_offsets))
        rows, columns = np.indices((len(ys), len(xs))).reshape(2, -1)
        centered = np.array([xs[columns], ys[rows]])
        stencils = (centered[:, None] + sigma * _STENCIL.T[:, :, None]).reshape(2, -1)
        self.sigma = sigma
        self.point_count = len(rows)
        self.points = np.vstack([centered, np.ones(self.point_count)])
        self.stencil_points = np.vstack([stencils, np.ones(stencils.shape[1])])
        self.point_orders = rows * len(xs) + np.array([columns, len(xs) - 1 - columns])  # As is, mirrored.


@dataclass(frozen=True)
class Fit:
    alignment: Affine
    residual: float  # RMS, as predicted for `alignment`, over `gradient`
    step: float  # RMS displacement of the points, in sigmas
    gradient: float = 1.0  # RMS change of the probe's gray level across one sigma


@dataclass(frozen=True)
class LinearModel:
    """What copies of the photo look like on a grid, to first order around one alignment."""

    grid: Grid
    alignment: Affine
    regressors: NDArray[np.float64]  # (12, point_count): gain; 6 affine, 2 blur and 2 tone terms; offset
    visible: NDArray[np.bool_]

    def fit(self, target: NDArray[np.uint8]) -> Fit:
        """Do one Gauss-Newton step toward the gray levels in `target`, where 0 is a missing point."""
        usable = self.visible & (target > 0)
        point_count = np.count_nonzero(usable)
        regressors, values = self.regressors * usable, target * usable
        normal_matrix = regressors @ regressors.T + _RIDGE
        coefficients = cv2.solve(normal_matrix, (regressors @ values)[:, None], flags=cv2.DECOMP_CHOLESKY)[1].ravel()
        gain = coefficients[0]
        if point_count < _MIN_POINT_COUNT or gain <= 0:
            return Fit(self.alignment, math.inf, 0.0)
        errors = coefficients @ regressors - values
        gradient = math.sqrt((normal_matrix[3, 3] + normal_matrix[6, 6]) / point_count)
        update = coefficients[1:7].reshape(2, 3) / gain
        displacements = (update @ self.grid.points).ravel()
        return Fit(
            self.alignment + self.alignment[:, :2] @ (self.grid.sigma * update),
            math.sqrt(errors @ errors / (point_count - _REGRESSOR_COUNT)) / (gain * gradient),
            math.sqrt(displacements @ displacements / self.grid.point_count),
            gradient,
        )

    def compute_tangent_distances(self, values: Features, squares: Features, orders: NDArray[np.intp]) -> Features:
        """Return the squared error that `fit` would leave, for each order of the points and each column of `values`."""
        regressors = self.regressors * self.visible
        cholesky_factor = np.linalg.cholesky(regressors @ regressors.T + _RIDGE)
        basis = cv2.solve(cholesky_factor, regressors)[1].astype(np.float32)
        projections = basis.T[orders].mT @ values
        energies = self.visible[orders].astype(np.float32) @ squares
        return np.asarray(energies - np.einsum("kij,kij->kj", projections, projections))


class PyramidLevel:
    """A photo at the blur of one grid."""

    def __init__(self, grid: Grid, image: Features, ear_height: float, to_frame: Affine, frame_size: Size) -> None:
        """`image` has the ear upright in its center, `ear_height` pixels high. `to_frame` maps to the photo."""
        self.grid, self._image = grid, image
        self._to_image = make_pose((image.shape[1] - 1) / 2, (image.shape[0] - 1) / 2, ear_height, ear_height)[:2]
        margin = _MARGIN_SIGMAS * grid.sigma * get_pose_height(to_frame)
        x_scale, y_scale = (1 / max(side / 2 - margin, 1) for side in frame_size)
        # Maps the photo without its margin to -1..1.
        normalization = make_pose(-x_scale * frame_size[0] / 2, -y_scale * frame_size[1] / 2, x_scale, y_scale)
        self._to_unit_frame = normalization[:2] @ to_frame

    def sample(self, alignment: Affine) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return the (5, point_count) value and derivatives, and which points are inside the photo."""
        x, y = (self._to_image @ alignment @ self.grid.stencil_points).astype(np.float32).reshape(2, len(_STENCIL), -1)
        values = cv2.remap(self._image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        extents = np.abs(self._to_unit_frame @ alignment @ self.grid.points).max(axis=0)
        visible = extents < 1
        if np.count_nonzero(visible) < _MIN_VISIBLE_COUNT:
            # In a tight crop, use the innermost points even though the replicated border affects them.
            visible = extents <= np.partition(extents, _MIN_VISIBLE_COUNT)[_MIN_VISIBLE_COUNT]
        return _DIFFERENCES @ values, visible

    def linearize(self, alignment: Affine) -> LinearModel:
        derivatives, visible = self.sample(alignment)
        regressors = np.ones((_REGRESSOR_COUNT, self.grid.point_count))
        regressors[0] = derivatives[0] - derivatives[0].sum() / self.grid.point_count
        regressors[1:7] = (derivatives[1:3, None] * self.grid.points).reshape(6, -1)
        regressors[7:9] = derivatives[3:]
        regressors[9] = regressors[0] ** 2 / 128
        regressors[10] = regressors[3] ** 2 + regressors[6] ** 2
        return LinearModel(self.grid, alignment, regressors, visible)
