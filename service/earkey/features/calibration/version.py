"""A loaded calibration version: an engine, a cohort and its statistics, all immutable."""

from dataclasses import dataclass, field

from earkey.biometrics.engines import Engine
from earkey.biometrics.fusion import Rule, resolve_rule
from earkey.biometrics.matching import Calibration, Matcher
from earkey.features.calibration.schemas import CalibrationStatus
from earkey.features.policy.rules import build_tuning
from earkey.features.tenants.repository import Tenant


@dataclass(frozen=True)
class CalibrationVersion:
    id: str  # Ordered by the time at which its build started.
    engine: Engine
    calibration: Calibration
    matcher: Matcher
    created_at: float
    _rules: dict[int, Rule] = field(default_factory=dict)  # By policy version.

    @property
    def status(self) -> CalibrationStatus:
        return "measured" if self.calibration.measured else "provisional"

    def get_rule(self, tenant: Tenant) -> Rule:
        if (rule := self._rules.get(tenant.policy_version)) is None:
            rule = self._rules[tenant.policy_version] = resolve_rule(build_tuning(tenant.policy), self.calibration)
        return rule
