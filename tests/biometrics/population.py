"""Synthetic feature vectors, which are much faster to generate than photos and gestures."""

from dataclasses import dataclass, replace

import numpy as np

from earkey.biometrics.engines import ACCELEROMETER_FEATURE_COUNTS, Engine
from earkey.biometrics.matching import Enrollment, Matcher, fit_calibration
from earkey.biometrics.scoring.method import EAR, GESTURE
from earkey.features.policy.rules import build_tuning
from earkey.features.policy.schemas import Policy

FACTOR_COUNT = 48  # Subjects differ along few directions, so some resemble each other.


def make_tuning(**changes):
    return replace(build_tuning(Policy()), **changes)


@dataclass(frozen=True)
class SyntheticPopulation:
    """Each subject is a Gaussian cloud that is `scale` times as wide as the engine's priors expect.

    All subjects share one offset for each modality, whose length is given relative to a subject's own offset.
    """

    engine: Engine
    scale: float = 1.0
    camera_shift: float = 0.0
    sensor_shift: float = 0.0

    def make_samples(self, modality, subject, indices):
        prior = self.engine.methods[modality].prior
        size = len(prior.feature_scales) if modality == GESTURE else 256
        factors = np.random.default_rng(size).normal(size=(FACTOR_COUNT, size)) / FACTOR_COUNT**0.5
        mean = 1.4 * np.random.default_rng([size, subject]).normal(size=FACTOR_COUNT) @ factors
        shift = self.camera_shift if modality == EAR else self.sensor_shift
        offset = 1.4 * shift * np.random.default_rng([size, 0, 0, 1]).normal(size=size)
        shape = (3, size) if modality == GESTURE and self.engine.name == "paper" else size
        noise = np.array([np.random.default_rng([size, subject, index + 1]).normal(size=shape) for index in indices])
        samples = self.scale * (mean + 0.85 * noise) + offset
        if prior.center is not None:
            samples = prior.center + samples / np.linalg.norm(samples, axis=1, keepdims=True)
        else:
            samples *= np.exp(prior.reference_spread) / size ** (1 / prior.norm_order) * prior.feature_scales
        return list(samples.astype(np.float32))

    def make_enrollment(self, subject, *, subject_id=None, first=0, ears=5, gestures=5, gyroscope=True):
        gesture_samples = self.make_samples(GESTURE, subject, range(first, first + gestures))
        for sample in [] if gyroscope else gesture_samples:
            sample[..., ACCELEROMETER_FEATURE_COUNTS[self.engine.name] :] = np.nan
        ear_samples = self.make_samples(EAR, subject, range(first, first + ears))
        return Enrollment(subject_id or str(subject), ear_samples, gesture_samples, gyroscope)

    def make_enrollments(self, subjects, **options):
        return [self.make_enrollment(subject, **options) for subject in subjects]

    def make_probes(self, subjects, indices=(100,)):
        """Return (ear, gesture) pairs."""
        samples = ([self.make_samples(m, subject, indices) for m in (EAR, GESTURE)] for subject in subjects)
        return [pair for ears, gestures in samples for pair in zip(ears, gestures, strict=True)]

    def create_matcher(self, cohort):
        return Matcher(self.engine, fit_calibration(self.engine, cohort), cohort)
