"""The samples of one modality, stacked into arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.codec import Features


@dataclass(frozen=True)
class FeatureMatrix:
    """A sample is one row, or one row per window for the `paper` engine's gestures. `subjects` is sorted."""

    rows: Features  # (rows, features), as extracted
    row_counts: NDArray[np.intp]  # (samples,)
    vectors: Features  # (samples, features): each sample's mean row, after the prior's projection
    subjects: NDArray[np.intp]  # (samples,) subject index

    @classmethod
    def from_samples(
        cls,
        samples: Sequence[Features],
        project: Callable[[Features], Features],
        feature_count: int | None = None,
        subjects: Sequence[int] | None = None,
    ) -> Self:
        """`feature_count` keeps only that many leading columns. Without `subjects`, all samples are subject 0."""
        matrices = [np.atleast_2d(sample)[:, :feature_count] for sample in samples]
        rows = np.concatenate(matrices, dtype=np.float32)
        row_counts = np.array([len(matrix) for matrix in matrices])
        means = rows if len(rows) == len(samples) else np.array([m.mean(axis=0, dtype=np.float32) for m in matrices])
        return cls(rows, row_counts, project(means), np.array(subjects or [0] * len(samples)))

    def average_by_sample(self, row_values: NDArray[np.floating]) -> NDArray[np.floating]:
        """Reduce (rows,) to (samples,)."""
        return np.add.reduceat(row_values, self.row_counts.cumsum() - self.row_counts) / self.row_counts
