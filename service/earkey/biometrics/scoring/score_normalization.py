"""Z-norm of one modality against a user's peers, bounded by the prior.

A user's peers are the cohort subjects who are close enough to be of the same kind: the same type of device and the
same movement. Subjects of another kind are trivial to reject, and say nothing about the impostors who matter. The more
peers a user has, the more weight the cohort's score gets against the prior's. Peers cannot be identified with
certainty, so the prior's score, with a margin, is also an upper bound.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earkey.biometrics.codec import Arrays, Features
from earkey.biometrics.scoring.cohort_statistics import CohortStatistics, estimate_moments
from earkey.biometrics.scoring.impostor_distribution import compute_scores
from earkey.biometrics.scoring.method import Method
from earkey.biometrics.scoring.prior_bound import compute_bound_margin, interpolate_weight
from earkey.biometrics.scoring.user_model import UnnormalizedModel

_MIN_PEER_COUNT = 0.5  # With this many peers or fewer, the cohort's score has no weight.
_PRIOR_OFFSET_PEERS = 1  # The pseudo-count of the prior's offset against peers who are closer than it predicts.
# Users who enroll after a calibration often resemble each other in ways that a small cohort has not seen. Their
# impostor deviation is raised by this fraction, divided by the number of cohort subjects.
_NON_MEMBER_INFLATION = 1.2


@dataclass(frozen=True)
class ZNormParameters:
    prior_offset: float
    cohort_weight: float = 0.0
    bound_margin: float = 0.0
    mean: float = 0.0
    deviation: float = 1.0


@dataclass(frozen=True)
class NormalizedModel:
    arrays: Arrays  # the comparators' parameters for one user
    znorm: ZNormParameters


def normalize_model(method: Method, statistics: CohortStatistics | None, model: UnnormalizedModel) -> NormalizedModel:
    if not len(model.subjects):
        return NormalizedModel(model.arrays, ZNormParameters(model.prior_offset))
    weights, similarities = model.peer_weights, model.similarities
    peer_count, prior_bias = float(weights.sum()), model.compute_prior_bias(method.prior)
    # Peers who are closer than the prior predicts make it stricter.
    offset = model.prior_offset + min(prior_bias, 0) * peer_count / (peer_count + _PRIOR_OFFSET_PEERS)
    if statistics is None or similarities is None:
        return NormalizedModel(model.arrays, ZNormParameters(offset))
    mean, deviation = estimate_moments(statistics, peer_count, weights @ similarities, weights @ similarities**2)
    if not model.is_member:
        deviation *= 1 + _NON_MEMBER_INFLATION / model.sample_weights.sum()
    cohort_weight = interpolate_weight(peer_count, (method.full_weight_peer_count, _MIN_PEER_COUNT))
    margin = compute_bound_margin(method, statistics, model)
    return NormalizedModel(model.arrays, ZNormParameters(offset, cohort_weight, margin, float(mean), float(deviation)))


def combine_scores(
    method: Method,
    statistics: CohortStatistics | None,
    znorm: ZNormParameters,
    distances: NDArray[np.floating],
    z_scores: ArrayLike,
) -> NDArray[np.float64]:
    """Return uncapped scores. A weighted mean of two calibrated scores has a tail that is no heavier than theirs."""
    weight, prior_similarities = znorm.cohort_weight, znorm.prior_offset - distances
    prior_scores = compute_scores(method.prior.quantiles, prior_similarities)
    if statistics is None or not weight:
        return prior_scores
    bound = compute_scores(method.prior.quantiles, prior_similarities + znorm.bound_margin)
    return np.minimum((1 - weight) * prior_scores + weight * compute_scores(statistics.quantiles, z_scores), bound)


def score_probes(
    method: Method,
    statistics: CohortStatistics | None,
    model: NormalizedModel,
    samples: Sequence[Features],
    probes: Sequence[Features],
) -> NDArray[np.float64]:
    """Return (probes,) uncapped scores against the user who has this `model` and these `samples`."""
    sample_matrix, probe_matrix, znorm = method.stack_samples(samples), method.stack_samples(probes), model.znorm
    distances = method.prior.compute_distances(sample_matrix.vectors, probe_matrix.vectors)
    z_scores: ArrayLike = 0.0
    if statistics is not None and znorm.cohort_weight:
        similarities = method.compare(statistics.shared, model.arrays, sample_matrix, probe_matrix)
        z_scores = (similarities - znorm.mean) / znorm.deviation
    # Features that are not finite, as without a gyroscope, are no evidence.
    return np.nan_to_num(combine_scores(method, statistics, znorm, distances, z_scores))
