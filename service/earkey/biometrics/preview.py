"""Estimates what a tuning would do, from the scores that a calibration keeps."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.fusion import (
    Rule,
    Tuning,
    compute_independent_fmr,
    fuse_eligible_scores,
    is_passable,
    resolve_rule,
)
from earkey.biometrics.scoring.calibration import Calibration, ScorePairs

_BIN_WIDTH = 0.2  # of a histogram, in score units
_MAX_SCATTER_POINTS = 400
_CURVE_POINT_COUNT = 60
_CANDIDATE_ALPHAS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9)  # A tie goes to the more even weights.
_MIN_GENUINE_TO_RECOMMEND = 30  # With fewer genuine scores, a single rejection would select the weights.
_Z_95 = 1.96
# Equally likely ratios of a later session's gesture score to one of the enrollment session, fitted on MotionSense.
_LATER_SESSION_RATIOS = (0.2, 0.45, 0.6, 0.7, 0.8, 0.9, 1.0, 1.0)


@dataclass(frozen=True)
class Interval:
    """A 95% confidence interval."""

    low: float
    high: float


@dataclass(frozen=True)
class CurvePoint:
    threshold: float
    fmr: float
    fnmr: float


@dataclass(frozen=True)
class Histogram:
    edges: list[float]
    owners: list[int]
    strangers: list[int]


@dataclass(frozen=True)
class Histograms:
    ear: Histogram
    gesture: Histogram
    fused: Histogram


@dataclass(frozen=True)
class Scatter:
    owners: list[tuple[float, float]]  # (ear, gesture)
    strangers: list[tuple[float, float]]


@dataclass(frozen=True)
class Recommendation:
    alpha: float
    beta: float
    threshold: float
    false_reject_rate: float


@dataclass(frozen=True)
class Preview:
    """Rates are fractions of attempts. A rate and its interval are null if the cohort has no scores for them."""

    threshold: float
    target_fmr: float
    gesture_threshold: float | None  # For a gesture without an ear, if the tuning allows that.
    passable: bool
    false_match_rate: float  # Expected. It includes the minimum scores, so it can be below the target.
    cohort_false_match_rate: float | None  # Counted among the cohort's impostor comparisons.
    cohort_false_match_interval: Interval | None
    false_reject_rate: float | None  # Within the enrollment session. Smoothed, so it is never 0.
    false_reject_interval: Interval | None
    later_session_false_reject_rate: float | None  # Projected.
    later_session_false_reject_interval: Interval | None
    stolen_ear_rate: float  # A perfect photo of the user's ear, with an impostor's gesture.
    stolen_gesture_rate: float  # A perfect copy of the user's gesture, with an impostor's ear.
    owner_comparisons: int
    stranger_comparisons: int
    caveats: list[str]
    recommended: Recommendation | None  # The weights with the fewest false rejects at the same target.
    det: list[CurvePoint]  # By increasing threshold, with the minimum scores applied.
    histograms: Histograms
    scatter: Scatter


def compute_preview(tuning: Tuning, calibration: Calibration) -> Preview:
    rule = resolve_rule(tuning, calibration)
    evidence, genuine, impostors = calibration.evidence, calibration.genuine_scores, calibration.impostor_scores
    gesture_only_fmr = 10 ** -max(rule.gesture_threshold, rule.min_gesture_score) if rule.allow_single_trait else 0.0
    stolen_ear_rate = _compute_stolen_rate(rule, rule.alpha * evidence.max_ear_score, rule.beta, rule.min_gesture_score)
    stolen_gesture_rate = _compute_stolen_rate(
        rule, rule.beta * evidence.max_gesture_score, rule.alpha, rule.min_ear_score
    )
    if rule.allow_single_trait and rule.gesture_threshold < evidence.max_gesture_score:
        stolen_gesture_rate = 1.0
    # One subject's comparisons are correlated, so the intervals count subjects, or pairs of them.
    subject_count, pair_count = min(evidence.people, len(genuine)), math.comb(evidence.people, 2)
    cohort_fmr = _compute_accept_rate(rule, impostors) if len(impostors) else None
    reject_rate, later_reject_rate = (
        _estimate_reject_rate(rule, genuine, ratios) if len(genuine) else None
        for ratios in ((1.0,), _LATER_SESSION_RATIOS)
    )
    weights = np.array([rule.alpha, rule.beta], np.float32)
    max_score = max(evidence.max_ear_score, evidence.max_gesture_score)
    return Preview(
        threshold=rule.threshold,
        target_fmr=rule.target_fmr,
        gesture_threshold=rule.gesture_threshold if rule.allow_single_trait else None,
        passable=is_passable(rule, calibration),
        false_match_rate=min(_compute_expected_fmr(rule, rule.threshold) + gesture_only_fmr, 1.0),
        cohort_false_match_rate=cohort_fmr,
        cohort_false_match_interval=_compute_wilson_interval(cohort_fmr, pair_count),
        false_reject_rate=reject_rate,
        false_reject_interval=_compute_wilson_interval(reject_rate, subject_count),
        later_session_false_reject_rate=later_reject_rate,
        later_session_false_reject_interval=_compute_wilson_interval(later_reject_rate, subject_count),
        stolen_ear_rate=max(stolen_ear_rate, gesture_only_fmr),
        stolen_gesture_rate=stolen_gesture_rate,
        owner_comparisons=len(genuine),
        stranger_comparisons=len(impostors),
        caveats=_list_caveats(rule, calibration),
        recommended=_recommend_weights(tuning, rule, calibration),
        det=_compute_det_curve(rule, genuine, max_score),
        histograms=Histograms(
            ear=_compute_histogram(genuine[:, 0], impostors[:, 0], max_score),
            gesture=_compute_histogram(genuine[:, 1], impostors[:, 1], max_score),
            fused=_compute_histogram(genuine @ weights, impostors @ weights, max_score),
        ),
        scatter=Scatter(_subsample_pairs(genuine), _subsample_pairs(impostors)),
    )


def _compute_accept_rate(rule: Rule, pairs: ScorePairs) -> float:
    return int(np.count_nonzero(fuse_eligible_scores(rule, pairs) >= rule.threshold)) / len(pairs)


def _estimate_reject_rate(rule: Rule, genuine: ScorePairs, gesture_ratios: tuple[float, ...] = (1.0,)) -> float:
    """Return the posterior mean under a uniform prior (the rule of succession), after scaling the gesture scores."""
    scaled = np.concatenate([genuine * np.array([1, ratio], np.float32) for ratio in gesture_ratios])
    return ((1 - _compute_accept_rate(rule, scaled)) * len(genuine) + 1) / (len(genuine) + 2)


def _compute_wilson_interval(rate: float | None, trial_count: int) -> Interval | None:
    if rate is None:
        return None
    center = rate * trial_count + _Z_95**2 / 2
    half_width = _Z_95 * math.sqrt(trial_count * rate * (1 - rate) + _Z_95**2 / 4)
    low, high = (round(bound / (trial_count + _Z_95**2), 9) for bound in (center - half_width, center + half_width))
    return Interval(abs(low), high)


def _compute_expected_fmr(rule: Rule, threshold: float) -> float:
    """Exponential scores are memoryless, so the excess over the minimum scores has the same distribution."""
    excess = threshold - rule.alpha * rule.min_ear_score - rule.beta * rule.min_gesture_score
    return 10 ** -(rule.min_ear_score + rule.min_gesture_score) * compute_independent_fmr(excess, rule.alpha, rule.beta)


def _compute_stolen_rate(rule: Rule, stolen_term: float, weight: float, min_score: float) -> float:
    """Return the fraction of impostors who pass when the other modality adds `stolen_term` to the fused score."""
    shortfall = rule.threshold - stolen_term
    if shortfall <= 0:
        return 10**-min_score
    return 10 ** -max(min_score, shortfall / weight) if weight else 0.0


def _recommend_weights(tuning: Tuning, rule: Rule, calibration: Calibration) -> Recommendation | None:
    genuine = calibration.genuine_scores
    if len(genuine) < _MIN_GENUINE_TO_RECOMMEND:
        return None
    same_target = replace(tuning, target_fmr=rule.target_fmr, threshold=None)
    rules = [resolve_rule(replace(same_target, alpha=a, beta=round(1 - a, 1)), calibration) for a in _CANDIDATE_ALPHAS]
    best = max(rules, key=lambda candidate: _compute_accept_rate(candidate, genuine))
    return Recommendation(best.alpha, best.beta, best.threshold, _estimate_reject_rate(best, genuine))


def _compute_det_curve(rule: Rule, genuine: ScorePairs, max_score: float) -> list[CurvePoint]:
    if not len(genuine):
        return []
    return [
        CurvePoint(at, _compute_expected_fmr(rule, at), _estimate_reject_rate(replace(rule, threshold=at), genuine))
        for at in np.linspace(0, max_score, _CURVE_POINT_COUNT).tolist()
    ]


def _compute_histogram(genuine: NDArray[np.float32], impostors: NDArray[np.float32], max_score: float) -> Histogram:
    edges = (np.arange(math.floor(max_score / _BIN_WIDTH) + 2) * _BIN_WIDTH).round(6)
    return Histogram(
        edges.tolist(), np.histogram(genuine, edges)[0].tolist(), np.histogram(impostors, edges)[0].tolist()
    )


def _subsample_pairs(pairs: ScorePairs) -> list[tuple[float, float]]:
    step = max(math.ceil(len(pairs) / _MAX_SCATTER_POINTS), 1)
    return [(round(ear, 3), round(gesture, 3)) for ear, gesture in pairs[::step].tolist()]


def _list_caveats(rule: Rule, calibration: Calibration) -> list[str]:
    evidence = calibration.evidence
    lowest_fmr = evidence.lowest_measured_fmr
    caveats = {
        f"The cohort has {evidence.people} of the {evidence.people_needed} people that a measured calibration needs, "
        "so these rates rest on few comparisons and on the built-in prior.": not calibration.measured,
        "False rejects are measured on enrollment samples, mostly from one session, and leave out refused samples. The "
        "later-session rate is a projection from public data, and real use can be worse.": evidence.owner_comparisons
        > 0,
        "The target is below what the cohort's comparisons can measure, so it rests on the fitted tail.": (
            lowest_fmr is not None and rule.target_fmr < lowest_fmr
        ),
        "False-match and stolen-trait rates count impostors who behave normally. "
        "They are optimistic against someone who studies and imitates the user.": True,
        "With a single trait allowed, a good copy of the gesture passes without any ear.": rule.allow_single_trait,
    }
    return [caveat for caveat, applies in caveats.items() if applies]
