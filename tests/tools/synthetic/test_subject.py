import io

import numpy as np
from PIL import Image

from earkey.biometrics.ear.acquisition import read_ear
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.replay import find_duplicate_ears
from earkey.tools.synthetic import SyntheticSubject


def test_seed_and_sample_index_determine_sample():
    for sample in (SyntheticSubject.make_photo, SyntheticSubject.make_gesture, SyntheticSubject.make_capture):
        assert sample(SyntheticSubject(1), 2) == sample(SyntheticSubject(1), 2)
        assert sample(SyntheticSubject(1), 2) not in (sample(SyntheticSubject(1), 3), sample(SyntheticSubject(2), 2))


def test_photo_is_jpeg_of_requested_size():
    image = Image.open(io.BytesIO(SyntheticSubject(1).make_photo(0, (800, 600))))
    assert (image.format, image.size) == ("JPEG", (800, 600))


def test_photos_pass_quality_checks_and_are_not_replays():
    models = EarModels()
    photos = [SyntheticSubject(seed).make_photo(sample_index) for seed in range(5) for sample_index in range(6)]
    assert find_duplicate_ears([read_ear(models, photo) for photo in photos]) == []


def test_capture_contains_photo_gesture_and_clip_of_one_lift():
    subject = SyntheticSubject(1)
    capture = subject.make_capture(2, source="web", frame_rate_hz=10)
    assert (capture.photo, capture.gesture) == (subject.make_photo(2), subject.make_gesture(2, source="web"))
    assert Image.open(io.BytesIO(capture.clip)).size == (80, 107 * len(capture.clip_times))
    assert capture.clip_times[:2] == [0, 100]
    assert abs(capture.gesture["gyroscope"][-1][0] - capture.clip_times[-1]) <= 100


def test_integrated_gyroscope_rotates_initial_gravity_to_final_gravity():
    for seed in range(5):
        document = SyntheticSubject(seed).make_gesture(0, rate_hz=500)
        acceleration, rates = (np.array(document[sensor])[:, 1:] for sensor in ("accelerometer", "gyroscope"))
        first, last = acceleration[:100].mean(axis=0), acceleration[-100:].mean(axis=0)
        gravity = first
        for increment in rates / 500:
            gravity = gravity - np.cross(increment, gravity - np.cross(increment, gravity) / 2)
        assert np.linalg.norm(first - last) > 3
        np.testing.assert_allclose(gravity, last, atol=0.05)
        np.testing.assert_allclose(np.linalg.norm(last), 9.807, atol=0.01)
