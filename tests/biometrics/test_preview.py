from dataclasses import asdict

import orjson
import pytest

from earkey.biometrics.preview import compute_preview
from tests.biometrics.population import make_tuning
from tests.biometrics.test_fusion import IMPOSTOR_SCORES, make_calibration


def test_preview_predicts_the_rates_of_the_rule():
    genuine = [(3, 3)] * 30 + [(0.5, 3)] * 10
    preview = compute_preview(make_tuning(target_fmr=0.01), make_calibration(IMPOSTOR_SCORES[:100_000], genuine))
    assert preview.false_match_rate == pytest.approx(preview.cohort_false_match_rate, rel=0.1)
    assert preview.cohort_false_match_interval.low < preview.false_match_rate < preview.cohort_false_match_interval.high
    assert preview.false_reject_rate == pytest.approx(0.25, abs=0.02)
    assert (preview.stolen_ear_rate, preview.stolen_gesture_rate) == pytest.approx((0.1, 10**-0.7))
    assert sum(preview.histograms.fused.owners) == 40
    assert len(preview.scatter.strangers) <= 400
    assert [point.fmr for point in preview.det] == sorted((point.fmr for point in preview.det), reverse=True)


def test_preview_does_not_report_zero_rejects_from_fifty_accepted_samples():
    preview = compute_preview(make_tuning(), make_calibration(IMPOSTOR_SCORES[:500], [(3, 3)] * 50))
    assert 0 < preview.false_reject_interval.low < preview.false_reject_rate < 0.03
    assert preview.false_reject_interval.high > 0.13  # The Wilson bound for none of 25 subjects.
    assert preview.later_session_false_reject_rate > 0.1
    assert preview.later_session_false_reject_interval.high > preview.false_reject_interval.high
    assert min(point.fnmr for point in preview.det) > 0


@pytest.mark.parametrize(("genuine", "favors_ear"), [((0.8, 3.0), False), ((2.9, 1.0), True)])
def test_preview_recommends_more_weight_for_the_stronger_modality(genuine, favors_ear):
    recommended = compute_preview(make_tuning(), make_calibration(IMPOSTOR_SCORES[:500], [genuine] * 40)).recommended
    assert (recommended.alpha > recommended.beta, recommended.alpha < recommended.beta) == (favors_ear, not favors_ear)


def test_preview_without_a_cohort_has_no_measured_rates():
    preview = orjson.loads(orjson.dumps(asdict(compute_preview(make_tuning(), make_calibration()))))
    assert [preview[name] for name in ("false_reject_rate", "false_reject_interval", "recommended")] == [None] * 3
    assert (preview["cohort_false_match_interval"], preview["det"]) == (None, [])
