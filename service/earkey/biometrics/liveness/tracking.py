"""Global image motion between consecutive frames: cross-correlation, then inverse compositional Lucas-Kanade.

All frame pairs are processed as one batch. Points are complex numbers x + iy relative to the frame center, so a
similarity transform is `point * rotation + shift`, where the modulus of `rotation` is the zoom.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.liveness.pyramid import Images, Pyramid

type Complex = NDArray[np.complex128]

_COARSE_ITERATIONS, _FINE_ITERATIONS = 2, 2
_MIN_OVERLAP = 0.35  # share of a frame that must remain in view in the next one
_OUTLIER_RESIDUAL = 0.5  # scale of the Cauchy weights, in units of local contrast


@dataclass(frozen=True)
class ImageMotion:
    """One row for each pair of frames."""

    increments: NDArray[np.float64]  # (N, 3): x and y shift in frame diagonals, and roll in radians
    zoom: NDArray[np.float64]  # (N,) natural logarithm of the scale change
    correlation: NDArray[np.float64]  # (N,) of the two textures after alignment

    @property
    def displacement(self) -> NDArray[np.float64]:
        """(N,) root mean square displacement of the pixels, in frame diagonals."""
        x, y, roll = self.increments.T
        return np.sqrt(x**2 + y**2 + (roll**2 + self.zoom**2) / 12)

    def select_frames(self, indices: NDArray[np.intp]) -> Self:
        """Return the motion between the frames at ascending `indices`, which include the first and the last."""
        starts = indices[:-1]
        return type(self)(
            np.add.reduceat(self.increments, starts),
            np.add.reduceat(self.zoom, starts),
            np.minimum.reduceat(self.correlation, starts),
        )


def estimate_image_motion(frames: Pyramid) -> ImageMotion:
    """Estimate the similarity transform from each of two or more frames to the next."""
    shift = _find_correlation_peaks(frames.coarse)
    rotation, shift, _ = _refine_transforms(frames.coarse, np.ones_like(shift), shift, _COARSE_ITERATIONS)
    rotation, shift, correlation = _refine_transforms(frames.fine, rotation, 2 * shift, _FINE_ITERATIONS)
    shift = shift / np.sqrt(rotation) / np.hypot(*frames.fine.shape[1:])  # in the axes of the interval's midpoint
    increments = np.column_stack([shift.real, shift.imag, np.angle(rotation)])
    return ImageMotion(increments, np.log(np.abs(rotation)), correlation)


def _find_correlation_peaks(textures: Images) -> Complex:
    """Return the whole-pixel shift of each pair, up to half of a frame."""
    _, height, width = textures.shape
    shape = (cv2.getOptimalDFTSize(height * 3 // 2), cv2.getOptimalDFTSize(width * 3 // 2))
    spectra = np.fft.rfft2(textures, shape)
    surfaces = np.fft.irfft2(spectra[1:] * spectra[:-1].conj(), shape)
    rows, columns = (np.fft.fftfreq(side, 1 / side) for side in shape)
    overlap = np.outer(1 - np.abs(rows) / height, 1 - np.abs(columns) / width)
    surfaces *= np.where(overlap >= _MIN_OVERLAP, overlap**-0.5, 0).astype(np.float32)
    row, column = np.divmod(surfaces.reshape(len(surfaces), -1).argmax(axis=1), shape[1])
    return columns[column] + 1j * rows[row]


def _refine_transforms(
    textures: Images, rotation: Complex, shift: Complex, iteration_count: int
) -> tuple[Complex, Complex, NDArray[np.float64]]:
    """Run Gauss-Newton steps with Cauchy weights. Return the transforms and the correlation before the last step."""
    first, second = textures[:-1], textures[1:]
    pair_count, height, width = first.shape
    center_x, center_y = (width - 1) / 2, (height - 1) / 2
    x, y, _ = points = _build_interior_points(height, width)
    templates = first[:, 1:-1, 1:-1].reshape(pair_count, -1)
    gradient_x = (first[:, 1:-1, 2:] - first[:, 1:-1, :-2]).reshape(pair_count, -1) / 2
    gradient_y = (first[:, 2:, 1:-1] - first[:, :-2, 1:-1]).reshape(pair_count, -1) / 2
    # Four rows of the Jacobian, then the residual: one product gives both sides of the normal equations.
    system = np.array(
        [gradient_x, gradient_y, gradient_x * x + gradient_y * y, gradient_y * x - gradient_x * y, templates]
    )
    targets = second.reshape(-1, width)
    row_offsets = (center_y + height * np.arange(pair_count, dtype=np.float32))[:, None]
    damping = np.diag([1, 1, x.size / 6, x.size / 6]) * x.size * 1e-4
    for _ in range(iteration_count):
        map_x = np.array([rotation.real, -rotation.imag, shift.real], np.float32).T @ points
        map_y = np.array([rotation.imag, rotation.real, shift.imag], np.float32).T @ points
        visible = ((np.abs(map_x) < center_x) & (np.abs(map_y) < center_y)).astype(np.float32)
        warped = np.asarray(cv2.remap(targets, map_x + center_x, map_y + row_offsets, cv2.INTER_LINEAR))
        residuals = np.subtract(warped, templates, out=system[4])
        weights = visible / (1 + residuals * residuals / _OUTLIER_RESIDUAL**2)
        normal = np.vecdot((system[:4] * weights)[:, None], system).transpose(2, 0, 1)
        step = np.linalg.solve(normal[..., :4] + damping, normal[..., 4:])[..., 0]
        rotation = rotation * np.exp(-(step[:, 2] + 1j * step[:, 3]).astype(np.complex128))
        shift = shift - rotation * (step[:, 0] + 1j * step[:, 1])
    warped, templates = warped * visible, templates * visible
    energy = np.vecdot(warped, warped) * np.vecdot(templates, templates)
    correlation = np.vecdot(warped, templates) / np.sqrt(energy + 1e-6)
    return rotation, shift, np.where(visible.mean(axis=1) >= _MIN_OVERLAP, correlation, 0).astype(np.float64)


@lru_cache(maxsize=16)
def _build_interior_points(height: int, width: int) -> NDArray[np.float32]:
    """Return (3, P) homogeneous coordinates, relative to the center, of the pixels that have four neighbors."""
    rows, columns = np.mgrid[1 : height - 1, 1 : width - 1].reshape(2, -1)
    return np.array([columns - (width - 1) / 2, rows - (height - 1) / 2, np.ones_like(rows)], np.float32)
