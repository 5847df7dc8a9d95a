"""Delays and locks. Failures count for the user, across profiles, keys and replicas."""

import math
from collections.abc import Sequence

from earkey.errors import EarkeyError
from earkey.features.policy.schemas import Policy
from earkey.features.users.repository import DAY_SECONDS, UserRecord, update_user
from earkey.storage.tenant_connection import TenantConnection

_INITIAL_DELAY_SECONDS = 30
_MAX_DELAY_SECONDS = 900


def compute_retry_time(failures: int, failed_at: Sequence[float], policy: Policy) -> float:
    """The earliest time of the user's next attempt; in the past if there is no delay."""
    retry_times = [0.0]
    if failed_at and policy.delay_after and failures >= policy.delay_after:
        delay = _INITIAL_DELAY_SECONDS << min(failures - policy.delay_after, 16)
        retry_times.append(failed_at[-1] + min(delay, _MAX_DELAY_SECONDS))
    if policy.daily_failures and len(failed_at) >= policy.daily_failures:
        retry_times.append(failed_at[-policy.daily_failures] + DAY_SECONDS)
    return max(retry_times)


def compute_retry_after(user: UserRecord, policy: Policy, now: float) -> int | None:
    seconds = math.ceil(compute_retry_time(user.failures, user.failed_at, policy) - now)
    return seconds if seconds > 0 else None


def check_lockout(user: UserRecord, policy: Policy, now: float) -> None:
    if user.locked:
        raise EarkeyError("user_locked", "The user is locked after too many failures. Unlock them to continue.")
    if retry_after := compute_retry_after(user, policy, now):
        detail = f"The user has too many recent failures. Retry in {retry_after} s."
        raise EarkeyError("user_must_wait", detail, retry_after=retry_after)


def record_success(connection: TenantConnection, user: UserRecord, now: float) -> None:
    update_user(connection, user.id, failures=0, active_at=now)


def record_failure(connection: TenantConnection, user: UserRecord, policy: Policy, now: float) -> bool:
    """`user` was read under the row lock. Returns whether this failure locks the user."""
    failures, failed_at = user.failures + 1, [*user.failed_at, now][-(policy.daily_failures or 1) :]
    is_locked = policy.lock_after is not None and failures >= policy.lock_after
    update_user(connection, user.id, failures=failures, failed_at=failed_at, locked=is_locked, active_at=now)
    return is_locked


def reset_lockout(connection: TenantConnection, user_pk: str) -> None:
    update_user(connection, user_pk, failures=0, failed_at=[], locked=False)
