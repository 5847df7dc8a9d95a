"""Trains a user's model of one modality, and compares the cohort's samples with it as impostors."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Arrays, Features
from earkey.biometrics.comparators.base import Similarities, Trainer, TrainingRequest
from earkey.biometrics.comparators.euclidean import compute_squared_distances
from earkey.biometrics.comparators.feature_matrix import FeatureMatrix
from earkey.biometrics.comparators.whitening import normalize_rows
from earkey.biometrics.scoring.impostor_distribution import get_median
from earkey.biometrics.scoring.method import Method
from earkey.biometrics.scoring.prior import Prior

MIN_COHORT_SUBJECTS = 4  # A smaller cohort can only make the prior stricter.

_PEER_RANGE = 0.5  # A subject whose affinity is this far below the nearest subject's counts as half a peer.
_PEER_SOFTNESS = 0.06  # The scale of the logistic transition from peer to non-peer.
_MAX_DISTANCE_SAMPLES = 128  # A larger cohort is subsampled to estimate the peers' distance, which is slow to compute.
_ALIGNMENT_WEIGHT = 0.5  # of the log RMS affinity in the novelty, where the log distance has 1


@dataclass(frozen=True)
class UnnormalizedModel:
    """A user's model, and how each impostor sample of the cohort compares with it."""

    arrays: Arrays
    is_member: bool
    spread: float
    prior_offset: float
    subjects: NDArray[np.intp]  # (impostor samples,)
    distances: NDArray[np.floating]  # (impostor samples,) by the prior. NaN for those that were not subsampled.
    affinities: NDArray[np.floating]  # (impostor samples,) The cosine to the user, about the impostors' mean.
    similarities: Similarities | None  # (impostor samples,) None if the cohort is too small for the comparators.

    @cached_property
    def sample_weights(self) -> NDArray[np.float64]:
        """(impostor samples,) Each subject's weights sum to 1."""
        return 1 / np.bincount(self.subjects)[self.subjects]

    @cached_property
    def peer_weights(self) -> NDArray[np.float64]:
        return self.compute_peer_weights(_PEER_RANGE)

    @cached_property
    def peer_distance(self) -> float:
        known = np.isfinite(self.distances)
        return float(self.peer_weights[known] @ self.distances[known] / self.peer_weights[known].sum())

    @cached_property
    def novelty(self) -> float:
        """High if the user is far from the cohort, in a direction in which the cohort does not vary."""
        alignment = math.sqrt(np.mean(self.affinities**2)) + 1e-3
        return self.peer_distance - _ALIGNMENT_WEIGHT * math.log(alignment)

    def compute_prior_bias(self, prior: Prior) -> float:
        """Return how much farther the peers are than `prior` predicts, in log distance."""
        return self.peer_distance - self.prior_offset + get_median(prior.quantiles)

    def compute_peer_weights(self, affinity_range: float) -> NDArray[np.float64]:
        """Return (impostor samples,) weights whose sum is the number of peers."""
        affinities = np.bincount(self.subjects, self.affinities * self.sample_weights)[self.subjects]
        excess = affinities - affinities.max() + affinity_range
        return self.sample_weights / (1 + np.exp(-excess / _PEER_SOFTNESS))


class ModelTrainer:
    """Trains users' models of one modality against a cohort."""

    def __init__(self, method: Method, cohort: FeatureMatrix | None, shared: Arrays | None) -> None:
        self._method = method
        self._cohort = cohort
        self._trainers: list[tuple[float, Trainer]] = []
        if cohort is not None and shared is not None:
            self._trainers = [(weight, part.create_trainer(shared, cohort)) for weight, part in method.comparators]

    def train(
        self, samples: Sequence[Features], own_subjects: Collection[int], previous_model: Arrays | None = None
    ) -> UnnormalizedModel:
        """`own_subjects` are the indices under which this user is in the cohort."""
        matrix, prior = self._method.stack_samples(samples), self._method.prior
        spread = prior.compute_spread(matrix.vectors)
        offset = prior.compute_offset(spread, len(samples))
        if self._cohort is None:
            return UnnormalizedModel({}, False, spread, offset, np.empty(0, np.intp), np.empty(0), np.empty(0), None)
        impostor_mask = (self._cohort.subjects[:, None] != list(own_subjects)).all(axis=1)
        is_member, subjects = not impostor_mask.all(), self._cohort.subjects[impostor_mask]
        sampled = slice(None, None, max(math.ceil(len(subjects) / _MAX_DISTANCE_SAMPLES), 1))
        distances = np.full(len(subjects), np.nan)
        distances[sampled] = prior.compute_distances(
            matrix.vectors, self._cohort.vectors[impostor_mask.nonzero()[0][sampled]]
        )
        if not self._trainers or len(np.unique(subjects)) < MIN_COHORT_SUBJECTS - 1:
            return UnnormalizedModel({}, is_member, spread, offset, subjects, distances, np.zeros(len(subjects)), None)
        affinities = _compute_affinities(matrix.vectors, self._cohort.vectors, impostor_mask)
        request = TrainingRequest(matrix, impostor_mask, previous_model or {})
        arrays: Arrays = {}
        similarities = np.zeros(len(subjects))
        for weight, train in self._trainers:
            part, values = train(request)
            arrays |= part
            similarities += weight * values[impostor_mask]
        return UnnormalizedModel(arrays, is_member, spread, offset, subjects, distances, affinities, similarities)


def _compute_affinities(samples: Features, cohort: Features, impostor_mask: NDArray[np.bool_]) -> Features:
    """Return each impostor sample's cosine to the mean of `samples`, about the impostors' mean."""
    center = impostor_mask.astype(np.float32) @ cohort / int(impostor_mask.sum())
    direction = normalize_rows(samples.mean(axis=0, keepdims=True) - center)[0]
    norms = np.sqrt(compute_squared_distances(cohort, center[None])[:, 0].clip(1e-6))
    return ((cohort @ direction - center @ direction) / norms)[impostor_mask].clip(-1, 1)
