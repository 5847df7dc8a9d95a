import pytest

from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.enrollment import acquire_additional_samples, acquire_initial_samples
from earkey.errors import UnusableSample
from tests.tenant import make_gesture, make_photo

GENUINE = [(1, index) for index in range(5)]  # (subject seed, sample index)


@pytest.fixture(scope="module")
def models():
    return EarModels()


def make_uploads(ears, gestures):
    return [make_photo(*sample) for sample in ears], [make_gesture(*sample) for sample in gestures]


@pytest.fixture(scope="module")
def acquire(models, engines):
    return lambda *samples: acquire_initial_samples(models, engines["learned"], *make_uploads(*samples), checked=False)


def list_skipped(samples):
    return [(skip.part, skip.index, skip.code) for skip in samples.skipped]


@pytest.mark.parametrize("seed", range(1, 5))
def test_samples_of_one_subject_are_all_kept(acquire, seed):
    samples = [(seed, index) for index in range(5)]
    assert not acquire(samples, samples).skipped


@pytest.mark.parametrize(
    ("ears", "gestures", "part"), [(GENUINE[:1] * 5, GENUINE, "ear"), (GENUINE, GENUINE[:1] * 5, "gesture")]
)
def test_one_sample_sent_five_times_is_refused(acquire, ears, gestures, part):
    with pytest.raises(UnusableSample) as raised:
        acquire(ears, gestures)
    assert (raised.value.status, raised.value.code, raised.value.facts["part"]) == (422, "duplicate_samples", part)


def test_one_duplicate_is_skipped(acquire):
    samples = acquire([*GENUINE[:3], GENUINE[0]], GENUINE)
    assert (len(samples.ears), list_skipped(samples)) == (3, [("ear", 3, "duplicate_samples")])


def test_samples_of_five_subjects_are_refused(acquire):
    samples = [(seed, 0) for seed in range(1, 6)]
    with pytest.raises(UnusableSample) as raised:
        acquire(samples, samples)
    assert (raised.value.status, raised.value.code) == (422, "inconsistent_samples")


def test_lone_gesture_of_another_subject_is_skipped(acquire):
    samples = acquire(GENUINE, [*GENUINE[:2], (2, 0), *GENUINE[2:4]])
    assert (len(samples.gestures), list_skipped(samples)) == (4, [("gesture", 2, "outlier_sample")])


def test_adding_skips_copies_of_stored_samples(models, acquire):
    uploads = make_uploads([GENUINE[0]], [(1, 9), GENUINE[1]])
    samples = acquire_additional_samples(models, acquire(GENUINE, GENUINE), *uploads, checked=False)
    assert list_skipped(samples) == [("ear", 0, "duplicate_samples"), ("gesture", 1, "duplicate_samples")]
    assert (len(samples.ears), len(samples.gestures)) == (0, 1)
