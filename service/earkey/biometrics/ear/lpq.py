"""The paper's ear descriptor: Local Phase Quantization histograms of seven strips, combined against occlusion.

LPQ is by Ojansivu and Heikkilä (2008); the strips are by Cherifi, Amroun and Omar (2021).
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Features

# The paper gives no image size, window or histogram norm. These had the lowest error of 64 combinations on EarVN.
SIZE = (64, 96)  # width, height
WINDOW = 9
NEIGHBOR_CORRELATION = 0.9  # LPQ's standard model of adjacent pixels

# Which strips show the ear when nothing, hair and an earring, an earring, or hair hides part of it.
# 0 to 3 are the vertical strips from the left, 4 to 6 the horizontal ones from the top.
OCCLUSION_CASES = ((0, 1, 2, 3, 4, 5, 6), (1, 2, 5), (1, 2, 3, 4, 5), (1, 2, 5, 6))

# Concatenating the cases repeats strips. A strip scaled by the root of its count gives the same Euclidean distance.
_STRIP_WEIGHTS = np.sqrt(np.bincount(np.concatenate(OCCLUSION_CASES)), dtype=np.float32)[:, None]

# Rounding errors on a uniform patch must not set bits. Responses to texture are in the hundreds.
_ROUNDING_TOLERANCE = 0.05


def extract_lpq_features(crop: NDArray[np.uint8]) -> Features:
    """Return (1792,) values, whose Euclidean distance equals that of the paper's concatenated occlusion cases."""
    return concatenate_cases(compute_strip_histograms(compute_lpq_codes(preprocess_crop(crop))))


def preprocess_crop(crop: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Resize, gray, median filter, equalize. `crop` is (H, W, 3) RGB or (H, W) gray."""
    resized = cv2.resize(crop, SIZE, interpolation=cv2.INTER_AREA)
    gray = cv2.cvtColor(resized, cv2.COLOR_RGB2GRAY) if resized.ndim == 3 else resized
    return np.asarray(cv2.equalizeHist(cv2.medianBlur(gray, 3)), np.uint8)


def compute_lpq_codes(gray: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return one byte for each pixel: the signs of its window's decorrelated spectrum. Borders are mirrored."""
    codes = np.zeros(gray.shape, np.uint8)
    pixels = gray.astype(np.float32)
    for bit, kernel in enumerate(_build_kernels()):
        codes |= (cv2.filter2D(pixels, -1, kernel) > _ROUNDING_TOLERANCE).view(np.uint8) << bit
    return codes


def compute_histogram(codes: NDArray[np.uint8]) -> Features:
    """(256,), of unit length."""
    counts = np.bincount(codes.ravel(), minlength=256).astype(np.float32)
    return counts / np.linalg.norm(counts)


def compute_strip_histograms(codes: NDArray[np.uint8]) -> Features:
    """(7, 256): four vertical strips, then three horizontal ones."""
    return np.stack(
        [compute_histogram(strip) for strip in (*np.array_split(codes, 4, axis=1), *np.array_split(codes, 3))]
    )


def concatenate_cases(strips: Features) -> Features:
    return (strips * _STRIP_WEIGHTS).ravel()


@cache
def compute_decorrelation() -> NDArray[np.float64]:
    """(8, 8): the rotation that makes the eight spectral values independent under the pixel model."""
    positions = np.indices((WINDOW, WINDOW)).reshape(2, -1).T
    pixel_covariance = NEIGHBOR_CORRELATION ** np.linalg.norm(positions[:, None] - positions, axis=2)
    # Symmetry makes pairs of eigenvalues equal, and an eigenvector's sign is arbitrary, so LAPACK builds could give
    # different codes for one photo. Unequal scales separate the pairs, and a reference direction fixes the signs.
    basis = _build_fourier_basis() * (1 + 1e-4 * np.arange(8))[:, None]
    rotation = np.linalg.eigh(basis @ pixel_covariance @ basis.T).eigenvectors.T
    return rotation * np.sign(rotation @ 3.0 ** np.arange(8))[:, None]


def _build_fourier_basis() -> NDArray[np.float64]:
    """(8, WINDOW²): real and imaginary parts at the four lowest frequencies of a window."""
    y, x = np.indices((WINDOW, WINDOW)).reshape(2, -1) - WINDOW // 2
    waves = np.exp(-2j * np.pi / WINDOW * np.array([x, y, x + y, x - y]))
    return np.stack([waves.real, waves.imag], axis=1).reshape(8, -1)


@cache
def _build_kernels() -> Features:
    return (compute_decorrelation() @ _build_fourier_basis()).reshape(8, WINDOW, WINDOW).astype(np.float32)
