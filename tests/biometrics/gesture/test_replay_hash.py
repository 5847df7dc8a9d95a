import numpy as np
import orjson
import pytest

from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.gesture.replay_hash import HASH_SIZE, GestureHasher
from earkey.biometrics.gesture.sample import Gesture
from tests.biometrics.copies import SUBJECT, alter_gesture

HISTORY_SIZE = 120


def make_hasher(index, recording=None, **alterations):
    return GestureHasher(read_gesture(alter_gesture(SUBJECT.make_gesture(index, **recording or {}), **alterations)))


def stack_hashes(hashers):
    return np.frombuffer(b"".join(hasher.compute_hash() for hasher in hashers), np.uint8).reshape(-1, HASH_SIZE)


@pytest.fixture(scope="module")
def hashers():
    return [make_hasher(index) for index in range(HISTORY_SIZE)]


@pytest.mark.parametrize(
    "alterations",
    [
        {},
        {"stretch": 1.05},
        {"stretch": 1.15},
        {"stretch": 0.87},
        {"gain": 1.15},
        {"gain": 0.85},
        {"degrees": 5},
        {"noise": 0.15},
        {"trim": 0.2},
        {"stretch": 1.1, "gain": 0.9, "noise": 0.1},
        {"recording": {"rate_hz": 25}},
        {"recording": {"rate_hz": 125}},
        {"recording": {"gyroscope": False}},
    ],
    ids=str,
)
def test_altered_copy_matches(hashers, alterations):
    hashes = stack_hashes(hashers)
    for index in range(0, HISTORY_SIZE, 20):
        assert make_hasher(index, **alterations).compute_min_distance(hashes) < 1


def test_copy_in_other_units_matches(hashers):
    gesture = read_gesture(orjson.dumps(SUBJECT.make_gesture(9, source="web-ios")))
    assert GestureHasher(gesture).compute_min_distance(stack_hashes(hashers)) < 1


def test_new_gesture_of_same_subject_does_not_match(hashers):
    hashes = stack_hashes(hashers)
    assert min(hasher.compute_min_distance(hashes[:index]) for index, hasher in enumerate(hashers)) > 2


@pytest.mark.filterwarnings("error")
def test_exact_copy_matches_at_any_length_and_amplitude(hashers):
    rng = np.random.default_rng(0)
    others = stack_hashes(hashers)
    for sample_count in [*range(20, 60), 150, 1500]:
        envelope = np.linspace(0, 1, sample_count)[:, None] ** rng.choice([0, 2, 8])
        steps = rng.normal(0, rng.choice([0.05, 0.5, 2]), (sample_count, 3)) * envelope
        hasher = GestureHasher(Gesture((steps.cumsum(axis=0) + 5).astype(np.float32), None))
        assert hasher.compute_min_distance(np.vstack([others, stack_hashes([hasher])])) < 1, sample_count
