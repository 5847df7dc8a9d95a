"""The search for the ear in one photo, and its tracking through a burst."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from earkey.biometrics.ear.candidate import CONFIDENT_LOGIT, Candidate
from earkey.biometrics.ear.decoding import FRAME_SIDE, decode_image
from earkey.biometrics.ear.detection import EARLY_EXIT_LOGIT, detect_ears, refine_detection, select_best_detection
from earkey.biometrics.ear.detection_head import MEDIAN_ASPECT
from earkey.biometrics.ear.geometry import Affine, GrayImage, get_pose_height, make_centered_pose, make_pose
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.stretch import correct_stretch

MIN_FULL_RESOLUTION_HEIGHT = 96  # pixels; a smaller ear is cropped from a second decode at twice FRAME_SIDE


def search_photo(models: EarModels, photo: bytes, frame: GrayImage) -> Candidate:
    """Return the most probable ear in `frame`, which is `photo` decoded."""
    return correct_stretch(select_best_detection(_iterate_candidates(models, photo, frame), CONFIDENT_LOGIT))


def track_ear(models: EarModels, frame: GrayImage, previous: Candidate | None) -> Candidate:
    """Locate the ear with the detector alone, starting from its pose in the `previous` frame of a burst."""
    if previous and previous.frame.shape == frame.shape:
        detection = refine_detection(models.run_detector, frame, previous.detection.pose)
        if detection.presence > EARLY_EXIT_LOGIT:
            return Candidate(models, frame, detection)
    return Candidate(models, frame, select_best_detection(detect_ears(models.run_detector, frame)))


def make_default_pose(image: GrayImage, height_fraction: float) -> Affine:
    """Return the pose of a centered, upright ear whose height is `height_fraction` of the image's."""
    height, width = image.shape
    return make_centered_pose((width, height), height_fraction * height * MEDIAN_ASPECT, height_fraction * height)


def _iterate_candidates(models: EarModels, photo: bytes, frame: GrayImage) -> Iterator[Candidate]:
    fine_frame = frame if max(frame.shape) < FRAME_SIDE else None
    for detection in detect_ears(models.run_detector, frame):
        if get_pose_height(detection.pose) >= MIN_FULL_RESOLUTION_HEIGHT:
            yield Candidate(models, frame, detection)
        else:
            fine_frame = decode_image(photo, 2 * FRAME_SIDE) if fine_frame is None else fine_frame
            scale_y, scale_x = np.divide(fine_frame.shape, frame.shape)
            pose = make_pose(0, 0, scale_x, scale_y) @ detection.pose
            yield Candidate(models, fine_frame, replace(detection, pose=pose))
    # The coarse pass sometimes misses an ear that fills the frame.
    for side in (1, -1):
        pose = make_default_pose(frame, 1) @ make_pose(0, 0, side, 1)
        yield Candidate(models, frame, refine_detection(models.run_detector, frame, pose))
