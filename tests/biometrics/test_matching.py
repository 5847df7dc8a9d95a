from dataclasses import astuple, replace

import numpy as np
import pytest

from earkey.biometrics.comparators import forest_votes
from earkey.biometrics.fusion import Scores, is_passable, make_decision, resolve_rule
from earkey.biometrics.matching import (
    MAX_ADAPTED_GESTURES,
    MIN_ADAPTATION_SCORE,
    Calibration,
    Enrollment,
    Matcher,
    Template,
    fit_calibration,
)
from tests.biometrics.population import make_tuning

IMPOSTORS = range(1000, 1060)
RULE_SCORES = Scores(ear=4.0, gesture=4.0)


def score_all(matcher, templates, probes):
    """Return (comparisons, 2): the ear score and the gesture score."""
    return np.array([astuple(matcher.score(template, *probe)) for template in templates for probe in probes])


def assert_calibrated(matcher, population, users, templates=None):
    """Impostors reach a score about as often as it states, or less, and the users pass the minimum scores."""
    templates = templates or [matcher.build_template(user) for user in users]
    impostor_scores = score_all(matcher, templates, population.make_probes(IMPOSTORS))
    assert ((impostor_scores >= 1).mean(axis=0) <= 0.2).all()
    assert ((impostor_scores >= 2).mean(axis=0) <= 0.03).all()
    genuine_scores = [
        score_all(matcher, [template], population.make_probes([int(user.subject_id)], range(100, 103)))
        for user, template in zip(users, templates, strict=True)
    ]
    assert (np.median(np.concatenate(genuine_scores), axis=0) >= (0.7, 1)).all()
    return impostor_scores


def assert_decisions_hold(population, cohort, users):
    """At a target of 1%, the false-match rate is within twice that, and a stolen ear passes about 10% at most."""
    calibration = fit_calibration(population.engine, cohort)
    matcher, rule = (
        Matcher(population.engine, calibration, cohort),
        resolve_rule(make_tuning(target_fmr=0.01), calibration),
    )
    templates = [matcher.build_template(user) for user in users]
    impostor_scores = score_all(matcher, templates, population.make_probes(IMPOSTORS))
    assert np.mean([make_decision(rule, Scores(*pair)).accepted for pair in impostor_scores]) <= 0.02
    assert (impostor_scores[:, 1] >= rule.min_gesture_score).mean() <= 0.1 + 2 * (0.1 * 0.9 / len(IMPOSTORS)) ** 0.5
    probes = population.make_probes(int(user.subject_id) for user in users)
    assert all(
        make_decision(rule, matcher.score(t, *probe)).accepted for t, probe in zip(templates, probes, strict=True)
    )


@pytest.fixture(scope="module")
def calibrated(any_population):
    cohort = any_population.make_enrollments(range(12))
    return any_population, cohort, fit_calibration(any_population.engine, cohort)


@pytest.fixture(scope="module")
def matcher(population):
    return population.create_matcher(population.make_enrollments(range(12)))


@pytest.fixture(scope="module")
def rule(population):
    return resolve_rule(make_tuning(), fit_calibration(population.engine, []))


@pytest.mark.parametrize("score", [0.0, 1.0])
def test_assert_calibrated_fails_a_constant_scorer(population, monkeypatch, score):
    matcher = population.create_matcher([])
    monkeypatch.setattr(matcher, "score", lambda *_: Scores(score, score))
    with pytest.raises(AssertionError):
        assert_calibrated(matcher, population, population.make_enrollments(range(2)))


@pytest.mark.parametrize("user_count", [0, 1, 3, 4])
def test_small_tenant_is_provisional_calibrated_and_passable(any_population, user_count):
    cohort = any_population.make_enrollments(range(user_count))
    calibration = fit_calibration(any_population.engine, cohort)
    assert not calibration.measured
    assert is_passable(resolve_rule(make_tuning(), calibration), calibration)
    matcher = Matcher(any_population.engine, calibration, cohort)
    assert_calibrated(matcher, any_population, any_population.make_enrollments(range(5)))


def test_tenant_of_eight_uses_much_of_its_false_match_budget(population):
    users = population.make_enrollments(range(8))
    impostor_scores = assert_calibrated(population.create_matcher(users), population, users)
    assert ((impostor_scores >= 1).mean(axis=0) > 0.03).all()


@pytest.mark.parametrize(
    "options", [{}, {"first": 20, "gestures": 25}, {"ears": 2, "gestures": 3}, {"gyroscope": False}], ids=str
)
def test_scores_are_calibrated_for_members_and_later_users(calibrated, options):
    population, cohort, calibration = calibrated
    matcher = Matcher(population.engine, calibration, cohort)
    assert_calibrated(matcher, population, population.make_enrollments(range(9, 15), **options))


