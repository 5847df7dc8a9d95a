"""A user's template, and its stored form. It holds no other user's features."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from earkey.biometrics.codec import Arrays, pack_groups, unpack_groups
from earkey.biometrics.scoring.profile import Enrollment
from earkey.biometrics.scoring.score_normalization import NormalizedModel, ZNormParameters

_TEMPLATE_FORMAT = "template 2"


@dataclass(frozen=True, eq=False)
class Template:
    """One profile under one calibration. It keeps the profile's features, so that it can be rebuilt without samples."""

    features: Enrollment  # Canonical, with an empty `subject_id`.
    own_subjects: list[int]  # The cohort subjects who are this user.
    ear_model: NormalizedModel
    gesture_model: NormalizedModel
    reference_model: NormalizedModel | None = None  # A cache: the gesture model without the adapted gestures.

    def to_enrollment(self, subject_id: str) -> Enrollment:
        return replace(self.features, subject_id=subject_id)

    def to_bytes(self) -> bytes:
        models = {"ear": self.ear_model, "gesture": self.gesture_model, "reference": self.reference_model}
        groups = {name: _encode_model(model) for name, model in models.items() if model}
        return pack_groups(
            _TEMPLATE_FORMAT,
            self.features.to_groups() | groups | {"cohort": {"own": np.array(self.own_subjects, np.int64)}},
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        groups = unpack_groups(_TEMPLATE_FORMAT, data)
        return cls(
            features=Enrollment.from_groups("", groups),
            own_subjects=groups["cohort"]["own"].tolist(),
            ear_model=_decode_model(groups["ear"]),
            gesture_model=_decode_model(groups["gesture"]),
            reference_model=_decode_model(groups["reference"]) if "reference" in groups else None,
        )


def _encode_model(model: NormalizedModel) -> Arrays:
    znorm = model.znorm
    values = [znorm.prior_offset, znorm.cohort_weight, znorm.bound_margin, znorm.mean, znorm.deviation]
    return {**model.arrays, "znorm": np.array(values)}


def _decode_model(arrays: Arrays) -> NormalizedModel:
    prior_offset, cohort_weight, bound_margin, mean, deviation = arrays.pop("znorm").tolist()
    znorm = ZNormParameters(
        prior_offset=prior_offset,
        cohort_weight=cohort_weight,
        bound_margin=bound_margin,
        mean=mean,
        deviation=deviation,
    )
    return NormalizedModel(arrays, znorm)
