from functools import cache

import numpy as np
import pytest

from earkey.biometrics.ear.acquisition import read_ear
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.replay_hash import EarHasher
from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.gesture.replay_hash import GestureHasher
from earkey.biometrics.replay import ReplayHashes, ReplayProbe, find_duplicate_ears, find_duplicate_gestures
from tests.biometrics.copies import SUBJECT, alter_gesture, alter_photo, make_photo

load_models = cache(EarModels)


@cache
def make_ear(index, alteration=None):
    photo = alter_photo(make_photo(index), alteration) if alteration else make_photo(index)
    return read_ear(load_models(), photo, checked=False)


def make_gesture(index, **alterations):
    return read_gesture(alter_gesture(SUBJECT.make_gesture(index), **alterations))


def test_either_copied_sample_makes_a_replay():
    history = ReplayHashes.from_samples([make_ear(0)], [make_gesture(0)])
    assert ReplayProbe([make_ear(0, "cropped_5_percent")], make_gesture(1)).is_replay(history)
    assert ReplayProbe([make_ear(1)], make_gesture(0, stretch=1.05)).is_replay(history)
    assert ReplayProbe([], make_gesture(0)).is_replay(history)
    assert not ReplayProbe([make_ear(1)], make_gesture(1)).is_replay(history)
    assert not ReplayProbe([make_ear(0)], make_gesture(0)).is_replay(ReplayHashes())


@pytest.mark.parametrize(("ear", "gesture", "expected"), [(1.5, 1.5, True), (1.5, 2.5, False), (2.5, 1.5, False)])
def test_two_near_copies_make_a_replay(monkeypatch, ear, gesture, expected):
    monkeypatch.setattr(EarHasher, "compute_min_distance", lambda *_: ear)
    monkeypatch.setattr(GestureHasher, "compute_min_distance", lambda *_: gesture)
    assert ReplayProbe([make_ear(0)], make_gesture(0)).is_replay(ReplayHashes()) is expected


def test_every_frame_of_a_burst_is_hashed():
    history = ReplayProbe([make_ear(0), make_ear(1)], make_gesture(0)).compute_hashes()
    for index in (0, 1):
        assert ReplayProbe([make_ear(index, "cropped_5_percent")], make_gesture(1)).is_replay(history)


def test_stored_ear_identifies_a_cropped_copy_of_its_photo():
    history = ReplayHashes.from_stored_ears([make_ear(0).to_bytes()])
    assert ReplayProbe([make_ear(0, "cropped_5_percent")], make_gesture(0)).is_replay(history)
    assert not ReplayProbe([make_ear(1)], make_gesture(0)).is_replay(history)


def test_version_1_decodes_and_is_encoded_as_version_2():
    frames, gestures = np.random.default_rng(0).bytes(64), bytes(range(126))
    hashes = ReplayHashes.from_bytes(b"\0\0\0\x40" + frames + gestures)
    assert hashes == ReplayHashes(b"", gestures, frames, is_version_1=True)
    encoded = ReplayHashes.concatenate([hashes, ReplayHashes(bytes(136))]).to_bytes()
    assert encoded == b"\2\0\0\0\x40\0\0\0\x88" + frames + bytes(136) + gestures
    assert ReplayHashes.from_bytes(encoded) == ReplayHashes(bytes(136), gestures, frames)


def test_unknown_version_is_an_error():
    with pytest.raises(ValueError, match="version 3"):
        ReplayHashes.from_bytes(b"\3" + bytes(20))


def test_find_duplicates_returns_indices_of_later_copies():
    assert find_duplicate_ears([make_ear(0), make_ear(1), make_ear(0, "cropped_5_percent"), make_ear(1)]) == [2, 3]
    assert find_duplicate_gestures([make_gesture(0), make_gesture(0, gain=1.1), make_gesture(1)]) == [1]
    assert find_duplicate_ears([]) == find_duplicate_gestures([]) == []
