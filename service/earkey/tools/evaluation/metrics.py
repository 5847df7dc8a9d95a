"""The metrics of an evaluation. Their JSON form is the output of `--json`, in which every rate is a fraction."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from earkey.biometrics.fusion import Tuning
from earkey.errors import EarkeyError
from earkey.tools.evaluation.acquisition import ENROLLMENT_STAGE
from earkey.tools.evaluation.bootstrap import Estimate, TrialArrays
from earkey.tools.evaluation.run import Evaluation
from earkey.tools.evaluation.scenarios import Scenario
from earkey.tools.evaluation.trial import MODALITIES, Trial

REPORTED_FMRS = (0.01, 0.001, 0.0001)
_MIN_EXPECTED_ERRORS = 3  # The rule of three: a rate with fewer expected errors is indistinguishable from 0.


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, serialize_by_alias=True)


class ErrorRates(_Record):
    """Of one modality. A rate is None if there are too few trials to estimate it."""

    genuine_trials: int
    impostor_trials: int = Field(serialization_alias="stranger_trials")
    eer: Estimate | None
    false_rejects_at: dict[str, Estimate | None]  # By FMR.
    false_rejects: Estimate | None  # Under the policy, as are the next two.
    false_matches: Estimate | None
    false_matches_of_95th_percentile_user: float | None


class DecisionRates(_Record):
    """The policy's decisions. `false_matches` and `impostor_trials` count only impostors outside the cohort."""

    genuine_trials: int
    impostor_trials: int
    false_rejects: Estimate | None
    false_matches: Estimate | None
    false_matches_inside_cohort: Estimate | None
    # These two count impostors outside the cohort, or those inside if there are no others.
    stolen_ear: Estimate | None
    stolen_gesture: Estimate | None


class ScenarioMetrics(DecisionRates):
    description: str
    tenant_count: int
    virtual_pairs: bool
    eer: dict[str, float | None]  # By modality.


class FailureCounts(_Record):
    tried: int
    failed: int
    codes: dict[str, int]


class TenantMetrics(_Record):
    name: str
    user_count: int = Field(serialization_alias="people")
    calibration: str
    threshold: float


class Metrics(_Record):
    engine: str
    model_hash: str
    policy: Tuning
    virtual_pairs: bool | None  # None with one modality.
    headline: DecisionRates
    tenants: list[TenantMetrics]
    eer: dict[str, float | None]
    rates: dict[str, ErrorRates]  # By modality.
    subsets: dict[str, dict[str, ErrorRates]]  # By subset, then modality. Empty subsets are omitted.
    stolen: dict[str, Estimate | None]
    failures: dict[str, FailureCounts]  # By stage.
    scenarios: dict[str, ScenarioMetrics]


def compute_metrics(evaluation: Evaluation) -> Metrics:
    trials, modalities = evaluation.trials, evaluation.plan.modalities
    rates = {modality: compute_error_rates(trials, modality) for modality in modalities}
    if not any(rate.eer for rate in rates.values()):
        cause = f" First failure: {evaluation.failures[0].detail}" if evaluation.failures else ""
        raise EarkeyError("bad_data_set", f"No impostor probe could be compared with an enrolled user.{cause}")
    is_fused = "fused" in modalities
    held_out_impostor_trials = [trial for trial in evaluation.hold_out_trials if not trial.is_genuine]
    return Metrics(
        engine=evaluation.engine.name,
        model_hash=evaluation.engine.model_hash,
        policy=evaluation.tuning,
        virtual_pairs=_has_virtual_pairs(trials) if is_fused else None,
        headline=compute_decision_rates([*trials, *held_out_impostor_trials], modalities[-1]),
        tenants=[
            TenantMetrics(
                name=result.tenant.name,
                user_count=len(result.tenant.users),
                calibration="measured" if result.is_measured else "provisional",
                threshold=result.threshold,
            )
            for result in evaluation.tenant_results
        ],
        eer=dict.fromkeys(MODALITIES) | {modality: rate.eer.value for modality, rate in rates.items() if rate.eer},
        rates=rates,
        subsets={
            name: {modality: compute_error_rates(subset, modality) for modality in modalities}
            for name, subset in _select_subsets(evaluation).items()
        },
        stolen={
            modality: TrialArrays.from_trials(trials, f"stolen_{modality}").estimate_fmr()
            for modality in ("ear", "gesture")
            if is_fused
        },
        failures=_count_failures(evaluation),
        scenarios={
            scenario.name: _compute_scenario_metrics(scenario, scenario_trials)
            for scenario, scenario_trials in evaluation.scenario_trials
        },
    )


