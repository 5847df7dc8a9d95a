"""How an engine matches one modality."""

from collections.abc import Sequence
from dataclasses import dataclass

from earkey.biometrics.codec import Arrays, Features
from earkey.biometrics.comparators.base import Comparator, Similarities
from earkey.biometrics.comparators.feature_matrix import FeatureMatrix
from earkey.biometrics.scoring.prior import Prior

# A profile uses EAR, and GESTURE or (without a gyroscope) ACCELEROMETER. These are also storage keys.
MODALITIES = EAR, GESTURE, ACCELEROMETER = "ear", "gesture", "accelerometer"


@dataclass(frozen=True)
class Method:
    prior: Prior
    comparators: tuple[tuple[float, Comparator], ...]  # (weight, comparator)
    # The prior's score is an upper bound on the cohort's, after its log distance is reduced by this much.
    bound_margin: float
    full_weight_peer_count: float  # From this many peers on, the prior's score is only a bound, and has no weight.
    feature_count: int | None = None  # The number of leading features to use. None for all.

    def stack_samples(self, samples: Sequence[Features], subjects: Sequence[int] | None = None) -> FeatureMatrix:
        return FeatureMatrix.from_samples(samples, self.prior.project, self.feature_count, subjects)

    def fit_shared(self, cohort: FeatureMatrix) -> Arrays:
        return {key: value for _, part in self.comparators for key, value in part.fit_shared(cohort).items()}

    def compare(self, shared: Arrays, model: Arrays, samples: FeatureMatrix, probes: FeatureMatrix) -> Similarities:
        first, *rest = (weight * part.compare(shared, model, samples, probes) for weight, part in self.comparators)
        return sum(rest, first)
