"""Matches the whole-frame perceptual hashes in replay histories of format version 1.

Photos that were accepted are not stored, so these hashes cannot be converted. They survive re-encoding, resizing,
mirroring and quarter turns, but not cropping.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.geometry import GrayImage

_FREQUENCY_COUNT = 16  # The hash is the signs of the lowest 16 x 16 DCT coefficients.
HASH_SIZE = _FREQUENCY_COUNT**2 // 8
# In bits of 256. A re-encoded or resized photo differs in up to 7, and two back-to-back photos in 13 or more.
_MAX_HAMMING_DISTANCE = 9

# Mirroring an axis negates its odd frequencies: no flip, either, or both.
_ODD_ROWS, _ODD_COLUMNS = np.indices((_FREQUENCY_COUNT, _FREQUENCY_COUNT), np.uint8) % 2
_FLIPS = np.stack([0 * _ODD_ROWS, _ODD_ROWS, _ODD_COLUMNS, _ODD_ROWS ^ _ODD_COLUMNS])


def contains_frame(hashes: NDArray[np.uint8], frame: GrayImage) -> bool:
    """Return whether one of the (N, HASH_SIZE) hashes is of this frame."""
    height, width = frame.shape
    signs = _compute_dct_basis(height) @ frame.astype(np.float32) @ _compute_dct_basis(width).T > 0
    variants = np.packbits(np.concatenate([signs ^ _FLIPS, signs.T ^ _FLIPS]).reshape(8, -1), axis=1).view(np.uint64)
    words = hashes.view(np.uint64).T.copy()
    return bool(
        np.bitwise_count(variants[:, :, None] ^ words).sum(axis=1, dtype=np.uint16).min() <= _MAX_HAMMING_DISTANCE
    )


@lru_cache(64)
def _compute_dct_basis(pixel_count: int) -> Features:
    phases = np.outer(np.arange(_FREQUENCY_COUNT), np.arange(pixel_count) + 0.5)
    return np.cos(np.pi / pixel_count * phases).astype(np.float32)
