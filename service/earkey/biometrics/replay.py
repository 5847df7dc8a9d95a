"""Replay detection: whether a photo or gesture is a copy, possibly altered, of an earlier one."""

import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.ear import replay_frame_hash
from earkey.biometrics.ear import replay_hash as ear_hash
from earkey.biometrics.ear.decoding import decode_image
from earkey.biometrics.ear.geometry import make_centered_pose
from earkey.biometrics.ear.replay_hash import EarHasher
from earkey.biometrics.ear.sample import REGION_EAR_HEIGHT, Ear
from earkey.biometrics.gesture import replay_hash as gesture_hash
from earkey.biometrics.gesture.replay_hash import GestureHasher
from earkey.biometrics.gesture.sample import Gesture

# A distance below 1 makes either sample a copy. An attempt is also a replay if both distances are below this.
MAX_JOINT_DISTANCE = 2.0

# Version 1 is a big-endian byte count of the frame hashes (so its first byte is 0), those hashes, and gesture hashes.
_VERSION_1_HEADER = struct.Struct(">I")
# Version 2 is its number and the byte counts of the frame and ear hashes; then frame, ear and gesture hashes.
_VERSION_2_HEADER = struct.Struct(">BII")

type _Buffer = bytes | memoryview


@dataclass(frozen=True)
class ReplayHashes:
    """The hashes of any number of samples, concatenated for each kind."""

    ears: _Buffer = b""
    gestures: _Buffer = b""
    frames: _Buffer = b""  # Whole-frame hashes, which only version 1 computed.
    is_version_1: bool = False  # If so, the user's stored ears have no hash in `ears` yet.

    @classmethod
    def from_samples(cls, ears: Sequence[Ear], gestures: Sequence[Gesture]) -> Self:
        return cls(
            b"".join(EarHasher(ear.frame, ear.pose).compute_hash() for ear in ears),
            b"".join(GestureHasher(gesture).compute_hash() for gesture in gestures),
        )

    @classmethod
    def from_stored_ears(cls, stored_ears: Iterable[bytes]) -> Self:
        """Hash outputs of `Ear.to_bytes`. The ear is centered and upright in them, so this needs no model."""
        regions = map(decode_image, stored_ears)
        hashers = (
            EarHasher(r, make_centered_pose(r.shape[::-1], REGION_EAR_HEIGHT, REGION_EAR_HEIGHT)) for r in regions
        )
        return cls(b"".join(hasher.compute_hash() for hasher in hashers))

    @classmethod
    def concatenate(cls, parts: Sequence[ReplayHashes]) -> Self:
        return cls(
            b"".join([part.ears for part in parts]),
            b"".join([part.gestures for part in parts]),
            b"".join([part.frames for part in parts]),
        )

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        view = memoryview(stored)
        if stored[0] == 0:
            (frames_size,), body = _VERSION_1_HEADER.unpack_from(view), view[_VERSION_1_HEADER.size :]
            return cls(gestures=body[frames_size:], frames=body[:frames_size], is_version_1=True)
        if stored[0] != 2:
            raise ValueError(f"Unknown replay hash format version {stored[0]}; expected 1 or 2.")
        (_, frames_size, ears_size), body = _VERSION_2_HEADER.unpack_from(view), view[_VERSION_2_HEADER.size :]
        gestures_offset = frames_size + ears_size
        return cls(body[frames_size:gestures_offset], body[gestures_offset:], body[:frames_size])

    def to_bytes(self) -> bytes:
        header = _VERSION_2_HEADER.pack(2, len(self.frames), len(self.ears))
        return b"".join([header, self.frames, self.ears, self.gestures])

    @property
    def ear_count(self) -> int:
        return len(self.ears) // ear_hash.HASH_SIZE + len(self.frames) // replay_frame_hash.HASH_SIZE

    @property
    def gesture_count(self) -> int:
        return len(self.gestures) // gesture_hash.HASH_SIZE


class ReplayProbe:
    """The samples of one verification attempt. `ears` is its burst, of which the first is the one that is matched."""

    def __init__(self, ears: Sequence[Ear], gesture: Gesture) -> None:
        self._ears = ears
        self._ear_hasher = EarHasher(ears[0].frame, ears[0].pose) if ears else None
        self._gesture_hasher = GestureHasher(gesture)

    def is_replay(self, history: ReplayHashes) -> bool:
        gestures = _split_hashes(history.gestures, gesture_hash.HASH_SIZE)
        gesture_distance = self._gesture_hasher.compute_min_distance(gestures)
        if gesture_distance < 1:
            return True
        return self._compute_ear_distance(history) < (
            MAX_JOINT_DISTANCE if gesture_distance < MAX_JOINT_DISTANCE else 1
        )

    def compute_hashes(self) -> ReplayHashes:
        """Hash the whole burst, so that its other frames cannot be sent again either."""
        matched_ear = self._ear_hasher.compute_hash() if self._ear_hasher else b""
        other_ears = ReplayHashes.from_samples(self._ears[1:], []).ears
        return ReplayHashes(matched_ear + other_ears, self._gesture_hasher.compute_hash())

    def _compute_ear_distance(self, history: ReplayHashes) -> float:
        if self._ear_hasher is None:
            return math.inf
        frames = _split_hashes(history.frames, replay_frame_hash.HASH_SIZE)
        if len(frames) and replay_frame_hash.contains_frame(frames, self._ears[0].frame):
            return 0.0
        return self._ear_hasher.compute_min_distance(_split_hashes(history.ears, ear_hash.HASH_SIZE))


def find_duplicate_ears(ears: Sequence[Ear]) -> list[int]:
    """Return the indices of the ears that are copies of an earlier ear in the sequence."""
    return _find_duplicates([EarHasher(ear.frame, ear.pose) for ear in ears], ear_hash.HASH_SIZE)


def find_duplicate_gestures(gestures: Sequence[Gesture]) -> list[int]:
    """Return the indices of the gestures that are copies of an earlier gesture in the sequence."""
    return _find_duplicates([GestureHasher(gesture) for gesture in gestures], gesture_hash.HASH_SIZE)


def _find_duplicates(hashers: Sequence[EarHasher | GestureHasher], hash_size: int) -> list[int]:
    hashes = _split_hashes(b"".join(hasher.compute_hash() for hasher in hashers[:-1]), hash_size)
    return [index for index, hasher in enumerate(hashers) if hasher.compute_min_distance(hashes[:index]) < 1]


def _split_hashes(hashes: _Buffer, hash_size: int) -> NDArray[np.uint8]:
    return np.frombuffer(hashes, np.uint8).reshape(-1, hash_size)
