import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyeer.eer_stats import calculate_roc, get_eer_values

from earkey.tools.evaluation.det_curve import FAILURE_SCORE, RankedScores

tied_scores = st.lists(st.integers(0, 12).map(float), min_size=1, max_size=40)


def compute_curve(genuine, impostor, weights=None):
    return RankedScores.from_scores(
        [*genuine, *impostor], [True] * len(genuine) + [False] * len(impostor)
    ).compute_curve(weights)


@pytest.mark.parametrize("separation", [0.5, 2, 4])
def test_equal_error_rate_agrees_with_pyeer(separation):
    rng = np.random.default_rng(1)
    genuine, impostor = rng.normal(separation, 1, 1000), rng.normal(0, 1, 6000)
    _, false_matches, false_rejects = calculate_roc(genuine, impostor)
    *_, expected = get_eer_values(false_matches, false_rejects)
    assert compute_curve(genuine, impostor).compute_eer() == pytest.approx(expected, abs=1 / 2000)


@settings(derandomize=True, deadline=None)
@given(tied_scores, tied_scores)
def test_curve_equals_counting_at_every_threshold(genuine, impostor):
    curve = compute_curve(genuine, impostor)
    assert curve.frr == pytest.approx([np.mean(np.less(genuine, threshold)) for threshold in curve.thresholds])
    assert curve.fmr == pytest.approx(
        [np.mean(np.greater_equal(impostor, threshold)) for threshold in curve.thresholds]
    )
    higher, lower = (select(curve.fmr, curve.frr) for select in (np.maximum, np.minimum))
    assert lower.max() - 1e-12 <= curve.compute_eer() <= higher.min() + 1e-12


@pytest.mark.parametrize(
    ("genuine", "impostor", "expected"),
    [
        ([2, 3], [0, 1], 0),
        ([0, 1], [2, 3], 1),
        ([1, 1], [1, 1, 1], 0.5),
        ([5, 5, 5, FAILURE_SCORE], [0, 1, 2], 0.25),
        ([FAILURE_SCORE], [0], 1),
    ],
)
def test_equal_error_rate_of_known_cases(genuine, impostor, expected):
    assert compute_curve(genuine, impostor).compute_eer() == expected


def test_frr_is_read_at_lowest_threshold_within_target_fmr():
    curve = compute_curve([97.5, 98.5, 99.5, 200], range(100))
    assert [curve.get_frr_at(rate) for rate in (0.02, 0.01, 0.001)] == [0, 0.25, 0.5]


def test_weight_is_equivalent_to_repeating_trial():
    weighted, repeated = compute_curve([1, 3], [0, 2], np.array([2.0, 1, 1, 3])), compute_curve([1, 1, 3], [0, 2, 2, 2])
    assert weighted.compute_eer() == pytest.approx(repeated.compute_eer())
