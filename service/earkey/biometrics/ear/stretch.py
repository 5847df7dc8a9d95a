"""Correction of a portrait frame that was resized to landscape, as by a canvas of the wrong size, or the reverse.

The detected pose alone does not reveal this, because a stretched ear resembles a rotated one. So a logistic model
combines three cues: gradient anisotropy, and the gains in presence and in aspect ratio after resizing back.
"""

import math

import cv2
import numpy as np

from earkey.biometrics.ear.candidate import CONFIDENT_LOGIT, Candidate
from earkey.biometrics.ear.detection import EARLY_EXIT_LOGIT, detect_ears, select_best_detection
from earkey.biometrics.ear.geometry import get_pose_aspect, get_pose_height

MIN_FRAME_SIDE = 180  # pixels; a smaller image is a crop, not a camera frame
MIN_FRAME_ELONGATION = 1.2  # long side / short side
MIN_ANISOTROPY = 0.2  # Below it, a confident detection is kept without a second pass.
UPRIGHT_EAR_ANISOTROPY = 0.25  # An upright ear has mostly vertical edges, which resemble a vertical stretch.
CLOSE_UP_ASPECT = 0.75
# Fitted on stretched and unstretched frames of BU's training subjects. The bias favors the frame as sent.
ANISOTROPY_WEIGHT, PRESENCE_WEIGHT, ASPECT_WEIGHT, BIAS = 11.0, 0.75, 12.5, -3.8


def correct_stretch(candidate: Candidate) -> Candidate:
    """Return the detection in the frame resized back if that is more probable than `candidate`, or else `candidate`."""
    height, width = candidate.frame.shape
    if not MIN_FRAME_SIDE <= min(height, width) <= max(height, width) / MIN_FRAME_ELONGATION:
        return candidate
    anisotropy = _measure_anisotropy(candidate)
    if height > width:
        anisotropy = -anisotropy - UPRIGHT_EAR_ANISOTROPY
    is_confident = candidate.presence > CONFIDENT_LOGIT
    if is_confident and anisotropy < MIN_ANISOTROPY:
        return candidate
    frame = np.asarray(cv2.resize(candidate.frame, (height, width)), np.uint8)
    detection = select_best_detection(detect_ears(candidate.models.run_detector, frame))
    corrected = Candidate(candidate.models, frame, detection)
    if not is_confident and corrected.presence > max(candidate.presence, 0) + CONFIDENT_LOGIT:
        return corrected
    logit = (
        ANISOTROPY_WEIGHT * anisotropy
        + PRESENCE_WEIGHT * (detection.presence - candidate.detection.presence)
        + ASPECT_WEIGHT * (_compute_aspect_error(candidate) - _compute_aspect_error(corrected))
        + BIAS
    )
    is_stretched = anisotropy >= MIN_ANISOTROPY and logit > 0 and detection.presence > EARLY_EXIT_LOGIT
    return corrected if is_stretched else candidate


def _measure_anisotropy(candidate: Candidate) -> float:
    """Return the log ratio of vertical to horizontal gradients around the ear. A horizontal stretch raises it."""
    pose = candidate.detection.pose
    (x, y), radius = pose[:2, 2], 0.4 * get_pose_height(pose)
    top, bottom, left, right = (max(0, int(bound)) for bound in (y - radius, y + radius, x - radius, x + radius))
    patch = candidate.frame[top:bottom, left:right]
    if min(patch.shape) < 2:
        return 0
    vertical, horizontal = (
        cv2.norm(patch[1:], patch[:-1], cv2.NORM_L1),
        cv2.norm(patch[:, 1:], patch[:, :-1], cv2.NORM_L1),
    )
    return math.log((vertical + 1) / (horizontal + 1))


def _compute_aspect_error(candidate: Candidate) -> float:
    return abs(math.log(get_pose_aspect(candidate.detection.pose) / CLOSE_UP_ASPECT))
