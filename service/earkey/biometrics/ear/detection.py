"""Coarse-to-fine ear detection: a pass over the downscaled frame, then iterative pose refinement."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Protocol

import cv2
import numpy as np

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.detection_head import STRIDE, TILE_EAR_HEIGHT, TILE_SIZE, Detection, decode_detections
from earkey.biometrics.ear.geometry import (
    Affine,
    GrayImage,
    Size,
    compute_view_transform,
    get_pose_height,
    get_pose_width,
    make_pose,
    warp_image,
)

type Detector = Callable[[GrayImage], Features]  # maps a tile to cells in the format of `detection_head`

# For each pyramid level: the frame's long side in pixels, and the number of detections to refine. The detector is
# trained on ears 17 to 68 pixels high, which is from 0.3 of the long side at the first level and 0.12 at the second.
PYRAMID_LEVELS = ((56, 1), (144, 3))
EARLY_EXIT_LOGIT = 1.0
MIN_REFINEMENT_LOGIT = -6.0
CONVERGENCE_TOLERANCE = 0.1  # movement of the ear's outline in one step, as a fraction of its height
MAX_REFINEMENT_STEPS = 3


class _HasPresence(Protocol):
    @property
    def presence(self) -> float: ...


def detect_ears(detector: Detector, frame: GrayImage) -> Iterator[Detection]:
    """Yield one or more candidates lazily. A mirrored frame gives exactly mirrored poses."""
    half_width = frame.shape[1] // 2
    if half_width and cv2.sumElems(frame[:, :half_width])[0] > cv2.sumElems(frame[:, -half_width:])[0]:
        mirror = make_pose(frame.shape[1], 0, -1, 1)
        detections = _search_pyramid(detector, np.asarray(cv2.flip(frame, 1)))
        return (replace(detection, pose=mirror @ detection.pose) for detection in detections)
    return _search_pyramid(detector, frame)


def select_best_detection[Candidate: _HasPresence](
    candidates: Iterable[Candidate], early_exit_logit: float = EARLY_EXIT_LOGIT
) -> Candidate:
    """Return the first candidate above `early_exit_logit`, or else the one with the highest presence."""
    uncertain_candidates = []
    for candidate in candidates:
        if candidate.presence > early_exit_logit:
            return candidate
        uncertain_candidates.append(candidate)
    return max(uncertain_candidates, key=lambda candidate: candidate.presence)


def refine_detection(detector: Detector, frame: GrayImage, pose: Affine) -> Detection:
    """Re-estimate `pose` on an aligned tile until the pose and the side converge, or the tile shows no ear."""
    for _ in range(MAX_REFINEMENT_STEPS):
        view = compute_view_transform(pose, TILE_SIZE, TILE_EAR_HEIGHT)
        detection = next(_detect_in_view(detector, frame, view, TILE_SIZE))
        previous_pose, pose = pose, detection.pose
        has_converged = (
            np.abs(pose - previous_pose)[:2, 1:].max() < CONVERGENCE_TOLERANCE * get_pose_height(pose)
            and get_pose_width(pose) * get_pose_width(previous_pose) > 0
        )
        if has_converged or detection.presence < MIN_REFINEMENT_LOGIT:
            break
    return detection


def _search_pyramid(detector: Detector, frame: GrayImage) -> Iterator[Detection]:
    for long_side, detection_count in PYRAMID_LEVELS:
        for detection in islice(_detect_coarse(detector, frame, long_side), detection_count):
            if detection.presence < MIN_REFINEMENT_LOGIT:
                yield detection
                break
            yield refine_detection(detector, frame, detection.pose)


def _detect_coarse(detector: Detector, frame: GrayImage, long_side: int) -> Iterator[Detection]:
    height, width = frame.shape
    step = max(height, width) / long_side
    size: Size = _round_up_to_stride(width / step), _round_up_to_stride(height / step)
    view = make_pose((width - size[0] * step) / 2, (height - size[1] * step) / 2, step, step)
    return _detect_in_view(detector, frame, view, size)


def _detect_in_view(detector: Detector, frame: GrayImage, view: Affine, size: Size) -> Iterator[Detection]:
    for detection in decode_detections(detector(warp_image(frame, view, size))):
        yield Detection(view @ detection.pose, detection.presence, detection.occlusion)


def _round_up_to_stride(length: float) -> int:
    return max(TILE_SIZE[0], math.ceil(length / STRIDE - 1e-6) * STRIDE)
