"""Template-independent quality assessment of an ear crop: acquisition failures, and a score to rank a burst."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from earkey.biometrics.ear.detection_head import Detection
from earkey.biometrics.ear.geometry import GrayImage, get_pose_height
from earkey.errors import UnusableSample

# End-user remediation for each error code. If all frames of a burst fail, the first code in this order is reported.
HINTS = {
    "occluded": "Most of the ear is covered. Move hair, a hat or a hand out of the way.",
    "blurred": "The photo is blurred. Hold the phone still for a moment, a hand's length from the ear.",
    "too_small": "The ear is too small in the photo. Bring the phone closer, or send a larger photo.",
    "too_dark": "The photo is too dark. Move to more light, and keep the camera uncovered.",
    "too_bright": "The photo is washed out. Turn away from the light.",
    "no_ear": "No ear was found. Point the camera at the ear, with all of it in the frame.",
}

ANALYSIS_SIZE = (64, 96)  # Crops are resized to it, so that the limits hold for any embedder input size.

# Each limit rejects about 1% or less of the crops of held-out EarVN subjects.
MIN_PRESENCE_LOGIT = 0.75
MAX_OCCLUSION = 0.5
MIN_EAR_HEIGHT = 22  # pixels
MIN_HIGHLIGHT_LEVEL = 14
MAX_SHADOW_LEVEL = 240
MIN_SHARPNESS = 0.215  # a Gaussian blur of about 3% of the ear's height
# A blurred reference sample lowers every later score of its user, so enrollment is stricter. A small ear is upsampled,
# which lowers its sharpness, so the limit falls to MIN_SHARPNESS with the ear's height.
MIN_ENROLLMENT_SHARPNESS = 0.335  # a Gaussian blur of about 1.7% of the ear's height
FULL_SHARPNESS_EAR_HEIGHT = 140  # pixels

# Stricter limits for an image in which no ear was found, since the defect may be the cause.
NO_EAR_MAX_OCCLUSION = 0.35
NO_EAR_MIN_HIGHLIGHT_LEVEL = 30
NO_EAR_MAX_SHADOW_LEVEL = 235
NO_EAR_MIN_SHARPNESS = 0.26
MIN_COARSE_CONTRAST = 2.0  # Below it, the image is uniform and not blurred.


@dataclass(frozen=True)
class QualityMetrics:
    presence: float  # logit
    occlusion: float
    ear_height: float  # pixels
    shadow_level: int  # 5th percentile of the gray levels
    highlight_level: int  # 95th percentile
    coarse_contrast: float  # RMS of a low-frequency band, in gray levels
    sharpness: float  # ratio of a high-frequency band to the low-frequency band, so independent of contrast


def build_quality_error(code: str) -> UnusableSample:
    return UnusableSample(code, HINTS[code])


def measure_quality(crop: GrayImage, detection: Detection) -> QualityMetrics:
    image = np.asarray(cv2.resize(crop, ANALYSIS_SIZE), np.uint8)
    cumulative_counts = np.bincount(image.ravel(), minlength=256).cumsum()
    shadow_level, highlight_level = cumulative_counts.searchsorted([0.05 * image.size, 0.95 * image.size]).tolist()
    fine = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1)  # Removes sensor noise.
    medium = cv2.GaussianBlur(fine, (0, 0), 1.5)
    coarse_norm = cv2.norm(medium, cv2.GaussianBlur(medium, (0, 0), 4))
    return QualityMetrics(
        presence=detection.presence,
        occlusion=detection.occlusion,
        ear_height=get_pose_height(detection.pose),
        shadow_level=shadow_level,
        highlight_level=highlight_level,
        coarse_contrast=coarse_norm / math.sqrt(image.size),
        sharpness=cv2.norm(fine, medium) / (coarse_norm + 1),
    )


def get_failure_code(metrics: QualityMetrics, checked: bool) -> str | None:
    """Return the error code if the image is unusable. Presence and occlusion are ignored unless `checked`."""
    is_missing = checked and metrics.presence < MIN_PRESENCE_LOGIT
    if metrics.highlight_level < (NO_EAR_MIN_HIGHLIGHT_LEVEL if is_missing else MIN_HIGHLIGHT_LEVEL):
        return "too_dark"
    if metrics.shadow_level > (NO_EAR_MAX_SHADOW_LEVEL if is_missing else MAX_SHADOW_LEVEL):
        return "too_bright"
    if metrics.ear_height < MIN_EAR_HEIGHT:
        return "too_small"
    is_uniform = is_missing and metrics.coarse_contrast < MIN_COARSE_CONTRAST
    if metrics.sharpness < (NO_EAR_MIN_SHARPNESS if is_missing else MIN_SHARPNESS) and not is_uniform:
        return "blurred"
    if checked and metrics.occlusion > (NO_EAR_MAX_OCCLUSION if is_missing else MAX_OCCLUSION):
        return "occluded"
    return "no_ear" if is_missing else None


def get_enrollment_failure_code(metrics: QualityMetrics) -> str | None:
    """Return the error code if an otherwise usable image is too poor to be a reference sample."""
    heights, limits = (MIN_EAR_HEIGHT, FULL_SHARPNESS_EAR_HEIGHT), (MIN_SHARPNESS, MIN_ENROLLMENT_SHARPNESS)
    return "blurred" if metrics.sharpness < np.interp(metrics.ear_height, heights, limits) else None


def compute_quality_score(metrics: QualityMetrics) -> float:
    """Return a value from 0 to 1. Each factor saturates where an increase no longer improves matching."""
    return (
        1
        / (1 + math.exp(-max(metrics.presence, -20) / 2))
        * min(max(1 - metrics.occlusion, 0.1), 1)
        * math.tanh(metrics.ear_height / 60)
        * math.tanh((metrics.highlight_level - metrics.shadow_level) / 40)
        * math.tanh(max(metrics.sharpness - 0.17, 0.01) / 0.15)
    )
