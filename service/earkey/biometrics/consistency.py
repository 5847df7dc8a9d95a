"""Whether the samples of a new profile come from one subject. It uses the priors alone, so it works in any tenant."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Features
from earkey.biometrics.scoring.impostor_distribution import get_deviation, get_median
from earkey.biometrics.scoring.method import Method

# All limits are z-scores: 0 is the similarity of a typical impostor. docs/calibration.md gives the error rates.
_MIN_COMBINED_Z = 2.9  # for the sum of the two modalities' medians
_MIN_TWO_PHOTO_Z = 2.2  # The same with only two photos, whose one comparison is weak evidence.
_MIN_GESTURE_Z = 0.5  # A lower median counts as this, since one subject's gestures can differ as much as impostors'.
_MIN_EAR_Z, _MIN_EAR_ONLY_COUNT = 0.5, 4  # For the ears' median alone, with at least this many photos.
_MAX_OUTLIER_Z, _MIN_OUTLIER_GAP = 1.3, 1.7  # An outlier is below the first, and this far below every other sample.


@dataclass(frozen=True)
class Consistency:
    z_scores: NDArray[np.float64]  # (samples,) Each sample's similarity to the others.

    @property
    def median(self) -> float:
        return float(np.median(self.z_scores))

    def find_outlier(self) -> int | None:
        """Return the index of the only sample that matches the others no better than an impostor's would."""
        lowest, second_lowest = np.sort(self.z_scores)[:2]
        is_outlier = lowest < _MAX_OUTLIER_Z and second_lowest - lowest > _MIN_OUTLIER_GAP
        return int(self.z_scores.argmin()) if is_outlier else None


def measure_consistency(method: Method, samples: Sequence[Features]) -> Consistency:
    """`samples` must hold at least 2."""
    prior = method.prior
    distances = prior.compute_leave_one_out_distances(method.stack_samples(samples).vectors)
    similarities = -prior.count_slope * math.log(len(samples) - 1) - distances.astype(np.float64)
    return Consistency((similarities - get_median(prior.quantiles)) / get_deviation(prior.quantiles))


def is_one_subject(ears: Consistency, gestures: Consistency) -> bool:
    photo_count = len(ears.z_scores)
    if photo_count >= _MIN_EAR_ONLY_COUNT and ears.median < _MIN_EAR_Z:
        return False
    combined_z = ears.median + max(gestures.median, _MIN_GESTURE_Z)
    return combined_z >= (_MIN_COMBINED_Z if photo_count > 2 else _MIN_TWO_PHOTO_Z)