@pytest.mark.parametrize("minority_in_cohort", [0, 3, 5, 8])
def test_decisions_hold_for_a_minority_against_impostors_with_the_same_device(population, minority_in_cohort):
    minority = replace(population, camera_shift=0.4, sensor_shift=1.5)
    users = minority.make_enrollments(range(100, 100 + (minority_in_cohort or 4)))
    cohort = [*population.make_enrollments(range(24 - minority_in_cohort)), *users[:minority_in_cohort]]
    assert_decisions_hold(minority, cohort, users)


@pytest.mark.parametrize("user_count", [1, 10])
def test_decisions_hold_on_a_device_under_which_all_subjects_are_close(population, user_count):
    close = replace(population, scale=0.7, camera_shift=0.3)
    users = close.make_enrollments(range(max(user_count, 5)))
    assert_decisions_hold(close, users[:user_count], users[:5])


def test_calibration_estimates_genuine_scores_and_accepts_genuine_probes(population, matcher):
    calibration = fit_calibration(population.engine, population.make_enrollments(range(12)))
    assert calibration.measured and calibration.evidence.prior_share < 0.25
    assert len(calibration.genuine_scores) == 36
    assert np.median(calibration.genuine_scores) > 2
    rule = resolve_rule(make_tuning(), calibration)
    for subject in range(10, 14):
        template = matcher.build_template(population.make_enrollment(subject))
        assert make_decision(rule, matcher.score(template, *population.make_probes([subject])[0])).accepted


def test_scores_do_not_depend_on_order_ids_or_serialization(calibrated):
    population, cohort, calibration = calibrated
    others = [replace(each, subject_id=f"x{each.subject_id}", ears=each.ears[::-1]) for each in reversed(cohort)]
    stored = fit_calibration(population.engine, others).to_bytes()
    assert stored == calibration.to_bytes()
    assert Calibration.from_bytes(stored).evidence == calibration.evidence
    others = [Enrollment.from_member_bytes(each.subject_id, each.to_member_bytes()) for each in others]
    first = Matcher(population.engine, calibration, cohort)
    second = Matcher(population.engine, Calibration.from_bytes(stored), others)
    template = Template.from_bytes(second.build_template(others[-1]).to_bytes())
    for probe in population.make_probes([0, 1]):
        assert second.score(template, *probe) == first.score(first.build_template(cohort[0]), *probe)


def test_record_of_another_format_is_refused(population):
    with pytest.raises(ValueError, match="template 2, found member 2"):
        Template.from_bytes(population.make_enrollment(0).to_member_bytes())


@pytest.mark.parametrize("remaining_count", [0, 2, 6])
def test_erasing_members_keeps_old_scores_and_new_templates_calibrated(calibrated, remaining_count):
    population, cohort, calibration = calibrated
    before, after = (Matcher(population.engine, calibration, cohort[:count]) for count in (12, remaining_count))
    template, probe = before.build_template(cohort[0]), population.make_probes([0])[0]
    assert after.score(template, *probe) == before.score(template, *probe)
    assert_calibrated(
        after, population, [*cohort[: min(remaining_count, 2)], *population.make_enrollments(range(20, 24))]
    )


def test_renormalized_template_is_calibrated_and_reuses_its_forest(population, matcher, monkeypatch):
    users = population.make_enrollments(range(100, 105))
    templates = [Template.from_bytes(matcher.build_template(user).to_bytes()) for user in users]
    successor = population.create_matcher(population.make_enrollments(range(8, 24)))
    rebuilt = [successor.build_template(user) for user in users]
    monkeypatch.setattr(forest_votes, "fit_trees", None)
    templates = [successor.renormalize(template, "user") for template in templates]
    impostor_scores = assert_calibrated(successor, population, users, templates)
    assert np.abs(impostor_scores - score_all(successor, rebuilt, population.make_probes(IMPOSTORS))).mean() < 0.1


def test_one_subject_under_many_ids_counts_once(population):
    copies = [population.make_enrollment(0, subject_id=f"copy {n}", first=5 * n) for n in range(1, 11)]
    calibration = fit_calibration(population.engine, [*population.make_enrollments(range(2)), *copies])
    assert (calibration.evidence.people, calibration.evidence.duplicates, calibration.measured) == (2, 10, False)


