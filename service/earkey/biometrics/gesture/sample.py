"""The canonical gesture, which comparators read and storage keeps, and its codec."""

from dataclasses import dataclass
from typing import Self

from earkey.biometrics.codec import Features, pack_arrays, unpack_arrays

RATE_HZ = 50

# The storage format. Version 1 is float32 (N, 3) arrays at 50 Hz. Release 0.1.0 wrote it without a version key.
_FORMAT_VERSION = 1
_VERSION_KEY, _ACCELEROMETER_KEY, _GYROSCOPE_KEY = "version", "accelerometer", "gyroscope"


@dataclass(frozen=True, eq=False)
class Gesture:
    """The movement without idle time at either end, with both sensors on one clock at `RATE_HZ`."""

    accelerometer: Features  # (N, 3) in m/s², with gravity: z is +9.81 when the phone lies face up
    gyroscope: Features | None  # (N, 3) in rad/s

    def to_bytes(self) -> bytes:
        arrays = {_ACCELEROMETER_KEY: self.accelerometer, _GYROSCOPE_KEY: self.gyroscope, _VERSION_KEY: _FORMAT_VERSION}
        return pack_arrays(**{key: array for key, array in arrays.items() if array is not None})

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        """Raises `ValueError` for a format version that this release cannot read."""
        arrays = unpack_arrays(stored)
        version = int(arrays.get(_VERSION_KEY, 1))
        if version != _FORMAT_VERSION:
            raise ValueError(f"The stored gesture has format version {version}. Expected {_FORMAT_VERSION}.")
        return cls(arrays[_ACCELEROMETER_KEY], arrays.get(_GYROSCOPE_KEY))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Gesture) and self.to_bytes() == other.to_bytes()

    def __hash__(self) -> int:
        return hash(self.to_bytes())
