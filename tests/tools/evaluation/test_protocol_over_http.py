from dataclasses import replace

import pytest

from benchmarks.protocol_over_http import SCORE_TOLERANCE, compare_trials, run_trials_over_http
from earkey.tools.evaluation.metrics import compute_error_rates
from earkey.tools.evaluation.plan import Plan
from earkey.tools.evaluation.policy import parse_policy
from earkey.tools.evaluation.run import run_evaluation


@pytest.mark.parametrize("engine", ["learned", "paper"])
def test_server_and_evaluate_give_same_scores_decisions_and_refusals(dataset_copy, sqlite_server, engine):
    (dataset_copy / "ears/e0/3.jpg").write_bytes(b"not a photo")
    (dataset_copy / "gestures/g1/1-5.json").write_text("{}")
    (dataset_copy / "gestures/g2/1-0.json").write_text("{}")  # Skipped: four gestures are enough to enroll.
    (dataset_copy / "ears/e3/0.jpg").write_bytes(b"")  # One photo is not.
    patch = '{"check_ear": false, "alpha": 0.3, "threshold": 0.7, "min_ear_score": 0, "min_gesture_score": 0.3}'
    plan = Plan(dataset_copy / "ears", dataset_copy / "gestures", hold_out=False, policy=parse_policy(patch, engine))
    evaluation = run_evaluation(plan)

    server_trials = run_trials_over_http(evaluation, sqlite_server.url, sqlite_server.create_tenant)

    agreement = compare_trials(evaluation.trials, server_trials)
    assert (agreement.trial_count, agreement.mismatch_count) == (32, 0)
    assert agreement.max_score_difference <= SCORE_TOLERANCE
    assert compute_error_rates(server_trials, "fused") == compute_error_rates(evaluation.trials, "fused")
    assert {trial.outcomes["fused"].accepted for trial in server_trials if "fused" in trial.outcomes} == {True, False}
    shifted = [replace(trial, outcomes=server_trials[index - 1].outcomes) for index, trial in enumerate(server_trials)]
    assert compare_trials(evaluation.trials, shifted).mismatch_count > 0
