"""The two engines: how each extracts features from samples, and how it compares them."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from earkey.biometrics.codec import Features
from earkey.biometrics.comparators.base import Comparator
from earkey.biometrics.comparators.cosine import CosineComparator
from earkey.biometrics.comparators.euclidean import EuclideanComparator
from earkey.biometrics.comparators.forest_votes import ForestComparator
from earkey.biometrics.ear.lpq import extract_lpq_features
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.sample import Ear
from earkey.biometrics.gesture import features, paper
from earkey.biometrics.gesture.sample import Gesture
from earkey.biometrics.scoring.method import ACCELEROMETER, EAR, GESTURE, MODALITIES, Method
from earkey.biometrics.scoring.prior import GESTURE_PRIOR_DIRECTORY, Prior, get_prior_path
from earkey.errors import EarkeyError

# Increment with any change to features, templates or calibrations. Every tenant is then rebuilt from its samples.
_FORMAT_VERSION = 2

EAR_EXTRACTORS: dict[str, Callable[[Ear], Features]] = {
    "learned": lambda ear: ear.embedding,
    "paper": lambda ear: extract_lpq_features(ear.crop),
}
GESTURE_EXTRACTORS: dict[str, Callable[[Gesture], Features]] = {
    "learned": features.extract_features,
    "paper": paper.extract_window_features,
}
ACCELEROMETER_FEATURE_COUNTS = {"learned": features.ACCELEROMETER_FEATURE_COUNT, "paper": paper.ACCELEROMETER_COLUMNS}

# These constants were selected on the fitting sets that docs/calibration.md lists.
_EAR_COMPARATORS: dict[str, tuple[tuple[float, Comparator], ...]] = {
    "learned": ((1.0, CosineComparator(subject_weight=0.015, between_weight=0.4)),),
    "paper": ((1.0, EuclideanComparator()),),
}
_GESTURE_COMPARATORS: dict[str, tuple[tuple[float, Comparator], ...]] = {
    "learned": (
        (0.95, CosineComparator(subject_weight=0.25, between_weight=0.4)),
        (0.05, ForestComparator(tree_count=12, extremely_randomized=True, reuses_forest=True)),
    ),
    "paper": ((1.0, ForestComparator(tree_count=100, extremely_randomized=False, reuses_forest=False)),),
}
_EAR_BOUND_MARGINS = {"learned": 0.08, "paper": 0.2}
_GESTURE_BOUND_MARGINS = {"learned": 0.5, "paper": 0.7}
# The ear's prior is as accurate as a small cohort. The gesture's is much weaker.
_EAR_FULL_WEIGHT_PEERS, _GESTURE_FULL_WEIGHT_PEERS = 14, 3


@dataclass(frozen=True)
class Engine:
    name: str
    model_hash: str  # Changes whenever stored templates or calibrations become invalid.
    extract_ear_features: Callable[[Ear], Features]
    extract_gesture_features: Callable[[Gesture], Features]
    methods: Mapping[str, Method]  # by modality


def load_engines(models: EarModels) -> dict[str, Engine]:
    return {name: _load_engine(models, name) for name in EAR_EXTRACTORS}


def _load_engine(models: EarModels, name: str) -> Engine:
    priors = {modality: _load_prior(models, name, modality) for modality in MODALITIES}
    comparators, margin = _GESTURE_COMPARATORS[name], _GESTURE_BOUND_MARGINS[name]
    methods = {
        EAR: Method(priors[EAR], _EAR_COMPARATORS[name], _EAR_BOUND_MARGINS[name], _EAR_FULL_WEIGHT_PEERS),
        GESTURE: Method(priors[GESTURE], comparators, margin, _GESTURE_FULL_WEIGHT_PEERS),
        ACCELEROMETER: Method(
            priors[ACCELEROMETER], comparators, margin, _GESTURE_FULL_WEIGHT_PEERS, ACCELEROMETER_FEATURE_COUNTS[name]
        ),
    }
    digest = hashlib.sha256(f"{_FORMAT_VERSION} {name} {models.digest}".encode())
    digest.update(b"".join(prior.to_bytes() for prior in priors.values()))
    return Engine(name, digest.hexdigest()[:16], EAR_EXTRACTORS[name], GESTURE_EXTRACTORS[name], methods)


def _load_prior(models: EarModels, engine_name: str, modality: str) -> Prior:
    """Gesture priors in the model directory are optional. Ear priors are required: others would be miscalibrated."""
    directory = models.directory
    path = get_prior_path(engine_name, modality, directory)
    if modality != EAR and not path.exists():
        path = get_prior_path(engine_name, modality, GESTURE_PRIOR_DIRECTORY)
    try:
        prior = Prior.from_bytes(path.read_bytes())
        if modality == EAR and prior.ear_model_digest != models.digest:
            raise ValueError("it was fitted with other ear models")
    except (OSError, ValueError, TypeError, KeyError) as error:
        arguments = f"ear-prior PEOPLE... --models {directory}" if modality == EAR else "gesture KINDS..."
        detail = f"{path} cannot be used: {error}. Run `earkey train {arguments} --out {directory}`."
        raise EarkeyError("bad_prior", detail) from error
    return prior
