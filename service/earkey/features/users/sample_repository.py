"""A profile's samples, each encrypted under its user's key."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from earkey.features.users.erasure_log import record_erasure
from earkey.storage import tenant_connection as sql
from earkey.storage.encryption import Key
from earkey.storage.ids import generate_random_id
from earkey.storage.tables import samples
from earkey.storage.tenant_connection import TenantConnection

Modality = Literal["ear", "gesture"]
Origin = Literal["enrolled", "added", "adapted"]

# For each modality. The oldest are evicted first; enrolled samples never are.
_MAX_SAMPLE_COUNTS: dict[Origin, int] = {"added": 10, "adapted": 5}


@dataclass(frozen=True)
class SampleRecord:
    id: str
    position: int
    modality: Modality
    origin: Origin
    created_at: float
    content: bytes = b""  # Empty unless loaded with the key.


_LIST = sql.select(samples, *sql.get_record_columns(samples, SampleRecord))
_LIST = _LIST.where(samples.c.profile_id == sa.bindparam("profile")).order_by(samples.c.position)
_LOAD = _LIST.add_columns(samples.c.ciphertext)
_DELETE = sql.delete(samples).where(samples.c.id == sa.bindparam("sample_id"))


def list_samples(connection: TenantConnection, profile_id: str) -> list[SampleRecord]:
    """Oldest first, without their content."""
    return [SampleRecord(*row) for row in connection.execute(_LIST, profile=profile_id)]


def load_samples(connection: TenantConnection, key: Key, profile_id: str) -> list[SampleRecord]:
    """Oldest first."""
    return [
        SampleRecord(
            sample_id, position, modality, origin, created_at, key.decrypt(data, "sample", profile_id, sample_id)
        )
        for sample_id, position, modality, origin, created_at, data in connection.execute(_LOAD, profile=profile_id)
    ]


def find_sample_profile_id(connection: TenantConnection, sample_id: str) -> str | None:
    return connection.execute(sql.select(samples, samples.c.profile_id).where(samples.c.id == sample_id)).scalar()


def merge_samples(
    existing: Sequence[SampleRecord], origin: Origin, contents: Sequence[tuple[Modality, bytes]]
) -> list[SampleRecord]:
    """The samples that a profile has after `contents` are added and the surplus is evicted."""
    first_position, now = existing[-1].position + 1 if existing else 0, time.time()
    merged = list(existing) + [
        SampleRecord(generate_random_id(), position, modality, origin, now, content)
        for position, (modality, content) in enumerate(contents, first_position)
    ]
    if origin in _MAX_SAMPLE_COUNTS:
        for modality in ("ear", "gesture"):
            group = [sample for sample in merged if (sample.modality, sample.origin) == (modality, origin)]
            for sample in group[: -_MAX_SAMPLE_COUNTS[origin]]:
                merged.remove(sample)
    return merged


def save_samples(
    connection: TenantConnection,
    key: Key,
    profile_id: str,
    before: Sequence[SampleRecord],
    after: Sequence[SampleRecord],
) -> None:
    stored_ids = {sample.id for sample in before}
    for sample_id in stored_ids - {sample.id for sample in after}:
        delete_sample(connection, sample_id)
    rows = [
        {
            "id": sample.id,
            "profile_id": profile_id,
            "position": sample.position,
            "modality": sample.modality,
            "origin": sample.origin,
            "created_at": sample.created_at,
            "ciphertext": key.encrypt(sample.content, "sample", profile_id, sample.id),
        }
        for sample in after
        if sample.id not in stored_ids
    ]
    connection.insert_rows(samples, rows)


def delete_sample(connection: TenantConnection, sample_id: str) -> None:
    if connection.execute(_DELETE, sample_id=sample_id).rowcount:
        record_erasure(connection, "sample", sample_id)
