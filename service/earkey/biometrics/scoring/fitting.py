"""Fits a `Calibration`: trains a model for each cohort subject, and scores it against held-out samples."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.scoring import score_normalization
from earkey.biometrics.scoring.calibration import Calibration, Evidence
from earkey.biometrics.scoring.cohort import Cohort, select_distinct_subjects
from earkey.biometrics.scoring.cohort_statistics import (
    CohortStatistics,
    compute_impostor_z_scores,
    fit_cohort_statistics,
)
from earkey.biometrics.scoring.impostor_distribution import cap_scores
from earkey.biometrics.scoring.method import EAR, MODALITIES, Method
from earkey.biometrics.scoring.profile import Enrollment
from earkey.biometrics.scoring.score_normalization import normalize_model
from earkey.biometrics.scoring.user_model import MIN_COHORT_SUBJECTS, ModelTrainer, UnnormalizedModel

MEASURED_SUBJECTS = 10  # From this many subjects on, a calibration reports `measured`.
_PRIOR_CAP = 4.5  # The priors rest on some 30,000 comparisons.
_EXTRAPOLATION = 1.5  # How far a score may exceed log10 of the cohort's comparison count.
_IMPOSTOR_SAMPLES = 5  # The most score pairs that are kept for each ordered pair of subjects.
_MIN_MODELS = 12  # Models trained for a modality that few members use, so that later users find it calibrated.
_MAX_GENUINE_TRIALS, _MAX_GENUINE_ROUNDS = 40, 3  # Each trial trains a template.


@dataclass(frozen=True)
class _ModalityFit:
    statistics: CohortStatistics | None
    impostor_scores: dict[int, NDArray[np.float64]]  # By claimed subject, as `_align_scores` returns them.
    cohort_weights: dict[int, float]


def fit_calibration(methods: Mapping[str, Method], enrollments: Sequence[Enrollment]) -> Calibration:
    members = select_distinct_subjects(methods, enrollments)
    cohort = Cohort(methods, members)
    fits = {modality: _fit_modality(methods[modality], modality, cohort) for modality in MODALITIES}
    statistics = {modality: fit.statistics for modality, fit in fits.items() if fit.statistics}

    member_fits = [(index, fits[EAR], fits[member.gesture_modality]) for index, member in enumerate(members)]
    pairs = [np.stack([ear.impostor_scores[i], gesture.impostor_scores[i]], axis=1) for i, ear, gesture in member_fits]
    impostor_scores = np.concatenate([np.empty((0, 2)), *pairs])
    impostor_scores = impostor_scores[np.isfinite(impostor_scores).all(axis=1)]
    genuine_scores = _score_genuine_samples(methods, members, statistics)
    cohort_weights = [fit.cohort_weights[index] for index, *modality_fits in member_fits for fit in modality_fits]
    comparison_count = len(impostor_scores)
    cap = max(_PRIOR_CAP, round(math.log10(comparison_count + 1) + _EXTRAPOLATION, 1))
    evidence = Evidence(
        profiles=len(enrollments),
        people=len(members),
        duplicates=max(len({enrollment.subject_id for enrollment in enrollments}) - len(members), 0),
        people_needed=MEASURED_SUBJECTS,
        stranger_comparisons=comparison_count,
        owner_comparisons=len(genuine_scores),
        prior_share=round(1 - float(np.mean(cohort_weights or [0])), 2),
        lowest_measured_fmr=min(3 / comparison_count, 1.0) if comparison_count else None,  # The rule of three.
        max_ear_score=cap,
        max_gesture_score=cap,
    )
    return Calibration(
        evidence,
        statistics,
        np.array([member.compute_digest() for member in members], np.int64),
        cap_scores(impostor_scores, cap).astype(np.float32),
        cap_scores(genuine_scores, cap).astype(np.float32),
    )


def _fit_modality(method: Method, modality: str, cohort: Cohort) -> _ModalityFit:
    members, matrix = cohort.get_members(modality), cohort.get_matrix(modality)
    shared = method.fit_shared(matrix) if matrix and len(members) >= MIN_COHORT_SUBJECTS else None
    trainer = ModelTrainer(method, matrix, shared)
    models = {
        index: trainer.train(member.get_reference_samples(modality), [index])
        for index, member in members.items()
        if modality in (EAR, member.gesture_modality) or index < _MIN_MODELS
    }
    statistics = None if shared is None else fit_cohort_statistics(method.prior, shared, list(models.values()))
    fit = _ModalityFit(statistics, {}, {})
    for index, model in models.items():
        znorm = normalize_model(method, statistics, model).znorm
        z_scores = compute_impostor_z_scores(statistics, model) if statistics else 0.0
        assert matrix is not None
        samples = method.stack_samples(members[index].get_reference_samples(modality))
        distances = method.prior.compute_distances(samples.vectors, matrix.vectors)[matrix.subjects != index]
        scores = score_normalization.combine_scores(method, statistics, znorm, distances, z_scores)
        fit.impostor_scores[index] = _align_scores(model, scores, len(cohort.members))
        fit.cohort_weights[index] = znorm.cohort_weight
    return fit


def _align_scores(model: UnnormalizedModel, scores: NDArray[np.float64], subject_count: int) -> NDArray[np.float64]:
    """Return (subjects * _IMPOSTOR_SAMPLES,), so that the modalities line up. NaN where there is no such sample."""
    aligned = np.full((subject_count, _IMPOSTOR_SAMPLES), np.nan)
    sample_indices = np.arange(len(scores)) - np.searchsorted(model.subjects, model.subjects)
    kept = sample_indices < _IMPOSTOR_SAMPLES
    aligned[model.subjects[kept], sample_indices[kept]] = scores[kept]
    return aligned.ravel()


def _score_genuine_samples(
    methods: Mapping[str, Method], members: Sequence[Enrollment], statistics: Mapping[str, CohortStatistics]
) -> NDArray[np.float64]:
    """Return (trials, 2). Each round withholds one ear and one gesture of every member from training, and scores it."""
    pairs: list[list[float]] = []
    for withheld in range(min(_MAX_GENUINE_ROUNDS, math.ceil(_MAX_GENUINE_TRIALS / max(len(members), 1)))):
        candidates = enumerate(members[:_MAX_GENUINE_TRIALS])
        tested = {i: m for i, m in candidates if min(len(m.ears), len(m.gestures)) > max(withheld, 1)}
        cohort = Cohort(methods, [_remove_sample(m, withheld) if i in tested else m for i, m in enumerate(members)])
        scores: dict[int, list[float]] = {index: [] for index in tested}
        for modality in MODALITIES:
            indices = [index for index, member in tested.items() if modality in (EAR, member.gesture_modality)]
            if not indices or (matrix := cohort.get_matrix(modality)) is None:
                continue
            method, refitted = methods[modality], statistics.get(modality)
            refitted = refitted and replace(refitted, shared=method.fit_shared(matrix))
            trainer = ModelTrainer(method, matrix, refitted.shared if refitted else None)
            for index in indices:
                samples = cohort.members[index].get_reference_samples(modality)
                model = normalize_model(method, refitted, trainer.train(samples, [index]))
                probe = members[index].get_reference_samples(modality)[withheld]
                scores[index] += score_normalization.score_probes(method, refitted, model, samples, [probe]).tolist()
        pairs += scores.values()
    return np.reshape(pairs, (-1, 2))


def _remove_sample(member: Enrollment, index: int) -> Enrollment:
    ears, gestures = ([*samples[:index], *samples[index + 1 :]] for samples in (member.ears, member.gestures))
    return replace(member, ears=ears, gestures=gestures)
