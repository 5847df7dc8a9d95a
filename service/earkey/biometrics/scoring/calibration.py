"""A calibration, and its stored form: a cohort's statistics and scores, but no member's features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Arrays, pack_groups, unpack_groups
from earkey.biometrics.scoring.cohort_statistics import CohortStatistics
from earkey.biometrics.scoring.method import MODALITIES

_CALIBRATION_FORMAT = "calibration 2"

type ScorePairs = NDArray[np.float32]  # (comparisons, 2): the ear score and the gesture score


@dataclass(frozen=True)
class Evidence:
    """How much data a calibration rests on."""

    profiles: int  # Enrollments in the cohort.
    people: int  # Distinct subjects among them. A user's profiles, and ids that are one subject, count once.
    duplicates: int  # Ids that were identified as a subject who is in the cohort under another id.
    people_needed: int  # From this many subjects on, the calibration is `measured`.
    stranger_comparisons: int
    owner_comparisons: int
    prior_share: float  # The prior's mean weight in the members' scores, from 0 to 1.
    lowest_measured_fmr: float | None  # Lower rates are extrapolated. None without impostor comparisons.
    max_ear_score: float
    max_gesture_score: float


@dataclass(frozen=True, eq=False)
class Calibration:
    evidence: Evidence
    statistics: dict[str, CohortStatistics]  # By modality. One with too few subjects is absent.
    member_digests: NDArray[np.int64]  # `Enrollment.compute_digest` of each subject, in the order of their indices.
    impostor_scores: ScorePairs  # Members against each other, cross-validated.
    genuine_scores: ScorePairs  # Members' own samples, each left out in turn.

    @property
    def measured(self) -> bool:
        return self.evidence.people >= self.evidence.people_needed

    def to_bytes(self) -> bytes:
        groups: dict[str, Arrays] = {
            "evidence": _encode_evidence(self.evidence),
            "cohort": {
                "digests": self.member_digests,
                "impostor": self.impostor_scores,
                "genuine": self.genuine_scores,
            },
        }
        for modality, statistics in self.statistics.items():
            groups |= {modality: _encode_statistics(statistics), f"{modality} shared": statistics.shared}
        return pack_groups(_CALIBRATION_FORMAT, groups)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        groups = unpack_groups(_CALIBRATION_FORMAT, data)
        statistics = {
            modality: _decode_statistics(groups[modality], groups.get(f"{modality} shared", {}))
            for modality in MODALITIES
            if modality in groups
        }
        cohort, evidence = groups["cohort"], _decode_evidence(groups["evidence"])
        return cls(evidence, statistics, cohort["digests"], cohort["impostor"], cohort["genuine"])


def _encode_evidence(evidence: Evidence) -> Arrays:
    return {
        "subjects": np.array([evidence.profiles, evidence.people, evidence.duplicates, evidence.people_needed]),
        "comparisons": np.array([evidence.stranger_comparisons, evidence.owner_comparisons]),
        "rates": np.array([evidence.prior_share, evidence.lowest_measured_fmr or 0.0]),
        "caps": np.array([evidence.max_ear_score, evidence.max_gesture_score]),
    }


def _decode_evidence(arrays: Arrays) -> Evidence:
    profile_count, subject_count, duplicate_count, needed_count = arrays["subjects"].tolist()
    impostor_count, genuine_count = arrays["comparisons"].tolist()
    prior_weight, lowest_fmr = arrays["rates"].tolist()
    ear_cap, gesture_cap = arrays["caps"].tolist()
    return Evidence(
        profiles=profile_count,
        people=subject_count,
        duplicates=duplicate_count,
        people_needed=needed_count,
        stranger_comparisons=impostor_count,
        owner_comparisons=genuine_count,
        prior_share=prior_weight,
        lowest_measured_fmr=lowest_fmr or None,
        max_ear_score=ear_cap,
        max_gesture_score=gesture_cap,
    )


def _encode_statistics(statistics: CohortStatistics) -> Arrays:
    return {
        "medians": statistics.profile_medians,
        "deviations": statistics.profile_deviations,
        "scalars": np.array([statistics.prior_bias, statistics.mean, statistics.deviation]),
        "quantiles": statistics.quantiles,
    }


def _decode_statistics(arrays: Arrays, shared: Arrays) -> CohortStatistics:
    prior_bias, mean, deviation = arrays["scalars"].tolist()
    return CohortStatistics(
        shared=shared,
        profile_medians=arrays["medians"],
        profile_deviations=arrays["deviations"],
        prior_bias=prior_bias,
        mean=mean,
        deviation=deviation,
        quantiles=arrays["quantiles"],
    )
