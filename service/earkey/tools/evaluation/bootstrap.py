"""Error rates with confidence intervals from a subject-level bootstrap."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from earkey.tools.evaluation.det_curve import FAILURE_SCORE, DetCurve, FloatArray, RankedScores
from earkey.tools.evaluation.trial import Trial

_RESAMPLE_COUNT = 500


@dataclass(frozen=True)
class Estimate:
    """A fraction and its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def from_resamples(cls, value: float, resampled_values: Sequence[float], trial_count: int) -> Self:
        low, high = np.percentile(resampled_values, [2.5, 97.5]) if resampled_values else (0.0, 1.0)
        # The bootstrap cannot produce an outcome that was never observed. The rule of three bounds its rate.
        margin = min(1.0, 3 / trial_count)
        return cls(value, min(float(low), value, 1 - margin), max(float(high), value, margin))


@dataclass(frozen=True)
class TrialArrays:
    """One outcome of each trial, as parallel arrays. Subjects are numbered from 0."""

    claimed_indices: NDArray[np.intp]
    probe_indices: NDArray[np.intp]
    scores: FloatArray
    is_accepted: NDArray[np.bool_]

    @classmethod
    def from_trials(cls, trials: Iterable[Trial], outcome_name: str) -> Self:
        """A failed genuine trial is a false reject. A failed impostor trial is omitted: it would lower the FMR."""
        subject_indices: dict[object, int] = {}
        rows = {}
        for trial in trials:
            if (outcome := trial.outcomes.get(outcome_name)) is None and not trial.is_genuine:
                continue
            subjects = trial.claimed_subject, trial.probe_subject
            indices = [subject_indices.setdefault(subject, len(subject_indices)) for subject in subjects]
            # A sample that is part of several attempts counts once for its own modality.
            probe = {"ear": trial.attempt.ear, "gesture": trial.attempt.gesture}.get(outcome_name, trial.attempt)
            rows[trial.tenant_name, trial.claimed_subject, probe] = (*indices, *(outcome or (FAILURE_SCORE, False)))
        claimed_indices, probe_indices, scores, accepted = np.array(list(rows.values()), np.float64).reshape(-1, 4).T
        return cls(claimed_indices.astype(np.intp), probe_indices.astype(np.intp), scores, accepted.astype(bool))

    @property
    def is_genuine(self) -> NDArray[np.bool_]:
        return self.claimed_indices == self.probe_indices

    @property
    def genuine_count(self) -> int:
        return int(self.is_genuine.sum())

    @property
    def impostor_count(self) -> int:
        return len(self.scores) - self.genuine_count

    def compute_curve(self) -> DetCurve | None:
        """None unless there are both genuine and impostor trials."""
        if not _has_both_classes(self.is_genuine):
            return None
        return RankedScores.from_scores(self.scores, self.is_genuine).compute_curve()

    def resample_curves(self) -> Iterator[DetCurve]:
        ranked = RankedScores.from_scores(self.scores, self.is_genuine)
        for weights in self._resample_weights():
            if _has_both_classes(ranked.is_genuine[weights > 0]):
                yield ranked.compute_curve(weights)

    def estimate_frr(self) -> Estimate | None:
        return self._estimate_rate(~self.is_accepted, self.is_genuine)

    def estimate_fmr(self) -> Estimate | None:
        return self._estimate_rate(self.is_accepted, ~self.is_genuine)

    def compute_fmr_by_user(self) -> FloatArray:
        users = self.claimed_indices[~self.is_genuine]
        trial_counts, match_counts = np.bincount(users), np.bincount(users, self.is_accepted[~self.is_genuine])
        return match_counts[trial_counts > 0] / trial_counts[trial_counts > 0]

    def _estimate_rate(self, is_error: NDArray[np.bool_], mask: NDArray[np.bool_]) -> Estimate | None:
        if not mask.any():
            return None
        is_error = is_error & mask
        rates = [weights[is_error].sum() / total for weights in self._resample_weights() if (total := weights @ mask)]
        return Estimate.from_resamples(float(is_error.sum() / mask.sum()), rates, int(mask.sum()))

    def _resample_weights(self) -> Iterator[FloatArray]:
        """Trial weights after drawing subjects with replacement, because one subject's trials are correlated."""
        subject_count, is_genuine = 1 + max(self.claimed_indices.max(), self.probe_indices.max()), self.is_genuine
        probabilities = np.full(subject_count, 1 / subject_count)
        for draw_counts in np.random.default_rng(0).multinomial(subject_count, probabilities, _RESAMPLE_COUNT):
            yield draw_counts[self.claimed_indices] * np.where(is_genuine, 1.0, draw_counts[self.probe_indices])


def _has_both_classes(is_genuine: NDArray[np.bool_]) -> bool:
    return bool(is_genuine.any() and not is_genuine.all())
