"""Lists, reads, unlocks and exports users.

A user's history starts at `created_at`: earlier audit entries with the same `user_id` belong to an erased user.
"""

import base64
import time
from typing import Any

import numpy as np

from earkey.api.schemas import Page, build_page
from earkey.biometrics.gesture.sample import RATE_HZ, Gesture
from earkey.features.audit.repository import record_event, search_entries
from earkey.features.audit.schemas import AuditEntry, EntryQuery, PageQuery
from earkey.features.auth.principal import Principal
from earkey.features.policy.schemas import Policy
from earkey.features.tenants.repository import Tenant
from earkey.features.users import lockout, repository
from earkey.features.users.device_binding import compute_key_id
from earkey.features.users.repository import UserRecord, UserWithProfiles
from earkey.features.users.sample_repository import SampleRecord, list_samples, load_samples
from earkey.features.users.schemas import (
    Export,
    ExportedSample,
    Profile,
    RefusedAttempt,
    Sample,
    User,
    UserFilter,
    UserSummary,
)
from earkey.storage.database import Database
from earkey.storage.tenant_connection import TenantConnection


def list_users(database: Database, tenant: Tenant, query: UserFilter) -> Page[UserSummary]:
    with database.read(tenant.id) as connection:
        records = repository.list_users(connection, query.prefix, query.cursor, query.limit + 1)
    return build_page([_summarize_user(record, tenant.policy) for record in records], query.limit, "user_id")


def get_user(database: Database, tenant: Tenant, user_id: str) -> User:
    with database.read(tenant.id) as connection:
        return _describe_user(connection, repository.get_user(connection, user_id), tenant.policy)


def unlock_user(database: Database, principal: Principal, user_id: str) -> User:
    with database.write(principal.tenant.id) as connection:
        lockout.reset_lockout(connection, repository.get_user(connection, user_id).user.id)
        record_event(connection, "user.unlock", principal.key_id, user_id=user_id)
        return _describe_user(connection, repository.get_user(connection, user_id), principal.tenant.policy)


def list_refused_attempts(database: Database, tenant_id: str, user_id: str, query: PageQuery) -> Page[RefusedAttempt]:
    with database.read(tenant_id) as connection:
        entries = search_entries(
            connection,
            EntryQuery(user_id=user_id, **dict(query)),
            actions=["enroll.refused", "verify.refused"],
            not_before=repository.get_user(connection, user_id).user.created_at,
        )
    attempts = [
        RefusedAttempt.model_validate(
            {**dict(entry), **entry.detail, "purpose": entry.action.removesuffix(".refused"), "code": entry.outcome}
        )
        for entry in entries
    ]
    return build_page(attempts, query.limit, "id")


def export_user(database: Database, principal: Principal, user_id: str) -> Export:
    with database.write(principal.tenant.id) as connection:
        owner = repository.get_user(connection, user_id)
        record_event(connection, "user.export", principal.key_id, user_id=user_id)
    key = owner.user.unwrap_key(database.keyring)
    with database.read(principal.tenant.id) as connection:
        samples = [
            ExportedSample(**dict(_describe_sample(sample)), profile=profile.name, **_encode_content(sample))
            for profile in owner.profiles
            for sample in load_samples(connection, key, profile.id)
        ]
        history: list[AuditEntry] = []
        query = EntryQuery(user_id=user_id, limit=500)
        while entries := search_entries(connection, query, not_before=owner.user.created_at):
            history += entries
            query.cursor = entries[-1].id
        user = _describe_user(connection, owner, principal.tenant.policy)
    return Export(**dict(user), samples=samples, history=history)


def _summarize_user(user: UserRecord, policy: Policy) -> UserSummary:
    retry_time = lockout.compute_retry_time(user.failures, user.failed_at, policy)
    return UserSummary.model_validate({**vars(user), "wait_until": retry_time if retry_time > time.time() else None})


def _describe_user(connection: TenantConnection, owner: UserWithProfiles, policy: Policy) -> User:
    profiles = [
        Profile(
            **vars(profile),
            device_key_id=compute_key_id(profile.device_key),
            samples=[_describe_sample(sample) for sample in list_samples(connection, profile.id)],
        )
        for profile in owner.profiles
    ]
    return User(**dict(_summarize_user(owner.user, policy)), profiles=profiles)


def _describe_sample(sample: SampleRecord) -> Sample:
    return Sample.model_validate({**vars(sample), "trait": sample.modality})


def _encode_content(sample: SampleRecord) -> dict[str, Any]:
    if sample.modality == "ear":
        return {"jpeg_base64": base64.b64encode(sample.content).decode()}
    gesture = Gesture.from_bytes(sample.content)
    times = np.arange(len(gesture.accelerometer)) / RATE_HZ
    sensors = {"accelerometer": gesture.accelerometer, "gyroscope": gesture.gyroscope}
    streams = {name: np.c_[times, values].tolist() for name, values in sensors.items() if values is not None}
    return {"gesture": {"source": "si", **streams}}
