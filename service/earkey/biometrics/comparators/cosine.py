"""Cosine similarity after centering and within-class covariance normalization (WCCN) on the tenant's cohort.

The covariance is the identity, which stands for the prior's, plus the cohort's within-subject scatter and a fraction
of its between-subject scatter. The first suppresses differences between a user's own samples, such as between days.
The second suppresses what a group of users shares, such as a device.

A user outside the cohort adds their own scatter as a low-rank update, and is then scored exactly as a member is.
A cohort subject is removed by a low-rank downdate, which gives leave-one-subject-out similarities without a refit.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Arrays, Features
from earkey.biometrics.comparators.base import Similarities, Trainer, TrainingRequest
from earkey.biometrics.comparators.feature_matrix import FeatureMatrix
from earkey.biometrics.comparators.whitening import compute_whitening_coefficients, normalize_rows, whiten

_NEAREST_SAMPLE_WEIGHT = 0.35  # The rest goes to the mean of the samples, which is less noisy but blurs sessions.


@dataclass(frozen=True)
class _WhitenedCohort:
    """Each subject's samples, padded with zeros to the same count."""

    vectors: Features  # (samples, features), before whitening
    mask: NDArray[np.bool_]  # (subjects, slots) True where a slot holds a sample
    points: Features  # (subjects, slots, features), centered and whitened
    gram: Features  # (subjects, slots, slots)


@dataclass(frozen=True)
class CosineComparator:
    subject_weight: float  # The trace of one subject's scatter, relative to the trace of the identity.
    between_weight: float  # The scale of between-subject deviations in the scatter. Within-subject ones have 1.

    def fit_shared(self, cohort: FeatureMatrix) -> Arrays:
        mask = _compute_slot_mask(cohort.subjects)
        padded, mean_weights = _pad(cohort.vectors, mask), _compute_mean_weights(mask)
        center = (mean_weights[:, None] @ padded).mean(axis=(0, 1))
        scatter = (_compute_scatter_weights(mask, self.between_weight) @ (padded - center))[mask]
        gain = math.sqrt(self.subject_weight * len(mask) * len(center) / max(np.square(scatter).sum(), 1e-6))
        scatter *= gain
        return {
            "center": center,
            "basis": compute_whitening_coefficients(scatter @ scatter.T) @ scatter,
            "gain": np.array(gain),
            "subject_count": np.array(len(mask)),
        }

    def create_trainer(self, shared: Arrays, cohort: FeatureMatrix) -> Trainer:
        mask = _compute_slot_mask(cohort.subjects)
        points = _pad(_project(shared, cohort.vectors), mask)
        return partial(self._train, shared, _WhitenedCohort(cohort.vectors, mask, points, points @ points.mT))

    def compare(self, shared: Arrays, model: Arrays, samples: FeatureMatrix, probes: FeatureMatrix) -> Similarities:
        shift, basis, references = _expand_model(model)
        points = whiten(_project(shared, probes.vectors) - shift, basis)
        return _combine_cosines(normalize_rows(points) @ normalize_rows(references).T)

    def _train(self, shared: Arrays, cohort: _WhitenedCohort, request: TrainingRequest) -> tuple[Arrays, Similarities]:
        """The model is the user's whitened samples, and the coefficients that `_expand_model` applies to them."""
        stored_points = _project(shared, request.samples.vectors).astype(np.float16)
        points, gain = stored_points.astype(np.float32), float(shared["gain"])
        count, subject_count = len(points), int(shared["subject_count"])
        identity, mean = np.eye(count, dtype=np.float32), np.full(count, 1 / count, np.float32)

        own_cohort_vectors = cohort.vectors[~request.impostor_mask]
        if len(own_cohort_vectors):  # A member adds only the samples that the shared basis was not fitted on.
            fitted = np.isclose(request.samples.vectors[:, None, :8], own_cohort_vectors[:, :8], atol=1e-4)
            shift, scatter = 0 * mean, (identity - mean)[~fitted.all(axis=2).any(axis=1)]
        else:
            between_weight = self.between_weight * math.sqrt(subject_count / (subject_count + 1))
            subject_count += 1
            shift, scatter = mean / subject_count, identity - (1 - between_weight) * mean
        scatter, gram = scatter * (gain / math.sqrt(count)), points @ points.T
        basis = compute_whitening_coefficients(scatter @ gram @ scatter.T) @ scatter
        references = np.vstack([mean, identity]) - shift
        references -= references @ gram @ basis.T @ basis
        model = {"points": stored_points, "shift": shift, "update": basis, "references": references}
        return model, self._cross_validate(cohort, model, gain, subject_count)

    def _cross_validate(self, cohort: _WhitenedCohort, model: Arrays, gain: float, subject_count: int) -> Similarities:
        """Return each cohort sample's similarity in the space that would be fitted without its subject.

        Only inner products are needed. Below, `gram` has those among a subject's samples, `products` those between its
        samples and the references, and `reference_norms` the references' squared lengths.
        """
        shift, basis, references = _expand_model(model)
        subjects, slots, features = cohort.points.shape
        directions = np.vstack([shift, basis, whiten(references, basis)])
        along = (cohort.points.reshape(-1, features) @ directions.T).reshape(subjects, slots, -1).astype(np.float64)
        along_shift, along = along[..., :1], along[..., 1:] - directions[1:] @ shift
        along_basis, products = along[..., : len(basis)], along[..., len(basis) :]
        gram = cohort.gram - along_shift - along_shift.mT + shift @ shift
        gram -= along_basis @ (2 * np.eye(len(basis)) - basis @ basis.T) @ along_basis.mT

        # Without the subject, the center moves away from the subject's mean.
        recenter = _compute_mean_weights(cohort.mask)[:, None] / (subject_count - 1)
        reference_norms = np.vecdot(references, references) + 2 * recenter @ products + recenter @ gram @ recenter.mT
        products += gram @ recenter.mT
        probes = np.eye(slots) + recenter

        # Without the subject's scatter, the metric gains a low-rank term (the Woodbury identity).
        between_weight = self.between_weight * math.sqrt(subject_count / (subject_count - 1))
        scatter = gain * _compute_scatter_weights(cohort.mask, between_weight)
        downdate = scatter @ np.linalg.solve(np.eye(slots) - scatter @ gram @ scatter, scatter)
        weighted_products = downdate @ products
        reference_norms += (products * weighted_products).sum(axis=1, keepdims=True)
        probe_norms = np.vecdot(probes @ (gram + gram @ downdate @ gram), probes)[..., None]
        cosines = probes @ (products + gram @ weighted_products) / np.sqrt((probe_norms * reference_norms).clip(1e-12))
        return _combine_cosines(cosines[cohort.mask].clip(-1, 1))


