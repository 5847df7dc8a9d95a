"""Builds the next calibration while the active one serves. Only the final transaction changes anything."""

import time
from dataclasses import dataclass

from cryptography.exceptions import InvalidTag

from earkey.biometrics.engines import Engine
from earkey.biometrics.matching import Enrollment, Matcher, Template, fit_calibration
from earkey.features.audit.repository import record_event
from earkey.features.calibration import repository
from earkey.features.calibration.schedule import compute_due_count
from earkey.features.calibration.version import CalibrationVersion
from earkey.features.policy.repository import get_policy
from earkey.features.templates.repository import find_template, save_template
from earkey.features.templates.service import TemplateService
from earkey.features.tenants.repository import TenantRecord, get_tenant_record, lock_tenant
from earkey.features.users.repository import ProfileRecord, UserRecord
from earkey.features.users.sample_repository import load_samples
from earkey.storage.database import Database
from earkey.storage.encryption import Key
from earkey.storage.ids import generate_ordered_id
from earkey.storage.tenant_connection import TenantConnection
from earkey.telemetry import STAGE_SECONDS, log


@dataclass(frozen=True)
class _Member:
    profile: ProfileRecord
    key: Key
    features: Enrollment


@dataclass(frozen=True)
class CalibrationBuilder:
    database: Database
    engines: dict[str, Engine]
    templates: TemplateService

    def build_calibration(self, tenant_id: str, engine: Engine, lease_holder: str, actor: str) -> bool:
        """False, with nothing changed, if the cohort, the policy's engine or the lease changed meanwhile."""
        with STAGE_SECONDS.labels("build_generation").time():
            calibration_id = generate_ordered_id()
            with self.database.read(tenant_id) as connection:
                tenant = get_tenant_record(connection)
                members = [
                    member
                    for user, profile in repository.sample_cohort(connection)
                    if (member := self._load_member(connection, engine, user, profile))
                ]
            cohort = [member.features for member in members]
            calibration = fit_calibration(engine, cohort)
            matcher = Matcher(engine, calibration, cohort)
            templates = [matcher.build_template(member.features) for member in members]
            version = CalibrationVersion(calibration_id, engine, calibration, matcher, time.time())
            return self._activate_calibration(tenant, version, members, templates, lease_holder, actor)

    def _load_member(
        self, connection: TenantConnection, engine: Engine, user: UserRecord, profile: ProfileRecord
    ) -> _Member | None:
        """Features come from the stored template if there is one, which avoids embedding the ears again."""
        try:
            key = user.unwrap_key(self.database.keyring)
            if record := find_template(connection, key, profile, engine.model_hash):
                return _Member(profile, key, record.template.to_enrollment(user.id))
            samples = load_samples(connection, key, profile.id)
        except InvalidTag:
            log.warning("damaged_row", table="samples", id=profile.id)
            return None
        if not samples:
            return None  # Erased since the cohort was sampled.
        return _Member(
            profile, key, self.templates.extract_features(engine, user.id, samples, profile.has_gyroscope, {})
        )

    def _activate_calibration(
        self,
        tenant_before: TenantRecord,
        version: CalibrationVersion,
        members: list[_Member],
        templates: list[Template],
        lease_holder: str,
        actor: str,
    ) -> bool:
        engine = version.engine
        with self.database.write(tenant_before.id) as connection:
            tenant = lock_tenant(connection)
            revisions = repository.lock_profile_revisions(connection, [member.profile.id for member in members])
            if (
                len(revisions) < len(members)
                or tenant.cohort_epoch != tenant_before.cohort_epoch
                or get_policy(connection, tenant.policy_version).engine != engine.name
                or repository.lock_pointer(connection, engine.model_hash).lease_holder != lease_holder
            ):
                return False
            other_engines = [other for other in self.engines.values() if other is not engine]
            repository.delete_models(connection, [other.model_hash for other in other_engines])
            due_count = compute_due_count(tenant_before.enrollment_count, tenant_before.user_count)
            repository.activate_version(connection, self.database.keyring, tenant, version, due_count)
            for member, template in zip(members, templates, strict=True):
                profile = member.profile
                repository.insert_cohort_member(connection, member.key, version.id, profile.id, member.features)
                if revisions[profile.id] == profile.revision:
                    save_template(connection, member.key, profile, version, template)
            record_event(
                connection, "calibration.build", actor, generation=version.id, engine=engine.name, cohort=len(members)
            )
        return True
