"""The liveness decision, from the request's parts to a status."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import Literal

import numpy as np

from earkey.biometrics.ear.geometry import GrayImage
from earkey.biometrics.gesture.parser import Signal, parse_recording
from earkey.biometrics.gesture.repair import repair_timestamps
from earkey.biometrics.liveness import continuity
from earkey.biometrics.liveness.agreement import fit_motion_models
from earkey.biometrics.liveness.clip import parse_clip
from earkey.biometrics.liveness.gyroscope import IntegratedGyroscope
from earkey.biometrics.liveness.membership import contains_photo
from earkey.biometrics.liveness.pyramid import Pyramid, compute_correlations
from earkey.biometrics.liveness.tracking import estimate_image_motion
from earkey.errors import UnusableSample

type LivenessStatus = Literal["passed", "failed", "unavailable"]

MIN_FRAME_COUNT = 8
MIN_SECONDS = 0.6
MIN_TRAVEL = 0.03  # radians
MIN_TRAVEL_SHARE = 0.5  # of the gesture's angular travel, which the clip must span


class Finding(StrEnum):
    """The cause of a status."""

    AGREEMENT = auto()
    NO_GYROSCOPE = auto()
    TOO_LITTLE_OVERLAP = auto()
    TOO_LITTLE_ROTATION = auto()
    TOO_LITTLE_TEXTURE = auto()
    MOTION_MISMATCH = auto()
    REPEATED_FRAMES = auto()
    CUT = auto()
    PHOTO_NOT_IN_CLIP = auto()

    @property
    def status(self) -> LivenessStatus:
        match self:
            case Finding.AGREEMENT:
                return "passed"
            case Finding.MOTION_MISMATCH | Finding.REPEATED_FRAMES | Finding.CUT | Finding.PHOTO_NOT_IN_CLIP:
                return "failed"
            case _:
                return "unavailable"


def check_liveness(
    clip: bytes, clip_times: bytes, gesture_document: bytes, ear_frames: Sequence[GrayImage]
) -> LivenessStatus:
    """Return the status. Unless `ear_frames` is empty, one of them must belong to the clip.

    Raises `UnusableSample` for a malformed or oversized clip. The gesture needs only its gyroscope, and need not pass
    the quality checks. One that cannot be parsed gives `unavailable`.
    """
    return assess_liveness(clip, clip_times, gesture_document, ear_frames).status


def assess_liveness(
    clip: bytes, clip_times: bytes, gesture_document: bytes, ear_frames: Sequence[GrayImage]
) -> Finding:
    """Do the work of `check_liveness`, and return the cause."""
    parsed_clip = parse_clip(clip, clip_times)
    try:
        recording = parse_recording(gesture_document)
    except UnusableSample:
        return Finding.NO_GYROSCOPE
    if recording.gyroscope is None:
        return Finding.NO_GYROSCOPE
    gyroscope = IntegratedGyroscope.from_stream(repair_timestamps(recording.gyroscope))
    times = recording.convert_timestamps(parsed_clip.timestamps)
    if gyroscope.travel[-1] < MIN_TRAVEL:
        return Finding.TOO_LITTLE_ROTATION
    if not _spans_gesture(times, gyroscope):
        return Finding.TOO_LITTLE_OVERLAP

    _, height, width = parsed_clip.frames.shape
    pyramid = Pyramid.from_frames(parsed_clip.frames, width / height)
    textured = pyramid.find_textured_frames()
    if np.count_nonzero(textured) < MIN_FRAME_COUNT:
        return Finding.TOO_LITTLE_TEXTURE
    motion = estimate_image_motion(pyramid)
    distinct = continuity.find_distinct_frames(motion)
    distinct_motion = motion.select_frames(distinct)
    fits = fit_motion_models(distinct_motion, times[distinct], gyroscope)
    agreement = next((fit for fit in fits if fit.margin >= 1), None)
    if agreement is None:
        return Finding.MOTION_MISMATCH

    angles = gyroscope.compute_pairwise_angles(times + agreement.clock_offset)
    correlations = compute_correlations(pyramid.fine, pyramid.fine) * textured
    if continuity.has_repeated_frames(correlations, times, angles):
        return Finding.REPEATED_FRAMES
    if continuity.has_cut(distinct_motion, textured[distinct], angles[distinct[1:], distinct[:-1]]):
        return Finding.CUT
    if ear_frames and not any(contains_photo(pyramid, width / height, motion, frame) for frame in ear_frames):
        return Finding.PHOTO_NOT_IN_CLIP
    return Finding.AGREEMENT


def _spans_gesture(times: Signal, gyroscope: IntegratedGyroscope) -> bool:
    overlap = times[(times >= gyroscope.times[0]) & (times <= gyroscope.times[-1])]
    if len(overlap) < MIN_FRAME_COUNT or overlap[-1] - overlap[0] < MIN_SECONDS:
        return False
    first_share, last_share = gyroscope.compute_travel_shares(overlap[[0, -1]])
    return bool(last_share - first_share >= MIN_TRAVEL_SHARE)
