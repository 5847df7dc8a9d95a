"""One modality's pooled statistics, fitted to the members' cross-validated impostor comparisons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Arrays
from earkey.biometrics.scoring.impostor_distribution import SCORE_LEVELS, Quantiles, fit_quantiles
from earkey.biometrics.scoring.prior import Prior
from earkey.biometrics.scoring.user_model import UnnormalizedModel

# The quantiles are fitted on a wider range of affinity than defines a peer. It holds most impostors in a tenant
# of one kind, and still excludes those of another kind.
_QUANTILE_RANGE = 0.65
_PRIOR_DEVIATIONS = np.array([0.13, 0.25])  # Of novelty and spread, as on the gesture fitting data.
_PRIOR_DEVIATION_COUNT = 1.5  # Their pseudo-count.
_MAD_TO_DEVIATION = 1.48
_MIN_DEVIATION = 1e-3
_POOLED_VARIANCE_PEERS = 15  # With this many peers, a template's own variance has the same weight as the pooled one.
_PRIOR_MEAN_PEERS = 1.0  # The pseudo-count of the pooled impostor mean.

type _Sum = float | NDArray[np.float64]


@dataclass(frozen=True)
class CohortStatistics:
    """What a cohort of at least MIN_COHORT_SUBJECTS gives for one modality."""

    shared: Arrays  # the comparators' parameters
    profile_medians: NDArray[np.float64]  # (2,) of the members' novelty and spread
    profile_deviations: NDArray[np.float64]
    prior_bias: float  # The members' median.
    mean: float  # of peers' similarities, pooled over all templates
    deviation: float  # of peers' similarities to one template, pooled
    quantiles: Quantiles  # of peers' z-scores


def fit_cohort_statistics(prior: Prior, shared: Arrays, models: Sequence[UnnormalizedModel]) -> CohortStatistics:
    """Each of `models` must have similarities."""
    profiles = np.array([(model.novelty, model.spread) for model in models])
    medians = np.median(profiles, axis=0)
    deviations = _MAD_TO_DEVIATION * np.median(np.abs(profiles - medians), axis=0)
    variances = np.average([deviations**2, _PRIOR_DEVIATIONS**2], axis=0, weights=[len(models), _PRIOR_DEVIATION_COUNT])
    counts, totals, square_totals = np.array([_compute_moment_terms(model).sum(axis=1) for model in models]).T
    variance = (square_totals - totals**2 / counts).sum() / counts.sum()
    statistics = CohortStatistics(
        shared=shared,
        profile_medians=medians,
        profile_deviations=np.sqrt(variances),
        prior_bias=float(np.median([model.compute_prior_bias(prior) for model in models])),
        mean=float(totals.sum() / counts.sum()),
        deviation=math.sqrt(max(variance, _MIN_DEVIATION**2)),
        quantiles=SCORE_LEVELS,
    )
    z_scores = np.concatenate([compute_impostor_z_scores(statistics, model) for model in models])
    weights = np.concatenate([model.compute_peer_weights(_QUANTILE_RANGE) for model in models])
    included = weights >= np.concatenate([model.sample_weights for model in models]) / 2
    return replace(statistics, quantiles=fit_quantiles(z_scores[included], round(weights.sum())))


def estimate_moments(
    statistics: CohortStatistics, peer_count: _Sum, total: _Sum, square_total: _Sum
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return one template's impostor mean and deviation from weighted sums, shrunk toward the pooled values."""
    count = np.maximum(peer_count, 1e-9)
    shrunk_mean = (total + _PRIOR_MEAN_PEERS * statistics.mean) / (count + _PRIOR_MEAN_PEERS)
    mean = np.maximum(shrunk_mean, total / count)  # A minority's peers are more similar than the pooled mean.
    squares = np.maximum(square_total - total**2 / count, 0)
    return mean, np.sqrt(
        (squares + _POOLED_VARIANCE_PEERS * statistics.deviation**2) / (count + _POOLED_VARIANCE_PEERS)
    )


def compute_impostor_z_scores(statistics: CohortStatistics, model: UnnormalizedModel) -> NDArray[np.floating]:
    """Normalize each impostor by the moments of the others, as an impostor outside the cohort has no part in them."""
    assert model.similarities is not None
    others = (
        terms.sum() - np.bincount(model.subjects, terms)[model.subjects] for terms in _compute_moment_terms(model)
    )
    mean, deviation = estimate_moments(statistics, *others)
    return (model.similarities - mean) / deviation


def _compute_moment_terms(model: UnnormalizedModel) -> NDArray[np.float64]:
    """Return (3, impostor samples): each sample's term in the peer-weighted count, sum and sum of squares."""
    assert model.similarities is not None
    return model.peer_weights * model.similarities ** np.arange(3)[:, None]