def _project(shared: Arrays, vectors: Features) -> Features:
    return whiten(vectors - shared["center"], shared["basis"])


def _expand_model(model: Arrays) -> tuple[Features, Features, Features]:
    """Return the shift of the center, the whitening basis, and the references: the mean, then each sample."""
    points = model["points"].astype(np.float32)
    return model["shift"] @ points, model["update"] @ points, model["references"] @ points


def _combine_cosines(cosines: Similarities) -> Similarities:
    return (1 - _NEAREST_SAMPLE_WEIGHT) * cosines[:, 0] + _NEAREST_SAMPLE_WEIGHT * cosines[:, 1:].max(axis=1)


def _compute_slot_mask(subjects: NDArray[np.intp]) -> NDArray[np.bool_]:
    counts = np.unique_counts(subjects).counts
    return np.arange(counts.max()) < counts[:, None]


def _pad(vectors: Features, mask: NDArray[np.bool_]) -> Features:
    padded = np.zeros((*mask.shape, vectors.shape[1]), np.float32)
    padded[mask] = vectors
    return padded


def _compute_mean_weights(mask: NDArray[np.bool_]) -> Features:
    return mask / mask.sum(axis=1, keepdims=True, dtype=np.float32)


def _compute_scatter_weights(mask: NDArray[np.bool_], between_weight: float) -> Features:
    """Return symmetric (subjects, slots, slots) matrices from samples to scatter rows. Subjects have equal weight."""
    weights = _compute_mean_weights(mask)
    return np.sqrt(weights)[..., None] * (
        np.eye(mask.shape[1], dtype=np.float32) - (1 - between_weight) * weights[:, None]
    )
