"""Post-processing of embeddings: test-time augmentation, and attenuation for images that may show no ear."""

import hashlib
import math

import numpy as np

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.geometry import Affine, GrayImage, make_pose
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.sample import extract_crop

# Alignment errors of about the detector's size, in ear coordinates. They come in opposite pairs.
JITTERS = (
    make_pose(0.025, 0.015, 1.04, 1.03, 0.05),
    make_pose(-0.025, -0.015, 0.96, 0.97, -0.05),
    make_pose(-0.025, 0.015, 1.06, 0.98, -0.05),
    make_pose(0.025, -0.015, 0.94, 1.02, 0.05),
)
# The presence logits at which an embedding has no weight, and full weight.
ATTENUATION_RANGE = (-1.0, 2.5)


def average_over_jitters(models: EarModels, frame: GrayImage, pose: Affine, embedding: Features) -> Features:
    """Return the normalized mean of `embedding`, which belongs to `pose`, and the embeddings of jittered poses."""
    crops = (extract_crop(frame, pose @ jitter, models.crop_size) for jitter in JITTERS)
    return _normalize(embedding + np.sum([models.embed(crop)[0] for crop in crops], axis=0))


def attenuate_embedding(embedding: Features, presence: float) -> Features:
    """Rotate `embedding` toward a pseudo-random direction as `presence` falls through ATTENUATION_RANGE.

    A random direction is nearly orthogonal to every other embedding, including those of other ear-free images, so it
    scores like an average impostor. A zero or constant vector would make all ear-free images match each other.
    """
    low, high = ATTENUATION_RANGE
    if presence >= high:
        return embedding
    weight = max(0.0, (presence - low) / (high - low))
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(embedding.tobytes()).digest(len(embedding)), np.uint8))
    direction = _normalize(bits[: len(embedding)].astype(np.float32) - 0.5)
    return _normalize(weight * embedding + math.sqrt(1 - weight**2) * direction)


def _normalize(vector: Features) -> Features:
    return vector / np.sqrt(vector @ vector)
