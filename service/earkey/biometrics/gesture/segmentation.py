"""Finds the movement in a recording, so that idle time before and after it has no effect."""

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.gesture.parser import Signal
from earkey.biometrics.gesture.resampling import compute_moving_mean, compute_norms

MIN_SAMPLES = 20

# The phone moves where the mean of 7 samples differs from that of the 7 before. The thresholds are over four
# standard deviations of that difference for noise of 0.1 m/s² and 0.04 rad/s, a phone in a steady hand.
_MEAN_WIDTH = 7
_ACCELERATION_CHANGE = 0.25  # m/s²
_ROTATION_CHANGE = 0.1  # rad/s
_PADDING = 2 * _MEAN_WIDTH - 1
# A tap on the screen or a glitch disturbs up to 18 of these differences. An arm movement lasts longer.
_MIN_MOVING_COUNT, _MOVING_WINDOW = 20, 25


def find_movement(acceleration: Signal, rotation: Signal | None) -> NDArray[np.intp]:
    """Return at least `MIN_SAMPLES` indices of the movement. The signals are (3, N) at `RATE_HZ`.

    No margin is kept, and the phone is assumed to rest beyond both ends. Otherwise a recording that starts in motion
    would give another result than the same recording with idle time added.
    """
    count = acceleration.shape[1]
    padded = acceleration.take(np.arange(-_PADDING, count + _PADDING), axis=1, mode="clip")
    moving = _compute_mean_changes(padded) > _ACCELERATION_CHANGE  # Value i covers samples i - _PADDING to i.
    if rotation is not None:
        rest = np.zeros((3, _PADDING))
        moving |= _compute_mean_changes(np.concatenate([rest, rotation, rest], axis=1)) > _ROTATION_CHANGE
    moving_indices = moving.nonzero()[0]
    if not moving_indices.size:
        return np.arange(count)
    spans = moving_indices[_MIN_MOVING_COUNT - 1 :] - moving_indices[: 1 - _MIN_MOVING_COUNT]
    sustained = (spans < _MOVING_WINDOW).nonzero()[0]
    if sustained.size:
        moving_indices = moving_indices[sustained[0] : sustained[-1] + _MIN_MOVING_COUNT]
    start, stop = int(moving_indices[0]), int(moving_indices[-1]) - _PADDING + 1
    if stop - start >= MIN_SAMPLES:
        return np.arange(start, stop)
    return (np.arange(MIN_SAMPLES) + (start + stop - MIN_SAMPLES) // 2).clip(0, count - 1)


def _compute_mean_changes(values: Signal) -> Signal:
    means = compute_moving_mean(values, _MEAN_WIDTH)
    return compute_norms(means[:, _MEAN_WIDTH:] - means[:, :-_MEAN_WIDTH])