def test_user_is_not_trained_against_their_own_other_id(population, matcher):
    users = [population.make_enrollment(3, subject_id=subject_id, first=5) for subject_id in ("3", "new")]
    same_id, new_id = (score_all(matcher, [matcher.build_template(u)], population.make_probes([3, 4])) for u in users)
    assert np.array_equal(same_id, new_id)


def test_profiles_of_one_user_count_as_one_subject(population):
    cohort = [*population.make_enrollments(range(2)), population.make_enrollment(7, subject_id="0")]
    evidence = fit_calibration(population.engine, cohort).evidence
    assert (evidence.profiles, evidence.people, evidence.duplicates) == (3, 2, 0)


def test_missing_gyroscope_scores_zero_and_an_unexpected_one_is_ignored(calibrated):
    population, cohort, calibration = calibrated
    matcher = Matcher(population.engine, calibration, cohort)
    full, partial = (population.make_enrollment(0, first=100, gyroscope=has).gestures[0] for has in (True, False))
    assert matcher.score(matcher.build_template(cohort[0]), None, partial).gesture == 0
    template = matcher.build_template(population.make_enrollment(0, gyroscope=False))
    assert matcher.score(template, None, full) == matcher.score(template, None, partial)


@pytest.mark.parametrize(("field", "column"), [("ears", 0), ("gestures", 1)])
def test_cohort_with_identical_samples_gives_impostors_no_high_score(any_population, field, column):
    cohort = any_population.make_enrollments(range(10))
    cohort = [replace(each, **{field: [getattr(cohort[0], field)[0]] * 3}) for each in cohort]
    matcher = any_population.create_matcher(cohort)
    scores = score_all(matcher, map(matcher.build_template, cohort[:3]), any_population.make_probes(IMPOSTORS))
    assert (scores[:, column] >= 1).mean() <= 0.2


def test_cohort_may_mix_profiles_with_and_without_a_gyroscope(population):
    cohort = [population.make_enrollment(subject, gyroscope=subject < 3) for subject in range(10)]
    assert_calibrated(population.create_matcher(cohort), population, cohort[:6])


def test_adaptation_needs_an_accept_with_an_ear_and_a_strong_gesture(population, matcher, rule):
    template, (_, gesture) = matcher.build_template(population.make_enrollment(0)), population.make_probes([0])[0]
    assert matcher.adapt(template, gesture, rule, Scores(1.5, MIN_ADAPTATION_SCORE))
    assert not matcher.adapt(template, gesture, rule, Scores(4.4, MIN_ADAPTATION_SCORE - 0.1))
    assert not matcher.adapt(template, gesture, rule, Scores(0.5, 4.4))
    assert not matcher.adapt(template, gesture, replace(rule, allow_single_trait=True), Scores(None, 4.4))


def test_adaptation_raises_the_gesture_score_evicts_the_oldest_and_stays_calibrated(population, matcher, rule):
    user = population.make_enrollment(0)
    template = original = matcher.build_template(user)
    gestures = [gesture for _, gesture in population.make_probes([0], range(200, 207))]
    for gesture in gestures:
        template = Template.from_bytes(matcher.adapt(template, gesture, rule, RULE_SCORES).to_bytes())
    expected = np.array(gestures[-MAX_ADAPTED_GESTURES:], np.float16)
    assert np.array_equal(np.vstack(template.features.adapted_gestures), expected)
    assert matcher.score(template, None, gestures[-1]).gesture > matcher.score(original, None, gestures[-1]).gesture
    assert_calibrated(matcher, population, [user], [template])


@pytest.mark.parametrize("is_renormalized", [False, True])
def test_adapted_gesture_cannot_authorize_another(population, matcher, rule, is_renormalized):
    first, second = (gesture for _, gesture in population.make_probes([IMPOSTORS[0]], (100, 101)))
    template = matcher.adapt(matcher.build_template(population.make_enrollment(0)), first, rule, RULE_SCORES)
    template = matcher.renormalize(template, "0") if is_renormalized else template
    assert not matcher.adapt(template, second, rule, RULE_SCORES)


def test_stored_adapted_gestures_of_an_impostor_are_ignored(population, matcher):
    *stored, probe = (gesture for _, gesture in population.make_probes([IMPOSTORS[0]], range(100, 104)))
    user, genuine = population.make_enrollment(0), population.make_probes([0])[0][1]
    poisoned = Template.from_bytes(
        matcher.build_template(replace(user, adapted_gestures=[*stored, genuine])).to_bytes()
    )
    clean = matcher.build_template(replace(user, adapted_gestures=[genuine]))
    assert len(poisoned.features.all_gestures) == 6
    assert matcher.score(poisoned, None, probe) == matcher.score(clean, None, probe)
