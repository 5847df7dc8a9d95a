"""Fits a `Prior` to populations: groups of subjects who could share a tenant."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Features
from earkey.biometrics.scoring.impostor_distribution import SCORE_LEVELS, fit_quantiles
from earkey.biometrics.scoring.prior import Prior

type Population = Sequence[Features]  # (samples, features) for each subject

_SAMPLE_COUNTS = (3, 5)  # Enrollment sizes to simulate.
_DRAW_COUNT = 4  # Enrollments drawn from each subject's samples.
_TAIL_POWER = 0.4  # Log distances have a lighter tail than a normal distribution.
_BASIS_DECIMALS = 4  # Keeps the prior files small.


@dataclass(frozen=True)
class ImpostorModelSettings:
    """The parameters of a `Prior` that depend on differences between populations, which are too few to fit them."""

    low_spread_slope: float
    high_spread_slope: float
    reference_spread_ratio: float  # Where the slope changes, as a fraction of the populations' median spread.
    min_spread_ratio: float  # likewise
    population_quantile: float  # Each score level is this quantile of the populations' own. 1 is the hardest.


# Selected on the fitting sets that docs/calibration.md lists. Gesture scores follow the hardest population, because
# the minimum gesture score is all that stops a stolen ear.
_GESTURE_SETTINGS = ImpostorModelSettings(0.8, 0.3, 0.8, 0.45, 1.0)
_DESCRIPTOR_SETTINGS = ImpostorModelSettings(0.4, 0.0, 1.0, 0.35, 1.0)
_EMBEDDING_SETTINGS = ImpostorModelSettings(0.5, 0.0, 0.6, 0.4, 0.5)
_GESTURE_SESSION_VARIANCE = 0.5  # The simulated sessions' weight in a feature's scale. One session's own has 1.
_GESTURE_NUISANCE_GAIN, _GESTURE_NUISANCE_RANK = 0.03, 24
_EAR_WITHIN_TRACE, _EAR_POPULATION_GAIN, _EAR_NUISANCE_RANK = 0.7, 50, 48


def fit_gesture_prior(populations: Sequence[Population], perturbed: Sequence[Population]) -> Prior:
    """`perturbed` has the same samples as `populations`, each as if from another capture session."""
    subjects, perturbed_subjects = (list(chain.from_iterable(each)) for each in (populations, perturbed))
    within, sessions = _compute_within_deviations(subjects), np.vstack(perturbed_subjects) - np.vstack(subjects)
    variances = np.abs(within).mean(axis=0) ** 2 + _GESTURE_SESSION_VARIANCE * np.abs(sessions).mean(axis=0) ** 2
    scales = np.sqrt(variances).clip(1e-4)
    basis = _fit_nuisance_basis(
        sessions / scales * np.sqrt(_GESTURE_NUISANCE_GAIN / len(sessions)), _GESTURE_NUISANCE_RANK
    )
    prior = replace(_create_unfitted_prior(scales, 1), nuisance_basis=basis)
    return _fit_impostor_model(prior, [list(map(prior.project, each)) for each in populations], _GESTURE_SETTINGS)


def fit_descriptor_prior(populations: Sequence[Population]) -> Prior:
    """Fit the `paper` engine's ear prior, which has the plain Euclidean distance."""
    return _fit_impostor_model(_create_unfitted_prior(np.ones(1, np.float32), 2), populations, _DESCRIPTOR_SETTINGS)


def fit_embedding_prior(populations: Sequence[Population], synthetic: Population) -> Prior:
    """Impostor distances are measured on subjects that the projection was not fitted on, and never on `synthetic`."""
    held_out = []
    for fold in range(2):
        project = _fit_embedding_projection([each[1 - fold :: 2] for each in populations], synthetic).project
        held_out += [list(map(project, each[fold::2])) for each in populations]
    return _fit_impostor_model(_fit_embedding_projection(populations, synthetic), held_out, _EMBEDDING_SETTINGS)


