"""Template adaptation, which follows a gesture as it drifts. `Matcher.adapt` decides which gestures are kept."""

import time

import sqlalchemy as sa

from earkey.biometrics.gesture.sample import Gesture
from earkey.biometrics.matching import Template
from earkey.features.calibration.version import CalibrationVersion
from earkey.features.templates.repository import update_template
from earkey.features.users.repository import DAY_SECONDS, ProfileRecord
from earkey.features.users.sample_repository import list_samples, merge_samples, save_samples
from earkey.storage import tenant_connection as sql
from earkey.storage.encryption import Key
from earkey.storage.tables import profiles
from earkey.storage.tenant_connection import TenantConnection

_MARK_ADAPTED = (
    sql.update(profiles)
    .where(profiles.c.id == sa.bindparam("profile"), profiles.c.revision == sa.bindparam("profile_revision"))
    .values(revision=profiles.c.revision + 1)
)


def is_adaptation_due(profile: ProfileRecord) -> bool:
    """A profile adapts at most once a day, so that its adapted gestures span several days."""
    return profile.adapted_at <= time.time() - DAY_SECONDS


def save_adaptation(
    connection: TenantConnection,
    key: Key,
    profile: ProfileRecord,
    version: CalibrationVersion,
    gesture: Gesture,
    adapted_template: Template,
) -> None:
    """Store the gesture and its template as a new revision. Does nothing if `profile` has changed since it was read."""
    parameters = {"profile": profile.id, "profile_revision": profile.revision, "adapted_at": time.time()}
    if connection.execute(_MARK_ADAPTED, **parameters).rowcount:
        samples = list_samples(connection, profile.id)
        merged = merge_samples(samples, "adapted", [("gesture", gesture.to_bytes())])
        save_samples(connection, key, profile.id, samples, merged)
        update_template(connection, key, profile, version, adapted_template, profile.revision + 1)
