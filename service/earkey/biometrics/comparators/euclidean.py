"""The paper's ear matcher: the Euclidean distance to the nearest sample."""

import numpy as np

from earkey.biometrics.codec import Arrays, Features
from earkey.biometrics.comparators.base import Similarities, Trainer
from earkey.biometrics.comparators.feature_matrix import FeatureMatrix


class EuclideanComparator:
    """The similarity is the negative logarithm of the distance."""

    def fit_shared(self, cohort: FeatureMatrix) -> Arrays:
        return {}

    def create_trainer(self, shared: Arrays, cohort: FeatureMatrix) -> Trainer:
        return lambda request: ({}, self.compare(shared, {}, request.samples, cohort))

    def compare(self, shared: Arrays, model: Arrays, samples: FeatureMatrix, probes: FeatureMatrix) -> Similarities:
        return -np.log(compute_squared_distances(probes.vectors, samples.vectors).min(axis=1).clip(1e-4)) / 2


def compute_squared_distances(first: Features, second: Features) -> Features:
    """Return (len(first), len(second))."""
    return np.vecdot(first, first)[:, None] + np.vecdot(second, second) - 2 * first @ second.T
