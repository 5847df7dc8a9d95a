"""What a policy change would do under the active calibration."""

from pydantic import BaseModel, Field

from earkey.biometrics.fusion import Rule, Scores, make_decision, resolve_rule
from earkey.biometrics.preview import Preview, compute_preview
from earkey.features.audit.repository import search_entries
from earkey.features.audit.schemas import EntryQuery
from earkey.features.calibration.cache import CalibrationCache
from earkey.features.calibration.schemas import CalibrationStatus
from earkey.features.policy.rules import apply_change, build_tuning
from earkey.features.policy.schemas import Policy, PolicyChange, PolicyInForce
from earkey.features.policy.service import MAX_COUNTED_IDLE_USERS, count_erased_users, describe_policy
from earkey.features.tenants.repository import Tenant
from earkey.features.verification.decision import list_reject_reasons
from earkey.features.verification.schemas import PastVerification, Verdict
from earkey.storage.database import Database

_RECENT_DECISION_COUNT = 200


class ChangedDecision(BaseModel):
    verification: PastVerification
    would_be: Verdict


class Forecast(BaseModel):
    policy: PolicyInForce = Field(description="After the change.")
    calibration: CalibrationStatus
    expected: Preview
    recent_decisions: int = Field(description=f"How many, of the latest {_RECENT_DECISION_COUNT}, were re-evaluated.")
    recent_accepted: int = Field(description="How many of those were accepted at the time.")
    would_change: list[ChangedDecision]
    would_erase: int = Field(description=f"Users past the new `retention_days`, up to {MAX_COUNTED_IDLE_USERS}.")


def preview_change(
    database: Database, calibrations: CalibrationCache, tenant: Tenant, change: PolicyChange
) -> Forecast:
    version, policy = calibrations.get_active(tenant), apply_change(tenant.policy, change)
    tuning = build_tuning(policy)
    rule = resolve_rule(tuning, version.calibration)
    with database.read(tenant.id) as connection:
        entries = search_entries(connection, EntryQuery(limit=_RECENT_DECISION_COUNT), actions=["verify"])
        erased_user_count = count_erased_users(connection, tenant.policy, policy)
    recent = [PastVerification.from_entry(entry) for entry in entries[:_RECENT_DECISION_COUNT]]
    return Forecast(
        policy=describe_policy(policy, rule, tenant.policy_version + (policy != tenant.policy)),
        calibration=version.status,
        expected=compute_preview(tuning, version.calibration),
        recent_decisions=len(recent),
        recent_accepted=sum(verification.decision == "accept" for verification in recent),
        would_change=[
            ChangedDecision(verification=verification, would_be=verdict)
            for verification in recent
            if (verdict := _reevaluate_decision(rule, policy, verification)) != verification.decision
        ],
        would_erase=erased_user_count,
    )


def _reevaluate_decision(rule: Rule, policy: Policy, verification: PastVerification) -> Verdict:
    decision = make_decision(rule, Scores(verification.scores.ear, verification.scores.gesture))
    is_replay = policy.reject_replays and "replay" in verification.reasons
    return "reject" if list_reject_reasons(decision, is_replay, policy.liveness, verification.liveness) else "accept"