def _fit_embedding_projection(populations: Sequence[Population], synthetic: Population) -> Prior:
    """Suppress within-subject variation, and each population's mean, which mostly describes its camera."""
    means = np.array([np.vstack(population).mean(axis=0) for population in populations])
    trace = _EAR_WITHIN_TRACE * means.shape[1] / len(populations)
    within = [rows * np.sqrt(trace) / np.linalg.norm(rows) for rows in map(_compute_within_deviations, populations)]
    # Drawn ears all resemble each other. Without this, the demo's first user would match every other drawn ear.
    synthetic_rows = np.vstack(synthetic) * np.sqrt(_EAR_POPULATION_GAIN / sum(map(len, synthetic)))
    scatter = np.vstack([*within, np.sqrt(_EAR_POPULATION_GAIN) * means, synthetic_rows])
    prior = _create_unfitted_prior(np.ones(1, np.float32), 2)
    return replace(prior, center=means.mean(axis=0), nuisance_basis=_fit_nuisance_basis(scatter, _EAR_NUISANCE_RANK))


def _compute_within_deviations(subjects: Population) -> Features:
    return np.vstack([samples - samples.mean(axis=0) for samples in subjects])


def _create_unfitted_prior(feature_scales: Features, norm_order: int) -> Prior:
    return Prior(feature_scales, norm_order, 0.0, -np.inf, 0.0, 0.0, 0.0, SCORE_LEVELS)


def _fit_nuisance_basis(scatter: Features, rank: int) -> Features:
    """Return the basis that whitens by identity + scatter.T @ scatter, limited to its `rank` strongest directions."""
    variances, directions = np.linalg.eigh(scatter.T.astype(np.float64) @ scatter)
    shrinkage = 1 - 1 / np.sqrt(1 + variances[-rank:].clip(0))
    return np.ascontiguousarray((directions[:, -rank:] * np.sqrt(shrinkage)).T.round(_BASIS_DECIMALS), np.float32)


def _fit_impostor_model(prior: Prior, populations: Sequence[Population], settings: ImpostorModelSettings) -> Prior:
    """Complete `prior` from populations of projected vectors."""
    spreads = [
        np.median([prior.compute_spread(samples) for samples, _ in _draw_trials(population, _SAMPLE_COUNTS[-1])])
        for population in populations
    ]
    median_spread = float(np.median(spreads))
    prior = replace(
        prior,
        reference_spread=median_spread + math.log(settings.reference_spread_ratio),
        min_spread=median_spread + math.log(settings.min_spread_ratio),
        low_spread_slope=settings.low_spread_slope,
        high_spread_slope=settings.high_spread_slope,
    )
    few, many = (
        np.mean([np.quantile(_compute_similarities(prior, population, count), 0.9) for population in populations])
        for count in _SAMPLE_COUNTS
    )
    prior = replace(prior, count_slope=max(float((many - few) / np.log(_SAMPLE_COUNTS[1] / _SAMPLE_COUNTS[0])), 0.0))
    similarities = [
        np.concatenate([_compute_similarities(prior, population, count) for count in _SAMPLE_COUNTS])
        for population in populations
    ]
    # One population has too few pairs to show a tail. They share its shape, and each has its own location and scale.
    standardized = np.concatenate([(values - values.mean()) / values.std() for values in similarities])
    pair_count = sum(len(population) * (len(population) - 1) for population in populations)
    shape = fit_quantiles(standardized, pair_count, _TAIL_POWER)
    quantiles = [values.mean() + values.std() * shape for values in similarities]
    return replace(prior, quantiles=np.quantile(quantiles, settings.population_quantile, axis=0))


def _draw_trials(population: Population, sample_count: int) -> Iterator[tuple[Features, Features]]:
    """Yield enrollments of up to `sample_count` samples, each with all other subjects' samples."""
    random = np.random.default_rng(0)
    for index, samples in enumerate(population):
        impostors = np.concatenate([*population[:index], *population[index + 1 :]])
        for _ in range(_DRAW_COUNT):
            yield random.permutation(samples)[:sample_count], impostors


def _compute_similarities(prior: Prior, population: Population, sample_count: int) -> NDArray[np.floating]:
    return np.concatenate(
        [
            prior.compute_offset(prior.compute_spread(samples), len(samples))
            - prior.compute_distances(samples, impostors)
            for samples, impostors in _draw_trials(population, sample_count)
        ]
    )