def compute_error_rates(trials: Sequence[Trial], modality: str) -> ErrorRates:
    arrays = TrialArrays.from_trials(trials, modality)
    eer, frr_by_fmr = None, {}
    if curve := arrays.compute_curve():
        fmrs = [fmr for fmr in REPORTED_FMRS if arrays.impostor_count * fmr >= _MIN_EXPECTED_ERRORS]
        values, *resampled_rows = (
            [one.compute_eer(), *map(one.get_frr_at, fmrs)] for one in chain([curve], arrays.resample_curves())
        )
        eer, *frrs = (
            Estimate.from_resamples(value, [row[index] for row in resampled_rows], arrays.genuine_count)
            for index, value in enumerate(values)
        )
        frr_by_fmr = dict(zip(fmrs, frrs, strict=True))
    return ErrorRates(
        genuine_trials=arrays.genuine_count,
        impostor_trials=arrays.impostor_count,
        eer=eer,
        false_rejects_at={str(fmr): frr_by_fmr.get(fmr) for fmr in REPORTED_FMRS},
        false_rejects=arrays.estimate_frr(),
        false_matches=arrays.estimate_fmr(),
        false_matches_of_95th_percentile_user=(
            float(np.percentile(arrays.compute_fmr_by_user(), 95)) if arrays.impostor_count else None
        ),
    )


def compute_decision_rates(trials: Sequence[Trial], modality: str) -> DecisionRates:
    genuine = TrialArrays.from_trials([trial for trial in trials if trial.is_genuine], modality)
    inside_trials = [trial for trial in trials if not trial.is_genuine and trial.is_probe_subject_in_cohort]
    outside_trials = [trial for trial in trials if not trial.is_genuine and not trial.is_probe_subject_in_cohort]
    outside = TrialArrays.from_trials(outside_trials, modality)
    stolen_trials = [] if modality != "fused" else outside_trials if outside.impostor_count else inside_trials
    return DecisionRates(
        genuine_trials=genuine.genuine_count,
        impostor_trials=outside.impostor_count,
        false_rejects=genuine.estimate_frr(),
        false_matches=outside.estimate_fmr(),
        false_matches_inside_cohort=TrialArrays.from_trials(inside_trials, modality).estimate_fmr(),
        stolen_ear=TrialArrays.from_trials(stolen_trials, "stolen_ear").estimate_fmr(),
        stolen_gesture=TrialArrays.from_trials(stolen_trials, "stolen_gesture").estimate_fmr(),
    )


def _compute_scenario_metrics(scenario: Scenario, trials: Sequence[Trial]) -> ScenarioMetrics:
    curves = {modality: TrialArrays.from_trials(trials, modality).compute_curve() for modality in MODALITIES}
    return ScenarioMetrics(
        **dict(compute_decision_rates(trials, "fused")),
        description=scenario.description,
        tenant_count=len(scenario.tenants),
        virtual_pairs=_has_virtual_pairs(trials),
        eer={modality: curve.compute_eer() if curve else None for modality, curve in curves.items()},
    )


def _has_virtual_pairs(trials: Sequence[Trial]) -> bool:
    return any(trial.claimed_subject.is_virtual for trial in trials)


def _select_subsets(evaluation: Evaluation) -> dict[str, list[Trial]]:
    """The keys are those of the JSON output."""
    trials = evaluation.trials
    subsets = {
        "strangers_inside_cohort": [trial for trial in trials if trial.is_genuine or trial.is_probe_subject_in_cohort],
        "strangers_outside_cohort": evaluation.hold_out_trials,
        "same_sitting": [trial for trial in trials if trial.attempt.is_later_session is False],
        "later_sitting": [trial for trial in trials if trial.attempt.is_later_session],
        "clear_ear": [trial for trial in trials if trial.attempt.ear.occluded is False],
        "occluded_ear": [trial for trial in trials if trial.attempt.ear.occluded],
    }
    return {name: subset for name, subset in subsets.items() if subset}


def _count_failures(evaluation: Evaluation) -> dict[str, FailureCounts]:
    users = [user for result in evaluation.tenant_results for user in result.tenant.users]
    totals = {ENROLLMENT_STAGE: len(users)} | {
        modality: len({getattr(attempt, modality) for user in users for attempt in user.attempts})
        for modality in ("ear", "gesture")
        if modality in evaluation.plan.modalities
    }
    counts = {}
    for stage, total in totals.items():
        codes = Counter(failure.code for failure in evaluation.failures if failure.stage == stage)
        counts[stage] = FailureCounts(tried=total, failed=codes.total(), codes=dict(codes.most_common()))
    return counts
