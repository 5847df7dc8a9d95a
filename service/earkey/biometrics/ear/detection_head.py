"""The detector's output format: for each cell of a tile, whether an ear is centered near it, and that ear's pose."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.geometry import Affine, get_pose_angle, get_pose_height, get_pose_width, make_pose

STRIDE = 16  # pixels per cell
TILE_SIZE = (64, 64)  # input of a refinement step
TILE_EAR_HEIGHT = 50.0  # pixels, in a refinement step
MEDIAN_ASPECT = 0.68  # width / height of EarVN's crops

# Channels. PRESENCE and SIDE are logits, X and Y are offsets in cells, and DOWN is the unit vector toward the lobe.
PRESENCE, X, Y, LOG_HEIGHT, LOG_ASPECT, DOWN_X, DOWN_Y, SIDE, OCCLUSION = range(9)
CHANNEL_COUNT = 9
_SUPPRESSED_LOGIT = -1000.0


@dataclass(frozen=True)
class Detection:
    pose: Affine
    presence: float  # logit
    occlusion: float  # covered fraction of the ear


def encode_pose(pose: Affine, row_count: int, column_count: int) -> Features:
    """Return regression targets of shape (CHANNEL_COUNT, row_count, column_count). PRESENCE and OCCLUSION are 0."""
    height, width, angle = get_pose_height(pose), get_pose_width(pose), get_pose_angle(pose)
    cells = np.zeros((CHANNEL_COUNT, row_count, column_count), np.float32)
    cells[X] = pose[0, 2] / STRIDE - np.arange(column_count) - 0.5
    cells[Y] = (pose[1, 2] / STRIDE - np.arange(row_count) - 0.5)[:, None]
    shape = math.log(height / TILE_EAR_HEIGHT), math.log(abs(width) / height / MEDIAN_ASPECT)
    cells[LOG_HEIGHT:OCCLUSION] = np.array([*shape, -math.sin(angle), math.cos(angle), width > 0])[:, None, None]
    return cells


def decode_detections(cells: Features) -> Iterator[Detection]:
    """Yield detections by descending presence, with non-maximum suppression. The iterator is infinite."""
    cells = cells + _get_cell_centers(cells.shape)
    while True:
        row, column = divmod(int(cells[PRESENCE].argmax()), cells.shape[2])
        neighborhood = cells[:, max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        yield _average_cells(neighborhood.reshape(CHANNEL_COUNT, -1), float(cells[PRESENCE, row, column]))
        neighborhood[PRESENCE] = _SUPPRESSED_LOGIT


def _average_cells(cells: Features, presence: float) -> Detection:
    """Average the predictions of `cells`, weighted by their squared presence probabilities."""
    weights = [(1 + math.exp(min(-logit, 30))) ** -2 for logit in cells[PRESENCE].tolist()]
    mean = (cells @ weights / sum(weights)).tolist()
    # The bounds apply only to ear-free tiles, on which the regression is untrained.
    height = TILE_EAR_HEIGHT * math.exp(min(max(mean[LOG_HEIGHT], -1.5), 0.7))
    width = math.copysign(height * MEDIAN_ASPECT * math.exp(min(max(mean[LOG_ASPECT], -0.9), 0.8)), mean[SIDE])
    pose = make_pose(mean[X] * STRIDE, mean[Y] * STRIDE, width, height, math.atan2(-mean[DOWN_X], mean[DOWN_Y]))
    return Detection(pose, presence, mean[OCCLUSION])


@cache
def _get_cell_centers(shape: tuple[int, ...]) -> Features:
    """Return the array that, added to the output, converts cell offsets to tile coordinates."""
    centers = np.zeros(shape, np.float32)
    centers[[Y, X]] = np.indices(shape[1:]) + 0.5
    return centers
