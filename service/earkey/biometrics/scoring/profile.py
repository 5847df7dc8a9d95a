"""The features of one profile, and their stored form."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from earkey.biometrics.codec import Arrays, Features, pack_groups, unpack_groups
from earkey.biometrics.scoring.method import ACCELEROMETER, EAR, GESTURE

_MEMBER_FORMAT = "member 2"


@dataclass(frozen=True)
class Enrollment:
    """`subject_id` is only compared for equality: a user's profiles share it. It is never stored."""

    subject_id: str
    ears: Sequence[Features]
    gestures: Sequence[Features]  # Enrolled or added.
    has_gyroscope: bool
    adapted_gestures: Sequence[Features] = ()  # Oldest first, and never part of a cohort. An empty one is ignored.

    @property
    def gesture_modality(self) -> str:
        return GESTURE if self.has_gyroscope else ACCELEROMETER

    @property
    def all_gestures(self) -> list[Features]:
        return [*self.gestures, *(gesture for gesture in self.adapted_gestures if len(gesture))]

    def get_reference_samples(self, modality: str) -> Sequence[Features]:
        return self.ears if modality == EAR else self.gestures

    def canonicalize(self) -> Self:
        """Round the features to their stored precision and sort them, so that results depend on content alone."""
        ears, gestures = (sorted(_round(samples), key=np.ndarray.tobytes) for samples in (self.ears, self.gestures))
        return replace(self, ears=ears, gestures=gestures, adapted_gestures=_round(self.adapted_gestures))

    def compute_digest(self) -> int:
        """Identify a canonical enrollment's reference samples by 63 bits."""
        content = b"".join(sample.tobytes() for sample in (*self.ears, *self.gestures))
        return int.from_bytes(hashlib.sha256(content).digest()[:8]) >> 1

    def to_groups(self) -> dict[str, Arrays]:
        return {
            "profile": {"gyroscope": np.array(self.has_gyroscope)},
            "ears": _stack(self.ears),
            "gestures": _stack(self.gestures),
            "adapted": _stack(self.adapted_gestures),
        }

    @classmethod
    def from_groups(cls, subject_id: str, groups: Mapping[str, Arrays]) -> Self:
        ears, gestures, adapted_gestures = (_unstack(groups[name]) for name in ("ears", "gestures", "adapted"))
        return cls(subject_id, ears, gestures, bool(groups["profile"]["gyroscope"]), adapted_gestures)

    def to_member_bytes(self) -> bytes:
        """Serialize as a cohort member, without adapted gestures."""
        return pack_groups(_MEMBER_FORMAT, replace(self, adapted_gestures=()).to_groups())

    @classmethod
    def from_member_bytes(cls, subject_id: str, data: bytes) -> Self:
        return cls.from_groups(subject_id, unpack_groups(_MEMBER_FORMAT, data))


def _round(samples: Sequence[Features]) -> list[Features]:
    return [np.atleast_2d(np.asarray(sample, np.float16)) for sample in samples]


def _stack(samples: Sequence[Features]) -> Arrays:
    matrices = _round(samples)
    rows = np.concatenate(matrices) if matrices else np.empty((0, 0), np.float16)
    return {"rows": rows, "ends": np.cumsum([len(matrix) for matrix in matrices], dtype=np.int32)}


def _unstack(arrays: Arrays) -> list[Features]:
    ends = arrays["ends"].tolist()
    return [arrays["rows"][start:end] for start, end in zip([0, *ends], ends, strict=False)]
