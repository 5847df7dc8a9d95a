"""The ear descriptors that the paper compares, and the interpretations of its strip formula.

The formula is v1.v2.v3.v4.v5.v6.v7 + v2.v3.v6 + v2.v3.v4.v5.v6 + v2.v3.v6.v7, with neither operator defined.
Each pooling function returns (alternatives, values). The distance of two ears is the minimum over alternatives.
"""

from collections.abc import Callable

import numpy as np

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.geometry import GrayImage
from earkey.biometrics.ear.lpq import OCCLUSION_CASES, compute_histogram, compute_strip_histograms, concatenate_cases

type Pooling = Callable[[GrayImage], Features]  # From a texture code for each pixel.

_CLOCKWISE_OFFSETS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_CASE_MASKS = np.array([np.isin(np.arange(7), case) for case in OCCLUSION_CASES], np.float32)[..., None]  # (4, 7, 1)


def compute_lbp_codes(gray: GrayImage) -> GrayImage:
    """Local Binary Patterns: a bit for each of a pixel's 8 neighbors that is at least as bright."""
    padded, (height, width) = np.pad(gray, 1, mode="reflect"), gray.shape
    brighter = [padded[y : y + height, x : x + width] >= gray for y, x in _CLOCKWISE_OFFSETS]
    return np.packbits(brighter, axis=0, bitorder="little")[0]


def pool_whole_ear(codes: GrayImage) -> Features:
    return compute_histogram(codes)[None]


def pool_concatenated_strips(codes: GrayImage) -> Features:
    return concatenate_cases(compute_strip_histograms(codes))[None]


def _pool_nearest_case(codes: GrayImage) -> Features:
    """Normalized by each case's strip count. Otherwise the shortest case would always be the nearest."""
    return (compute_strip_histograms(codes) * _CASE_MASKS / np.sqrt(_CASE_MASKS.sum(axis=1, keepdims=True))).reshape(
        4, -1
    )


def _multiply_strips(codes: GrayImage) -> Features:
    return np.where(_CASE_MASKS, compute_strip_histograms(codes), 1).prod(axis=1)


def _sum_strips(codes: GrayImage) -> Features:
    return (compute_strip_histograms(codes) * _CASE_MASKS).sum(axis=1)


FORMULA_INTERPRETATIONS: dict[str, Pooling] = {
    "`.` and `+` both concatenate (served)": pool_concatenated_strips,
    "`.` concatenates, `+` takes the nearest case": _pool_nearest_case,
    "`.` adds bins, `+` concatenates": lambda codes: _sum_strips(codes).reshape(1, -1),
    "`.` multiplies bins, `+` concatenates": lambda codes: _multiply_strips(codes).reshape(1, -1),
    "`.` multiplies bins, `+` adds them": lambda codes: _multiply_strips(codes).sum(axis=0)[None],
    "No formula: each strip once": lambda codes: compute_strip_histograms(codes).reshape(1, -1),
}
