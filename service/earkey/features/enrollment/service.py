"""One enrollment. Feature extraction and training come first; one short transaction then stores the result."""

import time
from dataclasses import asdict, dataclass, replace

from earkey.biometrics.ear.acquisition import restore_ear
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.sample import Ear
from earkey.biometrics.enrollment import MAX_SAMPLES, Samples, acquire_additional_samples, acquire_initial_samples
from earkey.biometrics.gesture.sample import Gesture
from earkey.biometrics.liveness import LivenessStatus
from earkey.biometrics.matching import Template
from earkey.biometrics.replay import ReplayHashes
from earkey.errors import EarkeyError
from earkey.features.attempts.attempt import ATTEMPT_ERRORS, Attempt
from earkey.features.audit.repository import record_event
from earkey.features.calibration.cache import CalibrationCache
from earkey.features.calibration.version import CalibrationVersion
from earkey.features.enrollment.preconditions import check_enrollment_target
from earkey.features.enrollment.schemas import Enrolled, EnrollForm
from earkey.features.templates.repository import save_template
from earkey.features.templates.service import TemplateService
from earkey.features.tenants.repository import increment_counters, lock_tenant
from earkey.features.users import repository as user_repository
from earkey.features.users.device_binding import decode_device_key, generate_binding_id
from earkey.features.users.erasure import delete_profile
from earkey.features.users.erasure_log import record_erasure
from earkey.features.users.replay_history import ReplayHistory
from earkey.features.users.repository import ProfileRecord, UserRecord
from earkey.features.users.sample_repository import (
    Modality,
    Origin,
    SampleRecord,
    list_samples,
    load_samples,
    merge_samples,
    save_samples,
)
from earkey.features.verification.liveness import assess_liveness, resolve_liveness_mode
from earkey.storage.database import Database
from earkey.storage.ids import generate_ordered_id, generate_random_id
from earkey.storage.tenant_connection import TenantConnection
from earkey.telemetry import STAGE_SECONDS

_MAX_TRIES = 5  # A try fails only if the user or the profile is created, replaced or erased meanwhile.


@dataclass(frozen=True)
class PreparedEnrollment:
    user: UserRecord | None  # None for a new user.
    user_pk: str
    old_profile: ProfileRecord | None
    contents: list[tuple[Modality, bytes]]  # The stored form of the new samples.
    acquired: Samples
    liveness: LivenessStatus
    version: CalibrationVersion
    template: Template
    hashes: ReplayHashes


@dataclass(frozen=True)
class EnrollmentService:
    database: Database
    ear_models: EarModels
    calibrations: CalibrationCache
    templates: TemplateService

    def enroll_user(self, attempt: Attempt) -> Enrolled:
        try:
            form = attempt.parse_form(EnrollForm)
            device_key = _parse_device_key(attempt, form)
            for _ in range(_MAX_TRIES):
                if enrolled := self._commit_enrollment(
                    attempt, form, device_key, self._prepare_enrollment(attempt, form)
                ):
                    return enrolled
            raise EarkeyError("enrollment_conflict", "Other requests keep changing this profile. Retry.", retry_after=1)
        except ATTEMPT_ERRORS as error:
            return attempt.recover_result(self.database, error, Enrolled)

    def _prepare_enrollment(self, attempt: Attempt, form: EnrollForm) -> PreparedEnrollment:
        tenant = attempt.principal.tenant
        with self.database.read(tenant.id) as connection:
            owner = check_enrollment_target(connection, form)
            old_profile = owner.find_profile(form.profile) if owner else None
            old_samples = []
            if owner and old_profile and form.mode == "add":
                old_samples = load_samples(connection, owner.user.unwrap_key(self.database.keyring), old_profile.id)
        with STAGE_SECONDS.labels("read_enrolment").time():
            ears = {s.content: restore_ear(self.ear_models, s.content) for s in old_samples if s.modality == "ear"}
            acquired = self._acquire_samples(attempt, old_profile if form.mode == "add" else None, old_samples, ears)
        liveness = _check_liveness(attempt, acquired)
        new_ears = {ear.to_bytes(): ear for ear in acquired.ears}
        contents: list[tuple[Modality, bytes]] = [("ear", content) for content in new_ears]
        contents += [("gesture", gesture.to_bytes()) for gesture in acquired.gestures]
        samples = merge_samples(old_samples, _get_origin(form), contents)
        user_pk, version = owner.user.id if owner else generate_random_id(), self.calibrations.get_active(tenant)
        return PreparedEnrollment(
            user=owner.user if owner else None,
            user_pk=user_pk,
            old_profile=old_profile,
            contents=contents,
            acquired=acquired,
            liveness=liveness,
            version=version,
            template=self.templates.build_template(version, user_pk, samples, acquired.has_gyroscope, ears | new_ears),
            hashes=ReplayHashes.from_samples(acquired.ears, acquired.gestures),
        )

    def _acquire_samples(
        self, attempt: Attempt, profile: ProfileRecord | None, samples: list[SampleRecord], ears: dict[bytes, Ear]
    ) -> Samples:
        """`profile` is the one to add to, if any, with its stored `samples` and its decoded `ears`."""
        checked = attempt.principal.tenant.policy.check_ear
        photos, documents = (attempt.upload.get_parts(name, max_count=MAX_SAMPLES) for name in ("ear", "gesture"))
        if profile is None:
            engine = self.calibrations.engines["learned"]
            return acquire_initial_samples(self.ear_models, engine, photos, documents, checked=checked)
        gestures = [Gesture.from_bytes(sample.content) for sample in samples if sample.modality == "gesture"]
        stored = Samples(list(ears.values()), gestures, profile.has_gyroscope, [])
        return acquire_additional_samples(self.ear_models, stored, photos, documents, checked=checked)

    def _commit_enrollment(
        self, attempt: Attempt, form: EnrollForm, device_key: bytes | None, prepared: PreparedEnrollment
    ) -> Enrolled | None:
        """None, with nothing changed, if the user or the profile is no longer the one that `prepared` was read from."""
        principal = attempt.principal
        with self.database.write(principal.tenant.id) as connection:
            lock_tenant(connection)
            now = time.time()
            if prepared.user:
                user_repository.update_user(connection, prepared.user.id, active_at=now)  # Also locks the row.
            owner = check_enrollment_target(connection, form)
            old_profile = owner.find_profile(form.profile) if owner else None
            if _get_ids(owner.user if owner else None, old_profile) != _get_ids(prepared.user, prepared.old_profile):
                return None
            user = owner.user if owner else self._create_user(connection, prepared.user_pk, form.user_id, now)
            key = user.unwrap_key(self.database.keyring)
            ReplayHistory(connection, key, user.id).add("enrolled", prepared.hashes)
            profile = _write_profile(connection, form, device_key, replace(prepared, old_profile=old_profile), now)
            old_samples = list_samples(connection, profile.id) if form.mode == "add" else []
            samples = merge_samples(old_samples, _get_origin(form), prepared.contents)
            save_samples(connection, key, profile.id, old_samples, samples)
            # After a concurrent addition the template lacks samples. It is then rebuilt on next use.
            if form.mode != "add" or old_profile == prepared.old_profile:
                save_template(connection, key, profile, prepared.version, prepared.template)
            increment_counters(connection, enrollment_count=1, user_count=int(owner is None))
            enrolled = _describe_enrollment(form, profile, samples, prepared)
            detail = enrolled.model_dump(exclude={"id", "skipped", "calibration"}) | principal.audit_detail
            record_event(connection, "enroll", principal.key_id, entry_id=enrolled.id, consent=form.consent, **detail)
            attempt.store_result(connection, user.id, enrolled)
        return enrolled

    def _create_user(self, connection: TenantConnection, user_pk: str, user_id: str, now: float) -> UserRecord:
        key = self.database.keyring.generate_data_key(connection.unfiltered, connection.tenant_id, user_pk)
        user = UserRecord(
            id=user_pk,
            tenant_id=connection.tenant_id,
            user_id=user_id,
            master_key_id=key.master_key_id,
            wrapped_key=key.wrapped_key,
            failures=0,
            failed_at=[],
            locked=False,
            created_at=now,
            active_at=now,
        )
        user_repository.insert_user(connection, user)
        return user


