"""Samples to features, through the functions that /enroll and /verify call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.engines import Engine, load_engines
from earkey.biometrics.enrollment import (
    acquire_initial_samples,
    build_missing_gyroscope_error,
    extract_enrollment_features,
)
from earkey.biometrics.matching import Enrollment
from earkey.biometrics.probe import acquire_probe_ears, acquire_probe_gesture
from earkey.errors import EarkeyError
from earkey.tools.evaluation.cache import FeatureCache
from earkey.tools.evaluation.datasets import Sample
from earkey.tools.evaluation.progress import print_notice
from earkey.tools.evaluation.protocol import Subject

ENROLLMENT_STAGE = "enrolment"  # Spelled as the key of `failures` in the JSON output.


@dataclass(frozen=True)
class AcquisitionFailure:
    subject_name: str
    stage: str  # ENROLLMENT_STAGE, or "ear" or "gesture" for a probe.
    sample_name: str
    code: str
    detail: str


class FeatureStore:
    """The features of the subjects added so far. Whatever failed is absent from `enrollments` or `probes`."""

    def __init__(
        self,
        engine: Engine,
        models: EarModels,
        cache: FeatureCache,
        *,
        check_ear: bool = True,
        allow_single_trait: bool = False,
    ) -> None:
        self._engine = engine
        self._consistency_engine = engine if engine.name == "learned" else load_engines(models)["learned"]
        self._models = models
        self._cache = cache
        self._check_ear = check_ear
        self._allow_single_trait = allow_single_trait
        self._added: set[Subject | Sample] = set()
        self.enrollments: dict[Subject, Enrollment] = {}
        self.probes: dict[Sample, Features] = {}
        self.gestures_without_gyroscope: set[Sample] = set()
        self.waived_ears: set[Sample] = set()  # Occluded or absent, which `allow_single_trait` permits.
        self.failures: list[AcquisitionFailure] = []

    def add_subject(self, subject: Subject) -> None:
        """Extracts the enrollment and the probes of `subject`, each at most once."""
        if subject in self._added:
            return
        self._added.add(subject)
        try:
            self.enrollments[subject] = self._extract_enrollment(subject)
        except EarkeyError as error:
            self._record_failure(subject, ENROLLMENT_STAGE, "", error)
        for attempt in subject.attempts:
            for modality, sample in (("ear", attempt.ear), ("gesture", attempt.gesture)):
                if sample not in self._added:
                    self._added.add(sample)
                    self._add_probe(subject, modality, sample)

    def _add_probe(self, subject: Subject, modality: str, sample: Sample) -> None:
        try:
            probe = self._extract_probe(modality, sample.read_upload())
        except EarkeyError as error:
            self._record_failure(subject, modality, sample.name, error)
            return
        if not probe:
            self.waived_ears.add(sample)
            return
        self.probes[sample] = probe["features"]
        if probe.get("without_gyroscope"):
            self.gestures_without_gyroscope.add(sample)
            if subject in self.enrollments and self.enrollments[subject].has_gyroscope:
                self._record_failure(subject, modality, sample.name, build_missing_gyroscope_error())

    def _record_failure(self, subject: Subject, stage: str, sample_name: str, error: EarkeyError) -> None:
        self.failures.append(AcquisitionFailure(subject.name, stage, sample_name, error.code, error.detail))

    def _extract_enrollment(self, subject: Subject) -> Enrollment:
        photos, documents = read_uploads(subject.enrolled_ears), read_uploads(subject.enrolled_gestures)

        def compute_arrays() -> dict[str, Any]:
            samples = acquire_initial_samples(
                self._models, self._consistency_engine, photos, documents, checked=self._check_ear
            )
            has_gyroscope = samples.has_gyroscope and subject.enrolls_gyroscope
            enrollment = extract_enrollment_features(self._engine, "", samples.ears, samples.gestures, has_gyroscope)
            gestures = {f"gesture{index}": features for index, features in enumerate(enrollment.gestures)}
            return {"ears": enrollment.ears, "has_gyroscope": enrollment.has_gyroscope, **gestures}

        namespace = f"enroll {len(photos)} {self._check_ear} {subject.enrolls_gyroscope}"
        arrays = self._cache.get_or_compute(namespace, [*photos, *documents], compute_arrays)
        gestures = [features for name, features in arrays.items() if name.startswith("gesture")]
        return Enrollment(subject.name, list(arrays["ears"]), gestures, bool(arrays["has_gyroscope"]))

    def _extract_probe(self, modality: str, upload: bytes) -> dict[str, Any]:
        """Empty for a waived ear."""

        def compute_arrays() -> dict[str, Any]:
            if modality == "ear":
                ears = acquire_probe_ears(
                    self._models, [upload], optional=self._allow_single_trait, checked=self._check_ear
                )
                return {"features": self._engine.extract_ear_features(ears[0])} if ears else {}
            gesture = acquire_probe_gesture(upload)
            return {
                "features": self._engine.extract_gesture_features(gesture),
                "without_gyroscope": gesture.gyroscope is None,
            }

        namespace = f"{modality} {self._check_ear} {self._allow_single_trait}"
        return self._cache.get_or_compute(namespace, [upload], compute_arrays)


def read_uploads(samples: Sequence[Sample]) -> list[bytes]:
    """The uploads of an enrollment. An unreadable file is skipped, as /enroll skips an unusable sample."""
    uploads = []
    for sample in samples:
        try:
            uploads.append(sample.read_upload())
        except EarkeyError as error:
            print_notice(f"Skipping {sample.name}: {error.detail}")
    return uploads
