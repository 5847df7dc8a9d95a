"""Detects clips that are not one continuous shot: frozen, looped or spliced."""

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.gesture.parser import Signal
from earkey.biometrics.liveness.tracking import ImageMotion

_MIN_REPEAT_SECONDS = 0.25  # A camera that is slower than the client's timer repeats frames for less than this.
_MIN_REPEAT_COUNT = 2
_MAX_GYROSCOPE_BIAS = 0.02  # rad/s
# A turn by _VISIBLE_ANGLE radians lowers the correlation of two frames by ten times _REPEAT_DISTANCE or more.
_VISIBLE_ANGLE, _REPEAT_DISTANCE = 0.15, 0.05
_MIN_CUT_ERROR, _CUT_ERROR_RATIO = 0.15, 5
_ERROR_PER_MOVEMENT = 2.5  # per radian or frame diagonal between two frames, since blur and parallax grow with both
_DUPLICATE_RATIO = 0.12  # of the largest displacement within two frames


def find_distinct_frames(motion: ImageMotion) -> NDArray[np.intp]:
    """Return the indices of all frames but duplicates, which a client sends if its timer outruns the camera."""
    displacement = motion.displacement
    has_moved = displacement >= _DUPLICATE_RATIO * _gather_neighbors(displacement).max(axis=0)
    return np.flatnonzero(np.concatenate([[True], has_moved[:-1], [True]]))


def has_repeated_frames(correlations: NDArray[np.float32], times: Signal, angles: Signal) -> bool:
    """Return whether the same image recurs at another orientation. `correlations` and `angles` are (N, N)."""
    elapsed = times[:, None] - times
    turns = ((angles - _MAX_GYROSCOPE_BIAS * elapsed) / _VISIBLE_ANGLE).clip(0, 1)
    repeats = (elapsed >= _MIN_REPEAT_SECONDS) & (turns > 0.1) & (1 - correlations < _REPEAT_DISTANCE * turns**2)
    return int(np.count_nonzero(repeats.any(axis=1))) >= _MIN_REPEAT_COUNT


def has_cut(motion: ImageMotion, textured: NDArray[np.bool_], step_angles: Signal) -> bool:
    """Return whether the scene changes abruptly. Speed or a near head degrades the tracking over several frames.

    `textured` has a value for each frame, and `step_angles` for each pair.
    """
    errors = 1 - motion.correlation
    limits = np.maximum(_MIN_CUT_ERROR, _CUT_ERROR_RATIO * _compute_surrounding_level(errors))
    limits += _ERROR_PER_MOVEMENT * (step_angles + _compute_surrounding_level(motion.displacement))
    return bool(((errors >= limits) & textured[1:] & textured[:-1]).any())


def _compute_surrounding_level(values: Signal) -> Signal:
    """Return the second largest neighbor of each value, since one inserted frame disturbs two pairs."""
    return np.sort(_gather_neighbors(values), axis=0)[-2]


def _gather_neighbors(values: Signal) -> Signal:
    """Return (4, N): the two values on each side of each one, and 0 beyond the ends."""
    padded = np.concatenate([[0, 0], values, [0, 0]])
    return np.array([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]])
