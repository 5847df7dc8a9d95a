import orjson
import pytest

from earkey.biometrics.replay import ReplayHashes
from earkey.features.users import replay_history
from earkey.features.users.replay_history import ReplayHistory
from earkey.features.users.repository import get_user
from earkey.storage import tables
from tests.biometrics.copies import alter_gesture, alter_photo
from tests.tenant import GENUINE_SEED, make_gesture, make_photo

ENROLLED_INDEX, ACCEPTED_INDEX, FRESH_INDEX = 0, 50, 51


@pytest.fixture
def key(tenant):
    """The data key of an enrolled user `u1`, who is never delayed or locked."""
    tenant.enroll()
    tenant.client.update_policy(delay_after=None, lock_after=None, daily_failures=None, confirm=True)
    with tenant.database.read(tenant.id) as connection:
        return get_user(connection, "u1").user.unwrap_key(tenant.database.keyring)


def verify_copies(tenant, *, photo_index=None, gesture_index=None):
    """Send a cropped photo or a slowed gesture of that index, or else a fresh one. Return the reject reasons."""
    photo, gesture = make_photo(GENUINE_SEED, FRESH_INDEX), make_gesture(GENUINE_SEED, FRESH_INDEX)
    if photo_index is not None:
        photo = alter_photo(make_photo(GENUINE_SEED, photo_index), "cropped_5_percent")
    if gesture_index is not None:
        gesture = alter_gesture(orjson.loads(make_gesture(GENUINE_SEED, gesture_index)), stretch=1.05)
    return tenant.client.verify("u1", ear=photo, gesture=gesture).reasons


def test_altered_copies_of_enrolled_and_accepted_samples_are_rejected(tenant, key):
    photo, gesture = make_photo(GENUINE_SEED, ACCEPTED_INDEX), make_gesture(GENUINE_SEED, ACCEPTED_INDEX)
    assert tenant.client.verify("u1", ear=photo, gesture=gesture).accepted
    for index in (ENROLLED_INDEX, ACCEPTED_INDEX):
        assert "replay" in verify_copies(tenant, photo_index=index)
        assert "replay" in verify_copies(tenant, gesture_index=index)
    assert verify_copies(tenant) == []


def test_version_1_history_gains_hashes_of_stored_ears_once(tenant, key):
    def load_page():
        (row,) = tenant.select_rows(tables.replay_hashes)
        return ReplayHashes.from_bytes(key.decrypt(row.ciphertext, "fingerprints", "enrolled", 1))

    enrolled, frame_hash = load_page(), bytes(range(32))
    version_1 = len(frame_hash).to_bytes(4) + frame_hash + enrolled.gestures
    tenant.update_rows(tables.replay_hashes, ciphertext=key.encrypt(version_1, "fingerprints", "enrolled", 1))
    assert "replay" in verify_copies(tenant, photo_index=ENROLLED_INDEX)
    assert "replay" in verify_copies(tenant, gesture_index=ENROLLED_INDEX)
    upgraded = load_page()
    assert (upgraded.frames, len(upgraded.ears)) == (frame_hash, len(enrolled.ears))
    assert upgraded.gestures == bytes(enrolled.gestures) * 2  # The old hashes, then those of the stored samples.
    assert verify_copies(tenant) == []


def test_history_is_bounded_and_accepts_never_evict_enrollment(tenant, key, monkeypatch):
    monkeypatch.setattr(replay_history, "ATTEMPTS_PER_PAGE", 2)
    monkeypatch.setattr(replay_history, "MAX_PAGE_COUNT", 2)
    for _ in range(7):
        with tenant.database.write(tenant.id) as connection:
            history = ReplayHistory(connection, key, get_user(connection, "u1").user.id)
            history.add("shown", ReplayHashes(gestures=bytes(126)))
    pages = sorted((row.origin, row.page) for row in tenant.select_rows(tables.replay_hashes))
    assert pages == [("enrolled", 1), ("shown", 3), ("shown", 4)]
