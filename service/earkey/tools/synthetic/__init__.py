"""Synthetic subjects for the demo, tests and load tests: rendered ears, simulated lifts and their clips.

They exercise the service, and say nothing about its accuracy. No recognition weights are trained on them. Ear detection
is trained on seeds from 1,000,000, so that these ears pass the quality checks.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from earkey.biometrics.gesture.units import SOURCES
from earkey.tools.synthetic import clips, lifts, photos

__all__ = ["SyntheticCapture", "SyntheticSubject"]


@dataclass(frozen=True)
class SyntheticCapture:
    """All parts of one lift. `gesture` and `clip_times` are sent as JSON."""

    photo: bytes
    gesture: dict[str, Any]
    clip: bytes
    clip_times: list[float]


@dataclass(frozen=True)
class SyntheticSubject:
    """The same `seed` and `sample_index` always give the same sample, and no sample is a replay of another."""

    seed: int

    def make_photo(self, sample_index: int, size: tuple[int, int] = (480, 640)) -> bytes:
        """Return a JPEG of (width, height) pixels."""
        return photos.render_photo(self.seed, sample_index, size)

    def make_gesture(
        self, sample_index: int, *, source: str = "si", rate_hz: float = 50, gyroscope: bool = True
    ) -> dict[str, Any]:
        """Return a gesture document. `sample_index` selects the movement, whatever the `source` and `rate_hz`."""
        return lifts.record_gesture(self.seed, sample_index, source, rate_hz, gyroscope)

    def make_capture(self, sample_index: int, *, source: str = "si", frame_rate_hz: float = 20) -> SyntheticCapture:
        """Return the photo and gesture of `sample_index`, with a clip of that lift that ends on the photo."""
        photo = self.make_photo(sample_index)
        lift, _ = lifts.simulate_lift(self.seed, sample_index)
        times = np.arange(0, lift.seconds + 2 * lifts.IDLE_SECONDS, 1 / frame_rate_hz)
        frames = clips.render_frames(lift, photo, times, np.random.default_rng([self.seed, sample_index, 6]))
        clip_times = np.round(times / SOURCES[source].time, 6).tolist()
        return SyntheticCapture(
            photo, self.make_gesture(sample_index, source=source), clips.encode_clip(frames), clip_times
        )
