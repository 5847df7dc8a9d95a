"""Provides a profile's template for the active calibration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from earkey.biometrics.ear.acquisition import restore_ear
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.sample import Ear
from earkey.biometrics.engines import Engine
from earkey.biometrics.enrollment import extract_enrollment_features
from earkey.biometrics.gesture.sample import Gesture
from earkey.biometrics.matching import Enrollment, Template
from earkey.features.calibration.version import CalibrationVersion
from earkey.features.templates import repository
from earkey.features.users.repository import ProfileRecord, build_unknown_profile_error
from earkey.features.users.sample_repository import SampleRecord, load_samples
from earkey.storage.database import Database
from earkey.storage.encryption import Key
from earkey.telemetry import STAGE_SECONDS

_BUILD_STAGE = STAGE_SECONDS.labels("build_template")


@dataclass(frozen=True)
class LoadedTemplate:
    template: Template
    is_renormalized: bool = False  # If so, the caller should store it with `update_template`.


@dataclass(frozen=True)
class TemplateService:
    database: Database
    ear_models: EarModels

    def load_template(
        self, tenant_id: str, version: CalibrationVersion, key: Key, profile: ProfileRecord
    ) -> LoadedTemplate:
        """A template of an earlier calibration is renormalized. A missing one is rebuilt from the samples."""
        with self.database.read(tenant_id) as connection:
            record = repository.find_template(connection, key, profile, version.engine.model_hash)
            samples = [] if record else load_samples(connection, key, profile.id)
        if record and record.calibration_id == version.id:
            return LoadedTemplate(record.template)
        if record:
            return LoadedTemplate(version.matcher.renormalize(record.template, profile.user_pk), is_renormalized=True)
        if not samples:
            raise build_unknown_profile_error()
        template = self.build_template(version, profile.user_pk, samples, profile.has_gyroscope, {})
        with self.database.write(tenant_id) as connection:
            if repository.lock_profile_revision(connection, profile.id) == profile.revision:
                repository.save_template(connection, key, profile, version, template)
        return LoadedTemplate(template)

    def build_template(
        self,
        version: CalibrationVersion,
        user_pk: str,
        samples: Sequence[SampleRecord],
        has_gyroscope: bool,
        decoded_ears: Mapping[bytes, Ear],
    ) -> Template:
        with _BUILD_STAGE.time():
            features = self.extract_features(version.engine, user_pk, samples, has_gyroscope, decoded_ears)
            return version.matcher.build_template(features)

    def extract_features(
        self,
        engine: Engine,
        user_pk: str,
        samples: Sequence[SampleRecord],
        has_gyroscope: bool,
        decoded_ears: Mapping[bytes, Ear],
    ) -> Enrollment:
        """`decoded_ears` has the ears that the caller has already read, by their stored content."""
        ears, gestures, adapted_gestures = list[Ear](), list[Gesture](), list[Gesture]()
        for sample in samples:
            if sample.modality == "ear":
                ears.append(decoded_ears.get(sample.content) or restore_ear(self.ear_models, sample.content))
            else:
                (adapted_gestures if sample.origin == "adapted" else gestures).append(
                    Gesture.from_bytes(sample.content)
                )
        return extract_enrollment_features(engine, user_pk, ears, gestures, has_gyroscope, adapted_gestures)
