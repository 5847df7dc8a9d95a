"""From a photo to an `Ear`: decode, detect, align and check quality."""

from collections.abc import Sequence
from dataclasses import replace

from earkey.biometrics.ear.candidate import CONFIDENT_LOGIT, Candidate
from earkey.biometrics.ear.decoding import decode_image
from earkey.biometrics.ear.detection import refine_detection
from earkey.biometrics.ear.detection_head import Detection
from earkey.biometrics.ear.geometry import Affine, GrayImage
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.quality import (
    HINTS,
    QualityMetrics,
    build_quality_error,
    compute_quality_score,
    get_enrollment_failure_code,
    get_failure_code,
)
from earkey.biometrics.ear.sample import REGION_EAR_HEIGHT, REGION_SIZE, Ear
from earkey.biometrics.ear.search import make_default_pose, search_photo, track_ear
from earkey.errors import UnusableSample

MIN_POSE_LOGIT = -3.0  # Below this presence, a pose is meaningless.


def read_ear(models: EarModels, photo: bytes, *, checked: bool = True) -> Ear:
    """Raise UnusableSample if `photo` cannot be matched. Unless `checked`, a photo without an ear is used whole."""
    candidate, metrics = _acquire_candidate(models, photo, decode_image(photo), checked)
    return candidate.to_ear(metrics)


def read_enrollment_ear(models: EarModels, photo: bytes, *, checked: bool = True) -> Ear:
    """Like `read_ear`, with stricter quality limits and an embedding that is averaged over jittered crops."""
    candidate, metrics = _acquire_candidate(models, photo, decode_image(photo), checked)
    if code := get_enrollment_failure_code(metrics):
        raise build_quality_error(code)
    return candidate.to_ear(metrics, augment=True)


def read_usable_ears(models: EarModels, photos: Sequence[bytes], *, checked: bool = True) -> list[Ear]:
    """Return the usable frames of a burst, or raise the most informative UnusableSample.

    The first frame is the one to match, and equals `read_ear` of its photo. The others may have passed only the
    detector's checks, which is enough for replay hashing.
    """
    if not photos:
        raise UnusableSample("empty_sample", "The request has no photo. Send at least one.")
    if len(photos) == 1:
        return [read_ear(models, photos[0], checked=checked)]
    ranked_frames, errors = _rank_frames(models, photos)
    verified_ears, other_ears, is_confident = [], [], False
    for photo, tracked in ranked_frames:
        if not is_confident:
            try:
                candidate, metrics = _acquire_candidate(models, photo, tracked.frame, checked)
            except UnusableSample as error:
                errors.append(error)
            else:
                verified_ears.append(candidate.to_ear(metrics))
                is_confident = metrics.presence > CONFIDENT_LOGIT
        elif tracked.detection.presence > 0 and not get_failure_code(tracked.preliminary_metrics, False):
            other_ears.append(tracked.to_ear(tracked.preliminary_metrics))
    if not verified_ears:
        ranks = {code: rank for rank, code in enumerate(HINTS)}
        raise min(errors, key=lambda error: ranks.get(error.code, len(ranks)))
    return sorted(verified_ears, key=lambda ear: ear.quality, reverse=True) + other_ears


def restore_ear(models: EarModels, stored: bytes) -> Ear:
    """Invert `Ear.to_bytes`, without quality checks. The pose is detected again, as other models may have stored it."""
    region = decode_image(stored)
    default_pose = make_default_pose(region, REGION_EAR_HEIGHT / REGION_SIZE[1])
    candidate = Candidate(models, region, refine_detection(models.run_detector, region, default_pose))
    candidate, metrics = _fall_back_to_default_pose(candidate, region, default_pose)
    return candidate.to_ear(metrics, augment=True)


def _acquire_candidate(
    models: EarModels, photo: bytes, frame: GrayImage, checked: bool
) -> tuple[Candidate, QualityMetrics]:
    candidate = search_photo(models, photo, frame)
    candidate, metrics = _fall_back_to_default_pose(candidate, frame, make_default_pose(frame, 1))
    if code := get_failure_code(metrics, checked):
        raise build_quality_error(code)
    return candidate, metrics


def _rank_frames(
    models: EarModels, photos: Sequence[bytes]
) -> tuple[list[tuple[bytes, Candidate]], list[UnusableSample]]:
    """Return the decodable photos by descending preliminary quality, and the decoding errors."""
    frames, errors, previous = [], [], None
    for photo in photos:
        try:
            previous = track_ear(models, decode_image(photo), previous)
        except UnusableSample as error:
            errors.append(error)
        else:
            frames.append((photo, previous))
    return sorted(frames, key=lambda frame: compute_quality_score(frame[1].preliminary_metrics), reverse=True), errors


def _fall_back_to_default_pose(
    candidate: Candidate, frame: GrayImage, default_pose: Affine
) -> tuple[Candidate, QualityMetrics]:
    """Replace a meaningless pose. The metrics keep the low presence, so that the presence check still fails."""
    if candidate.presence >= MIN_POSE_LOGIT:
        return candidate, candidate.metrics
    fallback = Candidate(candidate.models, frame, Detection(default_pose, presence=0, occlusion=0))
    return fallback, replace(fallback.preliminary_metrics, presence=candidate.presence)
