"""The prior: a distance that needs no cohort, and the distribution of impostors' distances on the fitting data."""

import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import orjson
from numpy.typing import NDArray

from earkey.biometrics.codec import Features
from earkey.biometrics.comparators.euclidean import compute_squared_distances
from earkey.biometrics.comparators.whitening import normalize_rows, whiten
from earkey.biometrics.scoring.impostor_distribution import Quantiles

GESTURE_PRIOR_DIRECTORY = Path(__file__).parent / "priors"  # Ear priors are in the model directory.
_FILE_VERSION = 2  # Version 1 has no `version`, `basis` or `center` key.


@dataclass(frozen=True)
class Prior:
    """Every distance, spread and offset is a natural logarithm. The similarity is `offset - distance`."""

    feature_scales: Features  # (features,) or (1,): the within-subject variation of each feature
    norm_order: int  # 1 for the city-block distance, which is robust to one outlying feature, and 2 for Euclidean
    reference_spread: float  # A spread is the median distance of a user's sample to their others.
    min_spread: float  # A smaller spread only shows that the samples are near copies.
    low_spread_slope: float  # The change in impostors' distance per unit of spread below `reference_spread`.
    high_spread_slope: float  # The same above `reference_spread`.
    count_slope: float  # The decrease in impostors' distance per unit of log(sample count).
    quantiles: Quantiles  # of impostors' similarities
    nuisance_basis: Features | None = None  # (rank, features): directions to suppress, such as a change of grip
    center: Features | None = None  # (features,) If set, vectors are centered and length-normalized.
    ear_model_digest: str | None = None  # The models that an ear prior was fitted with.

    def project(self, features: Features) -> Features:
        """Map (samples, features) to the vectors that all distances and cosines are computed on."""
        vectors = (features if self.center is None else features - self.center) / self.feature_scales
        if self.nuisance_basis is not None:
            vectors = whiten(vectors, self.nuisance_basis)
        return vectors if self.center is None else normalize_rows(vectors)

    def compute_distances(self, samples: Features, probes: Features) -> NDArray[np.float32]:
        """Return (probes,): the average of the distances to the mean of `samples` and to the nearest of them."""
        mean = samples.mean(axis=0, keepdims=True)
        sums = self._sum_differences(probes, np.vstack([self._rescale(mean), samples]))
        return self._combine(sums[:, 0], sums[:, 1:].min(axis=1))

    def compute_leave_one_out_distances(self, samples: Features) -> NDArray[np.float32]:
        """Return (samples,): `compute_distances` of each sample to the others. Needs at least 2."""
        means = self._rescale((samples.sum(axis=0) - samples) / (len(samples) - 1))
        sums = self._sum_differences(samples, samples)
        np.fill_diagonal(sums, np.inf)
        return self._combine((np.abs(samples - means) ** self.norm_order).sum(axis=1), sums.min(axis=1))

    def compute_spread(self, samples: Features) -> float:
        if len(samples) < 2:
            return self.min_spread
        return max(statistics.median(self.compute_leave_one_out_distances(samples).tolist()), self.min_spread)

    def compute_offset(self, spread: float, sample_count: int) -> float:
        """Estimate how far impostors are from a user's samples, up to a constant.

        A low spread may mean a consistent user, or a device under which all subjects are close together. One user's
        samples cannot tell these apart, so the offset decreases with the spread.
        """
        excess = spread - self.reference_spread
        slope = self.low_spread_slope if excess < 0 else self.high_spread_slope
        return slope * excess - self.count_slope * math.log(sample_count)

    def _rescale(self, means: Features) -> Features:
        return means if self.center is None else normalize_rows(means)

    def _sum_differences(self, probes: Features, references: Features) -> Features:
        if self.norm_order == 2:
            return compute_squared_distances(probes, references)
        if len(probes) <= len(references):
            return np.abs(probes[:, None] - references).sum(axis=2)
        # |a - b| = 2 * max(a, b) - a - b. This needs one temporary array per reference instead of two.
        ones = np.ones(probes.shape[1], np.float32)
        maxima = np.stack([np.maximum(probes, reference) @ ones for reference in references], axis=1)
        return 2 * maxima - (probes @ ones)[:, None] - references @ ones

    def _combine(self, to_mean: Features, to_nearest: Features) -> NDArray[np.float32]:
        return np.log(to_mean.clip(1e-4) * to_nearest.clip(1e-4)) / (2 * self.norm_order)

    def to_bytes(self) -> bytes:
        document = {
            "version": _FILE_VERSION,
            "units": self.feature_scales,
            "power": self.norm_order,
            "usual_spread": self.reference_spread,
            "least_spread": self.min_spread,
            "tight_slope": self.low_spread_slope,
            "loose_slope": self.high_spread_slope,
            "count_slope": self.count_slope,
            "tail": self.quantiles,
            "ear_models": self.ear_model_digest,
            "center": self.center,
            "basis": self.nuisance_basis,
        }
        return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        document = orjson.loads(data)
        if "version" in document and document["version"] != _FILE_VERSION:
            raise ValueError(f"its version is {document['version']}, and this release reads up to {_FILE_VERSION}")
        basis, center = (np.array(document[k], np.float32) if document.get(k) else None for k in ("basis", "center"))
        return cls(
            feature_scales=np.array(document["units"], np.float32),
            norm_order=document["power"],
            reference_spread=document["usual_spread"],
            min_spread=document["least_spread"],
            low_spread_slope=document["tight_slope"],
            high_spread_slope=document["loose_slope"],
            count_slope=document["count_slope"],
            quantiles=np.array(document["tail"]),
            nuisance_basis=basis,
            center=center,
            ear_model_digest=document.get("ear_models"),
        )


def get_prior_path(engine_name: str, modality: str, directory: Path) -> Path:
    return directory / f"{engine_name}-{modality}.json"
