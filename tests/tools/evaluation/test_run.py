import json
from dataclasses import replace

import pytest

from earkey.biometrics.probe import acquire_probe_ears
from earkey.errors import EarkeyError, UnusableSample
from earkey.tools.evaluation.metrics import compute_metrics
from earkey.tools.evaluation.plan import Plan
from earkey.tools.evaluation.policy import parse_policy
from earkey.tools.evaluation.run import run_evaluation
from earkey.tools.evaluation.trial import Outcome
from earkey.tools.synthetic import SyntheticSubject


def make_plan(root, hold_out=False, **policy_changes):
    policy = parse_policy(json.dumps({"check_ear": False, **policy_changes}))
    return Plan(root / "ears", root / "gestures", hold_out=hold_out, policy=policy)


def test_failures_to_acquire_and_to_enroll_are_false_rejects(dataset_copy):
    (dataset_copy / "ears/e0/3.jpg").write_bytes(b"")
    for index in range(3):
        (dataset_copy / f"gestures/g1/1-{index}.json").write_text("{}")
    metrics = compute_metrics(
        run_evaluation(make_plan(dataset_copy, threshold=0, min_ear_score=0, min_gesture_score=0))
    )
    failed_counts = {stage: counts.failed for stage, counts in metrics.failures.items()}
    assert failed_counts == {"enrolment": 1, "ear": 1, "gesture": 0}
    assert metrics.failures["ear"].codes == {"empty_sample": 1}
    assert metrics.rates["fused"].false_rejects.value == metrics.headline.false_rejects.value == 3 / 8
    assert metrics.rates["fused"].false_matches.value == 1  # Refused impostor probes are not counted as rejects.
    assert metrics.eer["fused"] >= 3 / 8
    assert metrics.rates["gesture"].false_rejects.value == 2 / 8


def test_headline_fmr_counts_only_impostors_outside_cohort(dataset):
    evaluation = run_evaluation(make_plan(dataset, hold_out=True))
    assert evaluation.hold_out_trials
    for trial in [*evaluation.trials, *evaluation.hold_out_trials]:
        trial.outcomes["fused"] = trial.outcomes["stolen_ear"] = Outcome(1.0, not trial.is_probe_subject_in_cohort)
    headline = compute_metrics(evaluation).headline
    assert (headline.genuine_trials, headline.impostor_trials) == (8, 20)
    assert (headline.false_matches.value, headline.false_matches_inside_cohort.value) == (1, 0)
    assert headline.stolen_ear.value == 1
    assert headline.stolen_gesture.value < 1
    assert compute_metrics(replace(evaluation, hold_out_trials=[])).headline.false_matches is None


def test_probe_without_enrolled_gyroscope_is_refused(dataset_copy):
    document = SyntheticSubject(0).make_gesture(6, gyroscope=False)
    (dataset_copy / "gestures/g0/2-6.json").write_text(json.dumps(document))
    evaluation = run_evaluation(make_plan(dataset_copy))
    refused = [trial for trial in evaluation.trials if "fused" not in trial.outcomes]
    assert {(trial.probe_subject.name, trial.attempt.gesture.name) for trial in refused} == {("e0+g0", "2-6.json")}
    assert compute_metrics(evaluation).failures["gesture"].codes == {"gyroscope_required": 1}


def test_gesture_decides_alone_for_occluded_ear_if_policy_allows(dataset, monkeypatch):
    occluded_photo = (dataset / "ears/e0/3.jpg").read_bytes()

    def acquire_with_occlusion(models, photos, *, optional, **options):
        if photos != [occluded_photo]:
            return acquire_probe_ears(models, photos, optional=optional, **options)
        if not optional:
            raise UnusableSample("occluded", "The ear is occluded.")
        return []

    monkeypatch.setattr("earkey.tools.evaluation.acquisition.acquire_probe_ears", acquire_with_occlusion)
    refused, waived = (
        run_evaluation(make_plan(dataset, allow_single_trait=allow)).trials[1].outcomes for allow in (False, True)
    )
    assert list(refused) == ["gesture"]
    assert list(waived) == ["gesture", "fused"]
    assert waived["fused"].score == waived["gesture"].score


def test_stolen_outcome_fuses_genuine_score_with_impostor_score(dataset):
    trials = run_evaluation(make_plan(dataset, alpha=0.25)).trials[:8]
    genuine = [trial.outcomes for trial in trials if trial.is_genuine]
    impostors = [trial.outcomes for trial in trials if not trial.is_genuine]
    assert len(impostors) == 6
    for impostor in impostors:
        assert impostor["stolen_ear"].score in [
            0.25 * one["ear"].score + 0.75 * impostor["gesture"].score for one in genuine
        ]
        assert impostor["stolen_gesture"].score in [
            0.25 * impostor["ear"].score + 0.75 * one["gesture"].score for one in genuine
        ]


def test_error_names_cause_if_no_subject_enrolls(dataset_copy):
    for photo in dataset_copy.glob("ears/*/*.jpg"):
        photo.write_bytes(b"")
    with pytest.raises(EarkeyError, match=r"No impostor probe could be compared.*usable `ear`"):
        compute_metrics(run_evaluation(make_plan(dataset_copy)))
