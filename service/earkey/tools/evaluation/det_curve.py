"""Detection error trade-off (DET) curves. A higher score is a better match; a score at the threshold is accepted."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

type FloatArray = NDArray[np.float64]

FAILURE_SCORE = -np.inf  # Of a genuine trial that failed to acquire or enroll. Every threshold rejects it.


@dataclass(frozen=True)
class DetCurve:
    """The false-match rate (FMR) and false-reject rate (FRR) at each distinct score, and at infinity."""

    thresholds: FloatArray
    fmr: FloatArray
    frr: FloatArray

    def compute_eer(self) -> float:
        """The equal error rate, interpolated between the thresholds on either side of the crossing."""
        difference = self.fmr - self.frr
        index = int(np.argmax(difference <= 0))
        if difference[index] == 0:
            return float(self.frr[index])
        weight = difference[index - 1] / (difference[index - 1] - difference[index])
        return float((1 - weight) * self.frr[index - 1] + weight * self.frr[index])

    def get_frr_at(self, max_fmr: float) -> float:
        """The FRR at the lowest threshold whose FMR is at most `max_fmr`."""
        return float(self.frr[np.argmax(self.fmr <= max_fmr)])


@dataclass(frozen=True)
class RankedScores:
    """Scores sorted once, so that the curve under any trial weights costs two cumulative sums."""

    thresholds: FloatArray
    ranks: NDArray[np.intp]  # Index of each score in `thresholds`; -1 for FAILURE_SCORE.
    is_genuine: NDArray[np.bool_]

    @classmethod
    def from_scores(cls, scores: ArrayLike, is_genuine: ArrayLike) -> Self:
        values = np.asarray(scores, np.float64).ravel()
        thresholds = np.append(np.unique(values[values > FAILURE_SCORE]), np.inf)
        return cls(thresholds, np.searchsorted(thresholds, values, "right") - 1, np.asarray(is_genuine, bool).ravel())

    def compute_curve(self, weights: FloatArray | None = None) -> DetCurve:
        weights = np.ones(len(self.ranks)) if weights is None else weights
        genuine_below, impostor_below = (
            np.bincount(self.ranks[mask] + 1, weights[mask], len(self.thresholds)).cumsum()
            for mask in (self.is_genuine, ~self.is_genuine)
        )
        fmr = (impostor_below[-1] - impostor_below) / impostor_below[-1]
        return DetCurve(self.thresholds, fmr, genuine_below / genuine_below[-1])


def compute_eer(scores: ArrayLike, is_genuine: ArrayLike) -> float:
    """Requires a genuine score and an impostor score. No impostor score may be FAILURE_SCORE."""
    return RankedScores.from_scores(scores, is_genuine).compute_curve().compute_eer()