def _parse_device_key(attempt: Attempt, form: EnrollForm) -> bytes | None:
    if form.device_key is not None:
        return decode_device_key(form.device_key)
    if (challenge := attempt.principal.challenge) and challenge.parsed_options.bind_device:
        raise EarkeyError("missing_part", "This challenge has `bind_device`. Send a `device_key`.", part="device_key")
    return None


def _check_liveness(attempt: Attempt, acquired: Samples) -> LivenessStatus:
    mode = resolve_liveness_mode(attempt.principal)
    liveness = assess_liveness(attempt.upload, acquired.ears, mode)
    if mode == "require" and liveness != "passed":
        detail = f"`liveness` is `require`, and its result was `{liveness}`. Send a `clip` recorded with each gesture."
        raise EarkeyError("liveness_not_passed", detail, part="clip")
    return liveness


def _get_origin(form: EnrollForm) -> Origin:
    return "added" if form.mode == "add" else "enrolled"


def _get_ids(*records: UserRecord | ProfileRecord | None) -> list[str | None]:
    return [record.id if record else None for record in records]


def _write_profile(
    connection: TenantConnection, form: EnrollForm, device_key: bytes | None, prepared: PreparedEnrollment, now: float
) -> ProfileRecord:
    """The consent and the device key carry over unless the form gives new ones."""
    old = prepared.old_profile
    if old and form.mode == "add":
        profile = replace(old, revision=old.revision + 1)
    else:
        profile = ProfileRecord(
            id=generate_random_id(),  # New for `replace` too, so that nothing derived from the old samples survives.
            user_pk=prepared.user_pk,
            name=form.profile,
            consent=old.consent if old else "",
            consented_at=old.consented_at if old else now,
            has_gyroscope=prepared.acquired.has_gyroscope,
            revision=1,
            adapted_at=0,
            created_at=now,
            device_key=None,
            device_binding_id=None,
        )
    if form.consent:
        profile = replace(profile, consent=form.consent, consented_at=now)
    device_key = device_key or (old.device_key if old else None)
    if device_key != profile.device_key:
        if profile.device_binding_id:
            record_erasure(connection, "device_key", profile.device_binding_id)
        profile = replace(profile, device_key=device_key, device_binding_id=generate_binding_id(profile.id))
    if old and form.mode == "add":
        user_repository.update_profile(connection, old.id, **asdict(profile))
        return profile
    if old:
        delete_profile(connection, old.id)
    user_repository.insert_profile(connection, profile)
    return profile


def _describe_enrollment(
    form: EnrollForm, profile: ProfileRecord, samples: list[SampleRecord], prepared: PreparedEnrollment
) -> Enrolled:
    ear_count = sum(sample.modality == "ear" for sample in samples)
    return Enrolled(
        id=generate_ordered_id(),
        user_id=form.user_id,
        profile=form.profile,
        mode=form.mode,
        ears=ear_count,
        gestures=len(samples) - ear_count,
        skipped=prepared.acquired.skipped,
        calibration=prepared.version.status,
        liveness=prepared.liveness,
        device_bound=profile.device_key is not None,
    )
