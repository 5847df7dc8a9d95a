"""The cohort: one enrollment for each distinct subject, in an order that depends only on their samples."""

from collections.abc import Mapping, Sequence

import numpy as np

from earkey.biometrics.codec import Features
from earkey.biometrics.comparators.feature_matrix import FeatureMatrix
from earkey.biometrics.scoring.impostor_distribution import compute_scores
from earkey.biometrics.scoring.method import ACCELEROMETER, EAR, GESTURE, Method
from earkey.biometrics.scoring.profile import Enrollment

# Each member contributes this many samples of a modality at most, so that nobody outweighs the rest. The total bounds
# the size of a calibration and the time to score a probe.
_SAMPLES_PER_MEMBER = (5, 10)
_MAX_TOTAL_SAMPLES = 320

# Two ids are one subject if one's mean sample gets these prior scores against the other. Both modalities must agree:
# where all ears look alike, merging by ear alone would discard the impostors that reveal it.
_MIN_DUPLICATE_SCORE, _MIN_DUPLICATE_SUM = 1.5, 4.5


class Cohort:
    """A subject's index is their position in `members`. All enrollments must be canonical."""

    def __init__(self, methods: Mapping[str, Method], members: Sequence[Enrollment | None]) -> None:
        """A member is None if they were erased after the calibration."""
        self._methods = methods
        self.members = {index: member for index, member in enumerate(members) if member}
        self._samples_per_member = int(np.clip(_MAX_TOTAL_SAMPLES // max(len(members), 1), *_SAMPLES_PER_MEMBER))
        self._matrices: dict[str, FeatureMatrix | None] = {}

    def get_members(self, modality: str) -> dict[int, Enrollment]:
        return {index: member for index, member in self.members.items() if member.has_gyroscope or modality != GESTURE}

    def get_matrix(self, modality: str) -> FeatureMatrix | None:
        """Return the members' samples, or None if no member has this modality."""
        if modality not in self._matrices:
            samples: list[Features] = []
            subjects: list[int] = []
            for index, member in self.get_members(modality).items():
                samples += member.get_reference_samples(modality)[: self._samples_per_member]
                subjects += [index] * (len(samples) - len(subjects))
            self._matrices[modality] = self._methods[modality].stack_samples(samples, subjects) if samples else None
        return self._matrices[modality]

    def find_own_subjects(self, enrollment: Enrollment) -> list[int]:
        """Return the indices of the members who are this user: by id, or else by both modalities."""
        by_id = [index for index, member in self.members.items() if member.subject_id == enrollment.subject_id]
        return by_id or self.find_duplicates(enrollment)

    def find_duplicates(self, enrollment: Enrollment) -> list[int]:
        ear_scores = self._score_members(EAR, enrollment, list(self.members))
        candidates = [index for index, score in ear_scores.items() if score >= _MIN_DUPLICATE_SCORE]
        full = [index for index in candidates if enrollment.has_gyroscope and self.members[index].has_gyroscope]
        gesture_scores = self._score_members(GESTURE, enrollment, full)
        gesture_scores |= self._score_members(ACCELEROMETER, enrollment, sorted(set(candidates) - set(full)))
        return [
            index
            for index in candidates
            if gesture_scores[index] >= max(_MIN_DUPLICATE_SCORE, _MIN_DUPLICATE_SUM - ear_scores[index])
        ]

    def _score_members(self, modality: str, enrollment: Enrollment, indices: list[int]) -> dict[int, float]:
        """Return the prior's score for the mean distance of each member's samples. `indices` is sorted."""
        if not indices or (matrix := self.get_matrix(modality)) is None:
            return {}
        method, selected = self._methods[modality], np.isin(matrix.subjects, indices)
        samples, prior = method.stack_samples(enrollment.get_reference_samples(modality)).vectors, method.prior
        distances, subjects = prior.compute_distances(samples, matrix.vectors[selected]), matrix.subjects[selected]
        mean_distances = np.bincount(subjects, distances)[indices] / np.bincount(subjects)[indices]
        offset = prior.compute_offset(prior.compute_spread(samples), len(samples))
        return dict(zip(indices, compute_scores(prior.quantiles, offset - mean_distances).tolist(), strict=True))


def select_distinct_subjects(methods: Mapping[str, Method], enrollments: Sequence[Enrollment]) -> list[Enrollment]:
    """Keep one canonical profile of each subject, preferring one with a gyroscope."""
    profiles = sorted(
        (enrollment.canonicalize() for enrollment in enrollments),
        key=lambda profile: (not profile.has_gyroscope, profile.compute_digest()),
    )
    everyone = Cohort(methods, profiles)
    representatives = np.arange(len(profiles))  # For each profile, the first profile of the same subject.
    for profile in profiles:
        linked = representatives[[*everyone.find_own_subjects(profile), *everyone.find_duplicates(profile)]]
        representatives[np.isin(representatives, linked)] = linked.min()
    return [profiles[index] for index in np.unique(representatives)]
