import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.biometrics.fusion import Scores, compute_independent_fmr, is_passable, make_decision, resolve_rule
from earkey.biometrics.scoring.calibration import Calibration, Evidence
from tests.biometrics.population import make_tuning

IMPOSTOR_SCORES = np.random.default_rng(0).exponential(1 / math.log(10), size=(400_000, 2))
NO_MINIMUMS = {"min_ear_score": 0.0, "min_gesture_score": 0.0}


def make_calibration(impostors=(), genuine=()):
    impostors, genuine = (np.array(pairs, np.float32).reshape(-1, 2) for pairs in (impostors, genuine))
    lowest_fmr = 3 / len(impostors) if len(impostors) else None
    return Calibration(
        Evidence(25, 25, 0, 10, len(impostors), len(genuine), 0.0, lowest_fmr, 4.5, 4.5),
        {},
        np.empty(0),
        impostors,
        genuine,
    )


EMPTY_CALIBRATION = make_calibration()
DEFAULT_RULE = resolve_rule(make_tuning(), EMPTY_CALIBRATION)


@pytest.mark.parametrize("alpha", [0.0, 0.1, 0.5, 0.5 + 1e-13, 0.9, 1.0])
def test_threshold_accepts_the_target_fraction_of_independent_impostors(alpha):
    rule = resolve_rule(make_tuning(alpha=alpha, beta=1 - alpha, target_fmr=0.01), EMPTY_CALIBRATION)
    assert (IMPOSTOR_SCORES @ [alpha, 1 - alpha] >= rule.threshold).mean() == pytest.approx(0.01, rel=0.06)


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 1), st.floats(1e-9, 0.5), st.booleans())
def test_pinning_the_derived_threshold_returns_the_target(alpha, target, single):
    tuning = make_tuning(alpha=alpha, beta=1 - alpha, target_fmr=target, allow_single_trait=single)
    pinned = replace(tuning, target_fmr=None, threshold=resolve_rule(tuning, EMPTY_CALIBRATION).threshold)
    assert resolve_rule(pinned, EMPTY_CALIBRATION).target_fmr == pytest.approx(target, rel=1e-6)


def test_correlated_modalities_raise_the_threshold():
    correlated = make_calibration(IMPOSTOR_SCORES[:20_000, [0, 0]])
    rule = resolve_rule(make_tuning(target_fmr=0.01), correlated)
    assert (IMPOSTOR_SCORES[20_000:, 0] >= rule.threshold).mean() == pytest.approx(0.01, rel=0.2)
    assert resolve_rule(make_tuning(threshold=1.5), correlated).target_fmr > 3 * compute_independent_fmr(1.5, 0.5, 0.5)


def test_one_pair_of_similar_subjects_does_not_move_the_threshold():
    assert (
        resolve_rule(make_tuning(), make_calibration([*IMPOSTOR_SCORES[:440] / 2, *[(4, 4)] * 10])).threshold
        == DEFAULT_RULE.threshold
    )


@pytest.mark.parametrize(
    ("ear", "gesture", "reasons"),
    [
        (2.5, 2.0, ()),
        (1.0, 1.5, ("below_threshold",)),
        (0.6, 4.4, ("ear_below_floor",)),
        (4.4, 0.9, ("gesture_below_floor",)),
        (None, 4.4, ("ear_below_floor",)),
        (math.nan, 4.4, ("below_threshold", "ear_below_floor")),
    ],
)
def test_decision_lists_every_reason(ear, gesture, reasons):
    decision = make_decision(DEFAULT_RULE, Scores(ear, gesture))
    assert (decision.accepted, decision.reasons) == (not reasons, reasons)


def test_attempts_with_and_without_an_ear_share_the_target():
    rule = resolve_rule(make_tuning(target_fmr=0.02, allow_single_trait=True, **NO_MINIMUMS), EMPTY_CALIBRATION)
    attempts = IMPOSTOR_SCORES[:20_000].tolist()
    either = [
        make_decision(rule, Scores(e, g)).accepted or make_decision(rule, Scores(None, g)).accepted for e, g in attempts
    ]
    assert 0.012 < np.mean(either) <= 0.02


@pytest.mark.parametrize(
    ("tuning", "expected"),
    [
        (make_tuning(), True),
        (make_tuning(alpha=1.0, beta=0.0, allow_single_trait=True), True),
        (make_tuning(threshold=4.5), False),
        (make_tuning(threshold=1e6), False),
        (make_tuning(min_ear_score=4.5), False),
        (make_tuning(target_fmr=1e-12), False),
    ],
)
def test_rule_beyond_the_score_caps_is_not_passable(tuning, expected):
    assert is_passable(resolve_rule(tuning, EMPTY_CALIBRATION), EMPTY_CALIBRATION) is expected
