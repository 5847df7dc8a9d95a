"""Score-level fusion: from two scores and a policy to a decision.

A calibrated score s means that a fraction 10**-s of impostors scores at least as high. Impostors' scores are therefore
exponential, and the false-match rate (FMR) of any weighted sum has a closed form.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.scoring.calibration import Calibration, ScorePairs

# One pair of similar subjects, compared both ways with five samples each, can be chance and does not move a threshold.
_CHANCE_MATCH_COUNT = 10
_MIN_FMR = 1e-300  # Keeps logarithms finite for an extreme threshold.


@dataclass(frozen=True)
class Scores:
    ear: float | None
    gesture: float


@dataclass(frozen=True)
class Tuning:
    """The policy fields that decide a match. `threshold` is pinned if it is given, and otherwise `target_fmr` is."""

    alpha: float
    beta: float
    target_fmr: float | None
    threshold: float | None
    min_ear_score: float
    min_gesture_score: float
    allow_single_trait: bool


@dataclass(frozen=True)
class Rule:
    """A tuning, resolved for one calibration."""

    alpha: float
    beta: float
    target_fmr: float
    threshold: float
    min_ear_score: float
    min_gesture_score: float
    allow_single_trait: bool
    gesture_threshold: float  # The threshold for a gesture without an ear.


@dataclass(frozen=True)
class Decision:
    accepted: bool
    reasons: tuple[str, ...]
    fused: float
    threshold: float
    alpha: float
    beta: float


def compute_independent_fmr(threshold: float, alpha: float, beta: float) -> float:
    """Return the fraction of impostors whose fused score reaches `threshold`, if the modalities are independent."""
    if threshold <= 0:
        return 1.0
    min_weight, max_weight = sorted((alpha, beta))
    decay = math.log(10) * threshold / max_weight
    if min_weight <= 0:
        return math.exp(-decay)
    # The hypoexponential tail. With expm1 it stays accurate as the weights approach each other.
    gap = (max_weight - min_weight) / min_weight
    return math.exp(-decay) * (1 + (-math.expm1(-decay * gap) / gap if gap else decay))


@lru_cache(maxsize=1024)
def compute_independent_threshold(fmr: float, alpha: float, beta: float) -> float:
    """Invert `compute_independent_fmr` by bisection, rounding up."""
    low, high = 0.0, 1 - math.log10(fmr)
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (middle, high) if compute_independent_fmr(middle, alpha, beta) > fmr else (low, middle)
    return high


def fuse_eligible_scores(weights: Tuning | Rule, pairs: ScorePairs) -> NDArray[np.float64]:
    """Return the fused scores of the pairs that reach both minimum scores."""
    eligible = pairs[pairs[:, 1] >= np.float64(weights.min_gesture_score)].astype(np.float64)
    ear, gesture = eligible[eligible[:, 0] >= weights.min_ear_score].T
    return weights.alpha * ear + weights.beta * gesture


def resolve_rule(tuning: Tuning, calibration: Calibration) -> Rule:
    """Derive the threshold from the target FMR, or the reverse.

    The derived value is the larger of the closed-form value and the cohort's empirical one.
    """
    path_count = 2 if tuning.allow_single_trait else 1  # With and without an ear. Each gets an equal part of the FMR.
    comparison_count = len(calibration.impostor_scores)
    fused = np.sort(fuse_eligible_scores(tuning, calibration.impostor_scores))[::-1][_CHANCE_MATCH_COUNT:]
    if tuning.threshold is not None:
        threshold = tuning.threshold
        empirical_fmr = np.count_nonzero(fused >= threshold) / max(comparison_count, 1)
        path_fmr = max(compute_independent_fmr(threshold, tuning.alpha, tuning.beta), float(empirical_fmr), _MIN_FMR)
    elif tuning.target_fmr is not None:
        path_fmr = tuning.target_fmr / path_count
        threshold = compute_independent_threshold(path_fmr, tuning.alpha, tuning.beta)
        allowed_count = int(path_fmr * comparison_count)
        if allowed_count < len(fused):
            threshold = max(threshold, math.nextafter(fused[allowed_count], math.inf))
    else:
        raise ValueError("A tuning needs `threshold` or `target_fmr`, and both are None.")
    return Rule(
        alpha=tuning.alpha,
        beta=tuning.beta,
        target_fmr=min(path_fmr * path_count, 1.0),
        threshold=threshold,
        min_ear_score=tuning.min_ear_score,
        min_gesture_score=tuning.min_gesture_score,
        allow_single_trait=tuning.allow_single_trait,
        gesture_threshold=-math.log10(path_fmr),
    )


def make_decision(rule: Rule, scores: Scores) -> Decision:
    if scores.ear is None and rule.allow_single_trait:
        alpha, beta, threshold, ear_passes = 0.0, 1.0, rule.gesture_threshold, True
    else:
        alpha, beta, threshold = rule.alpha, rule.beta, rule.threshold
        ear_passes = scores.ear is not None and scores.ear >= rule.min_ear_score
    fused = alpha * (scores.ear or 0.0) + beta * scores.gesture
    # Each comparison is written so that a NaN score fails it.
    checks = {
        "below_threshold": fused >= threshold,
        "ear_below_floor": ear_passes,
        "gesture_below_floor": scores.gesture >= rule.min_gesture_score,
    }
    reasons = tuple(reason for reason, passed in checks.items() if not passed)
    return Decision(not reasons, reasons, fused, threshold, alpha, beta)


def is_passable(rule: Rule, calibration: Calibration) -> bool:
    """Return whether the highest possible scores would be accepted."""
    evidence = calibration.evidence
    # Scores approach their caps and never reach them.
    highest = Scores(math.nextafter(evidence.max_ear_score, 0), math.nextafter(evidence.max_gesture_score, 0))
    return make_decision(rule, highest).accepted
