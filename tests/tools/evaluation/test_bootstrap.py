import numpy as np
import pytest

from earkey.tools.evaluation.bootstrap import Estimate, TrialArrays


def compute_interval_width(is_rejected):
    subject_indices = np.repeat(np.arange(20), 20)
    estimate = TrialArrays(subject_indices, subject_indices, np.zeros(400), ~is_rejected).estimate_frr()
    assert estimate.value == 0.05
    return estimate.high - estimate.low


def test_errors_concentrated_in_one_subject_widen_interval():
    assert compute_interval_width(np.arange(400) < 20) > 0.1
    assert compute_interval_width(np.arange(400) % 20 == 0) == pytest.approx(0)


def test_interval_uses_rule_of_three_for_unobserved_outcome():
    assert Estimate.from_resamples(0.0, [0.0] * 100, trial_count=600) == Estimate(0.0, 0.0, 0.005)
    assert Estimate.from_resamples(1.0, [1.0] * 100, trial_count=600) == Estimate(1.0, 0.995, 1.0)
