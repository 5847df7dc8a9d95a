"""A detection with its aligned crop. The embedder runs only when a property needs it."""

from dataclasses import dataclass, replace
from functools import cached_property

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.detection_head import Detection
from earkey.biometrics.ear.embedding import attenuate_embedding, average_over_jitters
from earkey.biometrics.ear.geometry import GrayImage
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.quality import QualityMetrics, compute_quality_score, measure_quality
from earkey.biometrics.ear.sample import Ear, extract_crop

DETECTOR_LOGIT_WEIGHT = 0.25  # in the combined presence logit; the embedder's weight is 1
CONFIDENT_LOGIT = 4.0  # A combined presence above it ends the search, in a photo and in a burst.


@dataclass(frozen=True, eq=False)
class Candidate:
    models: EarModels
    frame: GrayImage
    detection: Detection

    @cached_property
    def crop(self) -> GrayImage:
        return extract_crop(self.frame, self.detection.pose, self.models.crop_size)

    @cached_property
    def preliminary_metrics(self) -> QualityMetrics:
        """Metrics with the detector's presence logit alone."""
        return measure_quality(self.crop, self.detection)

    @property
    def presence(self) -> float:
        return self._embedder_output[1] + DETECTOR_LOGIT_WEIGHT * self.detection.presence

    @property
    def metrics(self) -> QualityMetrics:
        return replace(self.preliminary_metrics, presence=self.presence)

    def to_ear(self, metrics: QualityMetrics, *, augment: bool = False) -> Ear:
        """`augment` averages the embedding over jittered crops, which takes five runs of the embedder."""

        def compute_embedding() -> Features:
            embedding = self._embedder_output[0]
            if augment:
                embedding = average_over_jitters(self.models, self.frame, self.detection.pose, embedding)
            return attenuate_embedding(embedding, self.presence) if self.models.has_calibrated_presence else embedding

        return Ear(self.frame, self.detection.pose, self.crop, compute_embedding, compute_quality_score(metrics))

    @cached_property
    def _embedder_output(self) -> tuple[Features, float]:
        return self.models.embed(self.crop)
