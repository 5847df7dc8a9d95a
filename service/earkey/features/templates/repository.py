"""Template rows. Each belongs to one calibration version and one revision of a profile."""

from dataclasses import dataclass

import sqlalchemy as sa
from cryptography.exceptions import InvalidTag

from earkey.biometrics.matching import Template
from earkey.features.calibration.version import CalibrationVersion
from earkey.features.users.repository import ProfileRecord
from earkey.storage import tenant_connection as sql
from earkey.storage.encryption import Key
from earkey.storage.tables import calibration_pointers, profiles, templates
from earkey.storage.tenant_connection import TenantConnection
from earkey.telemetry import log

_IS_CURRENT_ROW = (
    templates.c.profile_id == sa.bindparam("profile"),
    templates.c.model_hash == sa.bindparam("model"),
    templates.c.revision == sa.bindparam("profile_revision"),
)
_SELECT = sql.select(templates, templates.c.calibration_id, templates.c.ciphertext).where(*_IS_CURRENT_ROW)
_UPDATE = sql.update(templates).where(*_IS_CURRENT_ROW)
_SELECT_OTHER_MODELS = sql.select(calibration_pointers, calibration_pointers.c.model_hash).where(
    calibration_pointers.c.model_hash != sa.bindparam("model")
)
_DELETE_REPLACED = sql.delete(templates).where(
    templates.c.profile_id == sa.bindparam("profile"), templates.c.model_hash.not_in(_SELECT_OTHER_MODELS)
)
_LOCK_REVISION = sql.select(profiles, profiles.c.revision).where(profiles.c.id == sa.bindparam("profile"))
_LOCK_REVISION = _LOCK_REVISION.with_for_update(key_share=True)


@dataclass(frozen=True)
class TemplateRecord:
    template: Template
    calibration_id: str


def find_template(
    connection: TenantConnection, key: Key, profile: ProfileRecord, model_hash: str
) -> TemplateRecord | None:
    """Return the template of the profile's current revision, under any calibration. None if missing or damaged."""
    row = connection.execute(_SELECT, profile=profile.id, model=model_hash, profile_revision=profile.revision).first()
    if row is None:
        return None
    calibration_id, ciphertext = row
    try:
        plaintext = key.decrypt(ciphertext, "template", profile.id, calibration_id, profile.revision)
    except InvalidTag:
        log.warning("damaged_row", table="templates", id=profile.id)
        return None
    return TemplateRecord(Template.from_bytes(plaintext), calibration_id)


def lock_profile_revision(connection: TenantConnection, profile_id: str) -> int | None:
    return connection.execute(_LOCK_REVISION, profile=profile_id).scalar()


def save_template(
    connection: TenantConnection, key: Key, profile: ProfileRecord, version: CalibrationVersion, template: Template
) -> None:
    """Keeps the profile's templates for other active models, which replicas of another release may be using."""
    model_hash = version.engine.model_hash
    connection.execute(_DELETE_REPLACED, profile=profile.id, model=model_hash)
    values = _encrypt_template(key, profile.id, profile.revision, version, template)
    connection.execute(sql.insert(templates), profile_id=profile.id, model_hash=model_hash, **values)


def update_template(
    connection: TenantConnection,
    key: Key,
    profile: ProfileRecord,
    version: CalibrationVersion,
    template: Template,
    new_revision: int,
) -> None:
    """Overwrite the row that was read for `profile`. Does nothing if another revision has replaced it."""
    values = _encrypt_template(key, profile.id, new_revision, version, template)
    model_hash = version.engine.model_hash
    connection.execute(_UPDATE, profile=profile.id, model=model_hash, profile_revision=profile.revision, **values)


def _encrypt_template(
    key: Key, profile_id: str, revision: int, version: CalibrationVersion, template: Template
) -> dict[str, object]:
    ciphertext = key.encrypt(template.to_bytes(), "template", profile_id, version.id, revision)
    return {"calibration_id": version.id, "revision": revision, "ciphertext": ciphertext}
