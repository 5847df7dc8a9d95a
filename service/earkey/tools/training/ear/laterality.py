"""Unsupervised estimation of each ear's side, for data without side labels.

Mirroring an ear swaps its side, so the side is the first principal component of the part of a HOG descriptor that
changes sign under mirroring.
"""

from dataclasses import replace

import cv2
import numpy as np

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.geometry import GrayImage, make_pose
from earkey.biometrics.ear.sample import extract_crop
from earkey.tools.training.ear.dataset import Example

SIZE = (32, 48)
CELL_SIDE = 8
ORIENTATION_COUNT = 8


def assign_sides(examples: list[Example]) -> list[Example]:
    """Mirror poses so that every aligned crop has the face on its left."""
    crops = [extract_crop(example.image, example.pose, SIZE, extent=(1, 1)) for example in examples]
    antisymmetric = np.stack([_compute_hog(crop) - _compute_hog(crop[:, ::-1]) for crop in crops])
    covariance = antisymmetric.T @ antisymmetric / len(antisymmetric)
    signs = np.sign(antisymmetric @ np.linalg.eigh(covariance)[1][:, -1])
    ridge = np.eye(len(covariance)) * (np.trace(covariance) / len(covariance) + 1e-9)
    for _ in range(10):  # Self-trained discriminant analysis suppresses head tilt, which is also antisymmetric.
        signs = np.sign(antisymmetric @ np.linalg.solve(covariance + ridge, antisymmetric.T @ signs))
    # The eigenvector's sign is arbitrary. On average the cheek is brighter than the hair behind the ear.
    if signs @ [crop[:, :2].mean() - crop[:, -2:].mean() for crop in crops] < 0:
        signs = -signs
    mirror = make_pose(0, 0, -1, 1)
    return [
        replace(example, pose=example.pose @ mirror) if sign < 0 else example
        for example, sign in zip(examples, signs, strict=True)
    ]


def _compute_hog(crop: GrayImage) -> Features:
    gradient_y, gradient_x = np.gradient(cv2.GaussianBlur(crop.astype(np.float32), (3, 3), 0))
    orientations = np.rint(np.arctan2(gradient_y, gradient_x) / np.pi * ORIENTATION_COUNT).astype(int)
    rows, columns = np.indices(crop.shape) // CELL_SIDE
    bins = (rows * (SIZE[0] // CELL_SIDE) + columns) * ORIENTATION_COUNT + orientations % ORIENTATION_COUNT
    bin_count = crop.size // CELL_SIDE**2 * ORIENTATION_COUNT
    sums = np.bincount(bins.ravel(), np.hypot(gradient_y, gradient_x).ravel(), bin_count)
    cells = sums.reshape(-1, ORIENTATION_COUNT)
    return np.sqrt(cells / (cells.sum(axis=1, keepdims=True) + 1)).ravel().astype(np.float32)
