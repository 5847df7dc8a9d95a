"""The interface that score normalization expects of a comparator. A higher similarity means a closer match."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Arrays
from earkey.biometrics.comparators.feature_matrix import FeatureMatrix

type Similarities = NDArray[np.floating]


@dataclass(frozen=True)
class TrainingRequest:
    """One user's samples, and how they relate to the cohort."""

    samples: FeatureMatrix
    impostor_mask: NDArray[np.bool_]  # (cohort samples,) False for the user's own samples in the cohort.
    previous_model: Arrays  # The user's previous model, from which slow parts may be reused. May be empty.


# Returns the user's model, and each cohort sample's similarity to it. The similarities are cross-validated: each comes
# from a model that was not fitted on that sample's subject, so it is what an impostor outside the cohort would get.
type Trainer = Callable[[TrainingRequest], tuple[Arrays, Similarities]]


class Comparator(Protocol):
    def fit_shared(self, cohort: FeatureMatrix) -> Arrays:
        """Return the parameters that all users of one calibration share."""

    def create_trainer(self, shared: Arrays, cohort: FeatureMatrix) -> Trainer:
        """`cohort` may lack subjects that were erased after `fit_shared`."""

    def compare(self, shared: Arrays, model: Arrays, samples: FeatureMatrix, probes: FeatureMatrix) -> Similarities:
        """Return (probes,) similarities to the user with these `samples`."""
