"""Calibrates a tenant, enrolls its users and runs its trials, with the service's matcher and decision rule."""

import random
from dataclasses import dataclass, replace

from earkey.biometrics.engines import Engine
from earkey.biometrics.fusion import Rule, Scores, Tuning, make_decision, resolve_rule
from earkey.biometrics.matching import MAX_COHORT_SIZE, Calibration, Enrollment, Matcher, Template, fit_calibration
from earkey.tools.evaluation.acquisition import FeatureStore
from earkey.tools.evaluation.protocol import Attempt, Tenant
from earkey.tools.evaluation.trial import Outcome, Trial


@dataclass(frozen=True)
class TenantResult:
    tenant: Tenant
    is_measured: bool  # False if the calibration is provisional.
    threshold: float
    trials: list[Trial]


@dataclass(frozen=True)
class _AttemptScores:
    """A score is None after a failure to acquire or to enroll."""

    ear: float | None = None
    gesture: float | None = None
    is_ear_waived: bool = False  # The ear is occluded, and the policy lets the gesture decide alone.


def run_tenant(tenant: Tenant, features: FeatureStore, engine: Engine, tuning: Tuning) -> TenantResult:
    """`features` must hold every subject of `tenant`."""
    candidates = [subject for subject in tenant.cohort if subject in features.enrollments]
    cohort = random.Random(0).sample(candidates, min(len(candidates), MAX_COHORT_SIZE))
    cohort_enrollments = [features.enrollments[subject] for subject in cohort]
    calibration = fit_calibration(engine, cohort_enrollments)
    matcher = Matcher(engine, calibration, cohort_enrollments)
    rules = _resolve_rules(tuning, calibration)
    trials = []
    for user in tenant.users:
        attempts = [(subject, attempt) for subject in tenant.get_probe_subjects(user) for attempt in subject.attempts]
        scores = {attempt: _AttemptScores() for _, attempt in attempts}
        if enrollment := features.enrollments.get(user):
            template = matcher.build_template(enrollment)
            scores = {attempt: _score_attempt(matcher, template, enrollment, attempt, features) for attempt in scores}
        for index, (subject, attempt) in enumerate(attempts):
            can_steal = subject is not user and user.attempts
            stolen_scores = scores[user.attempts[index % len(user.attempts)]] if can_steal else None
            outcomes = _decide_outcomes(rules, scores[attempt], stolen_scores)
            trials.append(Trial(tenant.name, user, subject, attempt, subject in cohort, outcomes))
    return TenantResult(tenant, calibration.measured, rules["fused"].threshold, trials)


def _resolve_rules(tuning: Tuning, calibration: Calibration) -> dict[str, Rule]:
    """The policy's rule, and for each modality the rule that gives it all the weight at the same target FMR."""
    rule = resolve_rule(tuning, calibration)
    base = replace(tuning, target_fmr=rule.target_fmr, threshold=None, allow_single_trait=False)
    ear_only = replace(base, alpha=1.0, beta=0.0, min_gesture_score=0.0)
    gesture_only = replace(base, alpha=0.0, beta=1.0, min_ear_score=0.0)
    return {
        "fused": rule,
        "ear": resolve_rule(ear_only, calibration),
        "gesture": resolve_rule(gesture_only, calibration),
    }


def _score_attempt(
    matcher: Matcher, template: Template, enrollment: Enrollment, attempt: Attempt, features: FeatureStore
) -> _AttemptScores:
    ear, gesture = features.probes.get(attempt.ear), features.probes.get(attempt.gesture)
    if enrollment.has_gyroscope and attempt.gesture in features.gestures_without_gyroscope:
        gesture = None
    # An enrolled gesture replaces a failed one, so that gesture failures do not count in the ear's metrics.
    scores = matcher.score(template, ear, enrollment.gestures[0] if gesture is None else gesture)
    return _AttemptScores(scores.ear, None if gesture is None else scores.gesture, attempt.ear in features.waived_ears)


def _decide_outcomes(
    rules: dict[str, Rule], scores: _AttemptScores, stolen_scores: _AttemptScores | None
) -> dict[str, Outcome]:
    """`stolen_scores` belong to a genuine attempt of the claimed user, and are given in impostor trials only."""
    cases = {
        "ear": (rules["ear"], _AttemptScores(scores.ear, 0.0)),
        "gesture": (rules["gesture"], _AttemptScores(0.0, scores.gesture)),
        "fused": (rules["fused"], scores),
    }
    if stolen_scores:
        cases["stolen_ear"] = rules["fused"], replace(stolen_scores, gesture=scores.gesture)
        cases["stolen_gesture"] = rules["fused"], replace(scores, gesture=stolen_scores.gesture)
    outcomes = {}
    for name, (rule, case) in cases.items():
        if case.gesture is not None and (case.ear is not None or case.is_ear_waived):
            decision = make_decision(rule, Scores(case.ear, case.gesture))
            outcomes[name] = Outcome(float(decision.fused), bool(decision.accepted))
    return outcomes
