from functools import cache

import cv2
import numpy as np
import pytest

from earkey.biometrics.ear.acquisition import read_ear
from earkey.biometrics.ear.geometry import compute_view_transform, make_centered_pose, make_pose, warp_image
from earkey.biometrics.ear.replay_hash import HASH_SIZE, EarHasher
from tests.biometrics.copies import PHOTO_ALTERATIONS, alter_photo, encode_jpeg, make_photo

ORIGINAL_INDEX = 7


@pytest.fixture(scope="module")
def get_ear(ear_models):
    return cache(lambda index: read_ear(ear_models, make_photo(index)))


@pytest.fixture(scope="module")
def hashes(get_ear):
    return stack_hashes(EarHasher(ear.frame, ear.pose) for ear in map(get_ear, range(12)))


def stack_hashes(hashers):
    return np.frombuffer(b"".join(hasher.compute_hash() for hasher in hashers), np.uint8).reshape(-1, HASH_SIZE)


@pytest.mark.parametrize("alteration", PHOTO_ALTERATIONS)
def test_altered_copy_matches(ear_models, hashes, alteration):
    ear = read_ear(ear_models, alter_photo(make_photo(ORIGINAL_INDEX), alteration), checked=False)
    assert EarHasher(ear.frame, ear.pose).compute_min_distance(hashes) < 1


def test_copy_is_found_in_a_long_history(ear_models, hashes):
    others = np.tile(np.delete(hashes, ORIGINAL_INDEX, axis=0), (100, 1))
    ear = read_ear(ear_models, alter_photo(make_photo(ORIGINAL_INDEX), "cropped_5_percent"), checked=False)
    history = np.insert(others, 700, hashes[ORIGINAL_INDEX], axis=0)
    assert EarHasher(ear.frame, ear.pose).compute_min_distance(history) < 1


def test_new_photo_of_same_ear_does_not_match(get_ear, hashes):
    for index in range(len(hashes)):
        ear = get_ear(index)
        assert EarHasher(ear.frame, ear.pose).compute_min_distance(np.delete(hashes, index, axis=0)) > 2


@pytest.mark.parametrize("side", [1, -1])
def test_hash_matches_under_pose_from_another_model(get_ear, hashes, side):
    ear, rng = get_ear(ORIGINAL_INDEX), np.random.default_rng(0)
    for _ in range(10):
        x, y, angle = rng.uniform(-0.04, 0.04, 3)
        scale = rng.uniform(0.94, 1.06)
        pose = ear.pose @ make_pose(x, y, side * scale, scale, angle)
        assert EarHasher(ear.frame, pose).compute_min_distance(hashes) < 1


@pytest.mark.filterwarnings("error")
def test_degenerate_frames_and_poses_give_a_distance(hashes):
    rng = np.random.default_rng(0)
    for _ in range(60):
        height, width = rng.choice([1, 3, 40, 320], 2)
        texture = rng.integers(0, rng.choice([1, 2, 256]), (rng.integers(1, 9), rng.integers(1, 9)), np.uint8)
        pose = make_pose(*rng.uniform(-50, 300, 2), rng.uniform(-200, 200), rng.uniform(1, 400), rng.uniform(-3, 3))
        hasher = EarHasher(cv2.resize(texture, (width, height)), pose)
        assert hasher.compute_min_distance(hashes) > 1
        assert hasher.compute_min_distance(stack_hashes([hasher])) >= 0


def test_hash_is_the_blurred_image_at_fixed_points():
    """Stored hashes depend on these points and this layout."""
    rows, columns = np.indices((320, 320))
    pose = make_pose(160, 160, 120, 200)
    horizontal, vertical = (EarHasher((ramp * 0.75).astype(np.uint8), pose).compute_hash() for ramp in (columns, rows))
    assert list(horizontal[:6]) == pytest.approx([1, 66, 114, 142, 190, 255], abs=1)
    assert list(horizontal[48:56]) == pytest.approx([1, 49, 90, 119, 137, 166, 207, 255], abs=1)
    assert list(vertical[:48:6]) == pytest.approx([1, 42, 80, 115, 141, 176, 214, 255], abs=1)
    assert list(vertical[48::8]) == pytest.approx([1, 29, 55, 82, 106, 128, 150, 174, 201, 227, 255], abs=1)


@pytest.mark.parametrize("ear_height", [40, 200])
def test_copy_of_tightly_cropped_ear_matches(get_ear, ear_height):
    ear, size = get_ear(ORIGINAL_INDEX), (round(0.6 * ear_height), ear_height)
    image = warp_image(ear.frame, compute_view_transform(ear.pose, size, ear_height), size)
    copy = cv2.imdecode(np.frombuffer(encode_jpeg(image[2:, 1:], 80), np.uint8), cv2.IMREAD_GRAYSCALE)
    hashes = stack_hashes([EarHasher(image, make_centered_pose(size, *size))])
    assert EarHasher(copy, make_centered_pose(copy.shape[::-1], *size)).compute_min_distance(hashes) < 1
