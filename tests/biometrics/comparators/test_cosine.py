import numpy as np
import pytest

from earkey.biometrics.comparators.base import TrainingRequest
from earkey.biometrics.comparators.cosine import CosineComparator
from earkey.biometrics.comparators.feature_matrix import FeatureMatrix

COMPARATOR = CosineComparator(subject_weight=0.1, between_weight=0.5)


def stack(subjects):
    indices = [index for index, samples in enumerate(subjects) for _ in samples]
    return FeatureMatrix.from_samples(list(np.vstack(subjects)), lambda vectors: vectors, subjects=indices)


def compare_by_definition(subjects, gain, samples, probes):
    """Whiten with the full covariance matrix of `subjects`."""
    center = np.mean([each.mean(axis=0) for each in subjects], axis=0)
    rows = [(each - 0.5 * each.mean(axis=0) - 0.5 * center) * gain / np.sqrt(len(each)) for each in subjects]
    whitening = np.linalg.cholesky(np.linalg.inv(np.eye(len(center)) + np.vstack(rows).T @ np.vstack(rows)))
    probes, references = ((points - center) @ whitening for points in (probes, np.vstack([samples.mean(0), samples])))
    cosines = probes @ references.T / np.outer(np.linalg.norm(probes, axis=1), np.linalg.norm(references, axis=1))
    return 0.65 * cosines[:, 0] + 0.35 * cosines[:, 1:].max(axis=1)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("is_member", [True, False])
def test_low_rank_updates_equal_a_refit_with_the_user_and_without_each_impostor(seed, is_member):
    random = np.random.default_rng(seed)
    subjects = [random.normal(random.normal(3, 2, 30), size=(random.integers(2, 7), 30)) for _ in range(4 + 2 * seed)]
    user, probes = subjects[-1], random.normal(3, 2, (4, 30))
    cohort = stack(subjects if is_member else subjects[:-1])
    shared, impostor_mask = COMPARATOR.fit_shared(cohort), cohort.subjects != len(subjects) - 1
    model, similarities = COMPARATOR.create_trainer(shared, cohort)(TrainingRequest(stack([user]), impostor_mask, {}))

    expected = compare_by_definition(subjects, shared["gain"], user, probes)
    assert COMPARATOR.compare(shared, model, stack([user]), stack([probes])) == pytest.approx(expected, abs=2e-3)
    for index, impostor in enumerate(subjects[:-1]):
        expected = compare_by_definition(subjects[:index] + subjects[index + 1 :], shared["gain"], user, impostor)
        assert similarities[cohort.subjects == index] == pytest.approx(expected, abs=2e-3)
