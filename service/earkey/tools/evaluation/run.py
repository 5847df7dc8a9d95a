"""Runs a whole evaluation, from dataset directories to trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.engines import Engine, load_engines
from earkey.biometrics.fusion import Tuning
from earkey.tools.evaluation.acquisition import AcquisitionFailure, FeatureStore
from earkey.tools.evaluation.cache import FeatureCache
from earkey.tools.evaluation.matching import TenantResult, run_tenant
from earkey.tools.evaluation.plan import Plan, build_tenants
from earkey.tools.evaluation.policy import get_tuning
from earkey.tools.evaluation.progress import track_progress
from earkey.tools.evaluation.protocol import Tenant, make_hold_out_folds
from earkey.tools.evaluation.scenarios import Scenario, build_scenarios
from earkey.tools.evaluation.trial import Trial


@dataclass(frozen=True)
class Evaluation:
    plan: Plan
    engine: Engine
    tuning: Tuning
    tenant_results: list[TenantResult]  # The standard protocol.
    failures: list[AcquisitionFailure]  # Of the standard protocol.
    hold_out_trials: list[Trial]  # From tenants that were calibrated without their impostors.
    scenario_trials: list[tuple[Scenario, list[Trial]]]

    @property
    def trials(self) -> list[Trial]:
        return _collect_trials(self.tenant_results)


def run_evaluation(plan: Plan, cache_directory: Path | None = None) -> Evaluation:
    tenants = build_tenants(plan)
    scenarios = build_scenarios(plan, tenants)
    models = EarModels(plan.model_directory)
    engine = load_engines(models)[plan.policy.engine]
    tuning = get_tuning(plan.policy)
    features = FeatureStore(
        engine,
        models,
        FeatureCache(cache_directory, f"{engine.name} {engine.model_hash}"),
        check_ear=plan.policy.check_ear and plan.ear_directory is not None,  # Placeholder ears are drawings.
        allow_single_trait=plan.policy.allow_single_trait,
    )

    def run_tenants(selected: Sequence[Tenant], description: str) -> list[TenantResult]:
        results = []
        for tenant in track_progress(selected, f"Matching: {description}") if selected else ():
            for subject in (*tenant.users, *tenant.impostors, *tenant.cohort):
                features.add_subject(subject)
            results.append(run_tenant(tenant, features, engine, tuning))
        return results

    for user in track_progress([user for tenant in tenants for user in tenant.users], "Reading samples"):
        features.add_subject(user)
    failures = list(features.failures)
    tenant_results = run_tenants(tenants, "standard protocol")
    folds = [fold for tenant in tenants if plan.hold_out for fold in make_hold_out_folds(tenant)]
    hold_out_trials = _collect_trials(run_tenants(folds, "held-out impostors"))
    scenario_trials = [(one, _collect_trials(run_tenants(one.tenants, one.name))) for one in scenarios]
    return Evaluation(plan, engine, tuning, tenant_results, failures, hold_out_trials, scenario_trials)


def _collect_trials(results: Sequence[TenantResult]) -> list[Trial]:
    return [trial for result in results for trial in result.trials]
