"""Reads, changes and restores a policy."""

from earkey.api.schemas import Page, build_page
from earkey.biometrics.fusion import Rule, is_passable, resolve_rule
from earkey.biometrics.matching import Calibration
from earkey.errors import EarkeyError
from earkey.features.audit.repository import record_event
from earkey.features.auth.principal import Principal
from earkey.features.calibration.cache import CalibrationCache
from earkey.features.policy import repository
from earkey.features.policy.rules import apply_change, build_tuning
from earkey.features.policy.schemas import Policy, PolicyChange, PolicyInForce, PolicyVersion, Restore
from earkey.features.tenants.repository import Tenant, lock_tenant
from earkey.features.users.repository import list_idle_user_pks
from earkey.storage.database import Database
from earkey.storage.tenant_connection import TenantConnection

MAX_COUNTED_IDLE_USERS = 1000
_MAX_UNCONFIRMED_FMR = 0.01
_MIN_UNCONFIRMED_GESTURE_SCORE = 0.5


def get_policy(calibrations: CalibrationCache, tenant: Tenant) -> PolicyInForce:
    return describe_policy(tenant.policy, calibrations.get_active(tenant).get_rule(tenant), tenant.policy_version)


def list_versions(database: Database, tenant_id: str, cursor: int | None, limit: int) -> Page[PolicyVersion]:
    with database.read(tenant_id) as connection:
        return build_page(repository.list_policy_versions(connection, cursor, limit + 1), limit, "version")


def update_policy(
    database: Database, calibrations: CalibrationCache, principal: Principal, request: PolicyChange | Restore
) -> PolicyInForce:
    calibration = calibrations.get_active(principal.tenant).calibration
    with database.write(principal.tenant.id) as connection:
        version = lock_tenant(connection).policy_version
        if request.expected_version not in (None, version):
            detail = f"The active policy version is {version}, not {request.expected_version}. Reload it, then retry."
            raise EarkeyError("policy_conflict", detail, part="expected_version")
        old_policy = repository.get_policy(connection, version)
        new_policy = (
            repository.get_policy(connection, request.version)
            if isinstance(request, Restore)
            else apply_change(old_policy, request)
        )
        old_rule, new_rule = (resolve_rule(build_tuning(policy), calibration) for policy in (old_policy, new_policy))
        if new_rule != old_rule:
            check_passable(new_rule, calibration)
        if not request.confirm:
            _check_confirmation(old_rule, new_rule, count_erased_users(connection, old_policy, new_policy))
        if changes := {name: value for name, value in new_policy if value != getattr(old_policy, name)}:
            version += 1
            repository.insert_policy_version(connection, new_policy, version, principal.key_id)
            record_event(connection, "policy.change", principal.key_id, version=version, changes=changes)
    return describe_policy(new_policy, new_rule, version)


def describe_policy(policy: Policy, rule: Rule, version: int) -> PolicyInForce:
    if policy.threshold is None:
        derived = {"pinned": "target_fmr", "threshold": rule.threshold}
    else:
        derived = {"pinned": "threshold", "target_fmr": rule.target_fmr}
    return PolicyInForce.model_validate(dict(policy) | derived | {"version": version})


def count_erased_users(connection: TenantConnection, old_policy: Policy, new_policy: Policy) -> int:
    """How many users the new `retention_days` would erase now."""
    if new_policy.retention_days >= old_policy.retention_days:
        return 0
    return len(list_idle_user_pks(connection, new_policy.retention_days, MAX_COUNTED_IDLE_USERS))


def check_passable(rule: Rule, calibration: Calibration) -> None:
    if not is_passable(rule, calibration):
        evidence = calibration.evidence
        raise EarkeyError(
            "impassable_policy",
            f"No attempt could pass: scores stay under {evidence.max_ear_score:.2f} for the ear and "
            f"{evidence.max_gesture_score:.2f} for the gesture, and the threshold would be {rule.threshold:.2f}. "
            "Lower the threshold or the minimum scores, or raise `target_fmr`.",
        )


def _check_confirmation(old_rule: Rule, new_rule: Rule, erased_user_count: int) -> None:
    risks = {}
    if new_rule.target_fmr > max(old_rule.target_fmr, _MAX_UNCONFIRMED_FMR):
        risks["target_fmr"] = f"The false-match rate would be {new_rule.target_fmr:.2%}, which is over 1%."
    if new_rule.min_gesture_score < min(old_rule.min_gesture_score, _MIN_UNCONFIRMED_GESTURE_SCORE):
        stolen_ear_rate = 10**-new_rule.min_gesture_score
        risks["min_gesture_score"] = f"A stolen ear photo would pass up to {stolen_ear_rate:.0%} of attempts."
    if erased_user_count:
        risks["retention_days"] = f"This `retention_days` erases at least {erased_user_count} idle users now."
    if risks:
        detail = " ".join([*risks.values(), 'Add `"confirm": true` to save it.'])
        raise EarkeyError(
            "confirmation_required", detail, part=next(iter(risks)), parts=list(risks), would_erase=erased_user_count
        )
