"""The phone's rotation between frame times."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from earkey.biometrics.gesture.parser import Signal, Stream
from earkey.biometrics.gesture.resampling import compute_norms


@dataclass(frozen=True)
class IntegratedGyroscope:
    times: Signal  # (M,) seconds
    angles: Signal  # (3, M) integral of the rate about each axis
    travel: Signal  # (M,) integral of the angular speed

    @classmethod
    def from_stream(cls, stream: Stream) -> Self:
        steps = (stream.values[:, 1:] + stream.values[:, :-1]) * (stream.intervals / 2)
        integrals = np.zeros((4, len(stream.times)))
        np.vstack([steps, compute_norms(steps)]).cumsum(axis=1, out=integrals[:, 1:])
        return cls(stream.times, integrals[:3], integrals[3])

    def compute_increments(self, times: Signal) -> Signal:
        """Return the (3, ..., N - 1) rotation vectors between (..., N) `times`."""
        return np.diff([np.interp(times, self.times, axis) for axis in self.angles])

    def compute_travel_shares(self, times: Signal) -> Signal:
        """Return the share of all angular travel that precedes each of `times`."""
        return np.interp(times, self.times, self.travel) / max(self.travel[-1], 1e-9)

    def compute_pairwise_angles(self, times: Signal) -> Signal:
        """Return the (N, N) angles in radians between the orientations at `times`."""
        half_increments: Signal = self.compute_increments(times) / 2
        half_angles = compute_norms(half_increments)
        scale = np.sin(half_angles) / np.maximum(half_angles, 1e-12)
        # Each unit quaternion is the complex pair (w + xi, y + zi).
        orientations = [(1 + 0j, 0j)]
        steps = np.column_stack([np.cos(half_angles), *(half_increments * scale)]).view(np.complex128)
        for c, d in steps.tolist():
            a, b = orientations[-1]
            orientations.append((a * c - b * d.conjugate(), a * d + b * c.conjugate()))
        quaternions: Signal = np.array(orientations).view(np.float64)
        return 2 * np.arccos(np.abs(quaternions @ quaternions.T).clip(0, 1))
