"""Challenge rows."""

import time
from collections.abc import Collection
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Literal

import sqlalchemy as sa

from earkey.api.schemas import Mode, Purpose
from earkey.errors import EarkeyError
from earkey.features.challenges.options import ChallengeOptions
from earkey.storage import tenant_connection as sql
from earkey.storage.ids import hash_secret
from earkey.storage.tables import api_keys, challenges
from earkey.storage.tenant_connection import TenantConnection

TOKEN_PREFIX = "ekc_"
MAX_ERROR_COUNT = 3

ChallengeStatus = Literal["pending", "completed", "expired", "cancelled"]


@dataclass(frozen=True)
class ChallengeRecord:
    id: str
    key_id: str
    user_id: str
    purpose: Purpose
    profile: str  # Empty with `any_profile`.
    mode: Mode | None
    consent: str | None
    reference: str | None
    options: str
    created_at: float
    expires_at: float
    error_count: int = 0
    result: str | None = None
    cancelled_at: float | None = None

    @cached_property
    def parsed_options(self) -> ChallengeOptions:
        return ChallengeOptions.model_validate_json(self.options)

    @property
    def status(self) -> ChallengeStatus:
        if self.result:
            return "completed"
        if self.cancelled_at:
            return "cancelled"
        return "expired" if self.error_count >= MAX_ERROR_COUNT or self.expires_at < time.time() else "pending"

    def check_pending(self) -> None:
        if self.result or self.error_count >= MAX_ERROR_COUNT:
            raise EarkeyError("challenge_spent", "This challenge has been used. Create a new one.")
        if self.cancelled_at:
            raise EarkeyError("challenge_cancelled", "This challenge was cancelled. Create a new one.")
        if self.expires_at < time.time():
            raise EarkeyError("challenge_expired", "This challenge has expired. Create a new one.")


# A challenge ends no later than its API key.
_KEY_END = sa.func.coalesce(api_keys.c.revoked_at, api_keys.c.expires_at)
_EXPIRES_AT = sa.case((challenges.c.expires_at > _KEY_END, _KEY_END), else_=challenges.c.expires_at)
_KEY_JOIN = api_keys, api_keys.c.id == challenges.c.key_id

# A query for these must join `api_keys`.
RECORD_COLUMNS = [
    _EXPIRES_AT if column is challenges.c.expires_at else column
    for column in sql.get_record_columns(challenges, ChallengeRecord)
]

_HAS_ID = challenges.c.id == sa.bindparam("challenge_id")
_IS_UNUSED = challenges.c.result.is_(None) & challenges.c.cancelled_at.is_(None)
_IS_OPEN = _IS_UNUSED & (challenges.c.error_count < MAX_ERROR_COUNT)
_SELECT = sql.select(challenges, *RECORD_COLUMNS).join(*_KEY_JOIN).where(_HAS_ID)
_UPDATE_OPEN = sql.update(challenges).where(_HAS_ID, _IS_OPEN)


def insert_challenge(connection: TenantConnection, challenge: ChallengeRecord, token: str) -> None:
    connection.insert_rows(challenges, [{**asdict(challenge), "token_hash": hash_secret(token)}])


def get_challenge(connection: TenantConnection, challenge_id: str) -> ChallengeRecord:
    if (row := connection.execute(_SELECT, challenge_id=challenge_id).first()) is None:
        raise EarkeyError("unknown_challenge", "There is no such challenge. One is kept for a day after it expires.")
    return ChallengeRecord(*row)


def list_pending_ids(connection: sa.Connection, challenge_ids: Collection[str]) -> set[str]:
    """Across tenants, for the long poll, which has already authorized each id."""
    statement = sa.select(challenges.c.id).join(*_KEY_JOIN).where(_IS_OPEN, time.time() <= _EXPIRES_AT)
    return set(connection.scalars(statement.where(challenges.c.id.in_(challenge_ids))))


def consume_challenge(connection: TenantConnection, challenge_id: str, result: str) -> None:
    """Of concurrent requests with one token, all but one raise here and roll back."""
    if not connection.execute(_UPDATE_OPEN, challenge_id=challenge_id, result=result).rowcount:
        get_challenge(connection, challenge_id).check_pending()


def cancel_challenge(connection: TenantConnection, challenge_id: str) -> bool:
    """False if it has a result or is cancelled already."""
    statement = sql.update(challenges).where(_HAS_ID, _IS_UNUSED)
    return bool(connection.execute(statement, challenge_id=challenge_id, cancelled_at=time.time()).rowcount)


def increment_error_count(connection: TenantConnection, challenge_id: str, request_key: str | None) -> None:
    """A retry, which has the `request_key` of the previous error, is not counted again."""
    statement = _UPDATE_OPEN.values(error_count=challenges.c.error_count + 1, last_error_request=request_key)
    if request_key:
        statement = statement.where(challenges.c.last_error_request.is_distinct_from(request_key))
    connection.execute(statement, challenge_id=challenge_id)


def delete_user_challenges(connection: TenantConnection, user_id: str, profile_name: str | None = None) -> None:
    """With `profile_name`: that profile's, and those with `any_profile`, whose result may name it."""
    statement = sql.delete(challenges).where(challenges.c.user_id == user_id)
    connection.execute(statement.where(challenges.c.profile.in_([profile_name, ""])) if profile_name else statement)
