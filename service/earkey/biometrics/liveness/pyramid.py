"""Two-level texture pyramids of a stack of frames.

Separable filters run as matrix products over the whole stack, so that no filter crosses a frame boundary.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

type Images = NDArray[np.float32]  # (N, height, width)

_FINE_PIXEL_COUNT = 770
_ANTIALIAS_SIGMA = 0.6  # output pixels
_BACKGROUND_SIGMA = 2.5  # pixels
_NOISE_VARIANCE = 4.0  # gray levels squared; weaker texture is not amplified to unit contrast
_MIN_TEXTURE_ENERGY = 0.1  # mean square of a texture; 1 is the maximum, and sensor noise alone gives about 0.05


@dataclass(frozen=True)
class Pyramid:
    fine: Images
    coarse: Images  # half of the size

    @classmethod
    def from_frames(cls, frames: NDArray[np.uint8], aspect_ratio: float) -> Self:
        """Resize (N, height, width) frames to a size that depends only on `aspect_ratio`, a width over a height."""
        height, width = (round((_FINE_PIXEL_COUNT * aspect_ratio**power) ** 0.5 / 2) for power in (-1, 1))
        fine = _apply_gaussian(frames.astype(np.float32), 2 * height, 2 * width, _ANTIALIAS_SIGMA)
        coarse = _apply_gaussian(fine, height, width, _ANTIALIAS_SIGMA)
        return cls(_normalize_contrast(fine), _normalize_contrast(coarse))

    def __getitem__(self, indices: NDArray[np.intp]) -> Self:
        return type(self)(self.fine[indices], self.coarse[indices])

    def interleave(self, other: Self) -> Self:
        """Return the frames of `self` at the even indices, and those of `other` at the odd ones."""
        levels = ((self.fine, other.fine), (self.coarse, other.coarse))
        return type(self)(*(np.stack(pair, axis=1).reshape(-1, *pair[0].shape[1:]) for pair in levels))

    def find_textured_frames(self) -> NDArray[np.bool_]:
        """Return (N,), false for a frame that is dark, saturated or shows a bare wall."""
        pixels = self.fine.reshape(len(self.fine), -1)
        return np.vecdot(pixels, pixels) >= _MIN_TEXTURE_ENERGY * pixels.shape[1]


def compute_correlations(first: Images, second: Images) -> NDArray[np.float32]:
    """Return the (len(first), len(second)) normalized correlations of textures, without alignment."""
    left, right = first.reshape(len(first), -1), second.reshape(len(second), -1)
    return left @ right.T / np.sqrt(np.outer(np.vecdot(left, left), np.vecdot(right, right)) + 1e-6)


def _normalize_contrast(images: Images) -> Images:
    """Apply local contrast normalization, which removes exposure changes, vignetting and the dominance of lamps."""
    _, height, width = images.shape
    detail = images - _apply_gaussian(images, height, width, _BACKGROUND_SIGMA)
    return detail / np.sqrt(_apply_gaussian(detail * detail, height, width, _BACKGROUND_SIGMA) + _NOISE_VARIANCE)


def _apply_gaussian(images: Images, height: int, width: int, sigma: float) -> Images:
    count, input_height, input_width = images.shape
    narrowed = images.reshape(-1, input_width) @ _build_gaussian_matrix(input_width, width, sigma).T
    return _build_gaussian_matrix(input_height, height, sigma) @ narrowed.reshape(count, input_height, width)


@lru_cache(maxsize=64)
def _build_gaussian_matrix(input_size: int, output_size: int, sigma: float) -> NDArray[np.float32]:
    """Return (output_size, input_size) weights whose rows sum to 1. `sigma` is in output pixels."""
    positions = (np.arange(input_size) + 0.5) * output_size / input_size - 0.5
    distances = (positions - np.arange(output_size)[:, None]) / sigma
    weights = np.exp(-0.5 * distances**2) * (np.abs(distances) < 5)  # Denormal weights would slow the products.
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
