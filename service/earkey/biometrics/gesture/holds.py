"""Finds sample-and-hold faults, where the timestamps advance but the sensor's value does not.

Equal readings are also normal: Chrome rounds acceleration to 0.1 m/s², so a resting phone repeats its value. Only a
hold beside a jump, or during the other sensor's movement, is a fault.
"""

import numpy as np

from earkey.biometrics.gesture.parser import Stream
from earkey.biometrics.gesture.resampling import compute_norms
from earkey.biometrics.gesture.timing import MAX_GAP_SECONDS, MAX_INTERVAL, RATE_HINT
from earkey.errors import UnusableSample

# m/s² and rad/s
_JUMP_RANGE = {"accelerometer": (0.005, 0.25), "gyroscope": (0.02, 0.02)}  # bounds of `_estimate_min_jump`
_MAX_FINE_JUMP = 0.02  # An accelerometer with a smaller minimum jump resolves its own noise.
_MIN_MOVEMENT = {"accelerometer": 2.0, "gyroscope": 1.0}  # range of one axis, which a hand cannot give one sensor alone
_MIN_HOLD_RATIO = 1.25  # of the update interval to the mean interval


def find_update_interval(stream: Stream) -> float | None:
    """Return the seconds between the sensor's updates if a faster timer copies it, else None.

    Raises `UnusableSample` if the sensor is too slow.
    """
    if not _has_repeated_values(stream):
        return None
    jumps = compute_norms(np.diff(stream.values))
    changes = np.flatnonzero(jumps)
    holds = np.diff(stream.times[changes + 1], prepend=stream.times[0], append=stream.times[-1])
    is_jump = jumps[changes] > _estimate_min_jump(stream)
    # The first and the last hold may be rest, or be cut short by the end of the recording.
    adjacent_holds = ((holds[:-1] + holds[1:]) / 2)[1:-1][is_jump[1:-1]]
    if len(changes) in (1, 2) and is_jump.all():
        adjacent_holds = holds
    if not adjacent_holds.size:
        return None
    interval = float(np.median(adjacent_holds))
    if interval > MAX_INTERVAL:
        raise UnusableSample(
            "rate_too_low",
            f"The {stream.sensor} gave {1 / interval:.2g} new values a second, and the other readings are copies. "
            + RATE_HINT,
        )
    return interval if interval >= _MIN_HOLD_RATIO * stream.mean_interval else None


def check_stalls(stream: Stream, other: Stream | None) -> None:
    """Reject a value that stays constant for longer than a gap may last, while the phone is moving."""
    if not _has_repeated_values(stream):
        return
    jumps = np.concatenate([[0], compute_norms(np.diff(stream.values)), [0]])
    starts = np.concatenate([[0], np.flatnonzero(jumps)])
    ends = np.append(starts[1:], len(stream.times)) - 1
    is_long = stream.times[ends] - stream.times[starts] > MAX_GAP_SECONDS
    min_jump = _estimate_min_jump(stream)
    # A fine accelerometer always shows noise. A coarse one, or a gyroscope with a dead band, may be constant at rest.
    shows_noise = stream.sensor == "accelerometer" and min_jump <= _MAX_FINE_JUMP
    min_final_jump = min_jump if shows_noise else _MIN_MOVEMENT[stream.sensor]
    for start, end in zip(starts[is_long], ends[is_long], strict=True):
        first, last = stream.times[start], stream.times[end]
        interrupts_movement = jumps[start] > min_jump and jumps[end + 1] > min_final_jump
        if interrupts_movement or (other is not None and _moves_between(other, first + 0.1, last - 0.1)):
            raise UnusableSample(
                "gesture_gaps",
                f"The {stream.sensor} repeated one value for {last - first:.2g} s while the phone moved. "
                "Start the lift after both sensors report, keep the app in the foreground, and record again.",
            )


def _estimate_min_jump(stream: Stream) -> float:
    """Return a change that exceeds one quantization step on all three axes."""
    steps = np.abs(np.diff(stream.values))
    return float(np.clip(2.5 * steps.min(initial=np.inf, where=steps > 0), *_JUMP_RANGE[stream.sensor]))


def _has_repeated_values(stream: Stream) -> bool:
    """Fewer than four repeats are neither a slow sensor nor, at the lowest rate, a stall."""
    return len(stream.changes) - int(np.count_nonzero(stream.changes)) >= 4


def _moves_between(stream: Stream, first: float, last: float) -> bool:
    start, stop = stream.times.searchsorted((first, last))
    if stop - start < 8:
        return False
    low, high = np.quantile(stream.values[:, start:stop], (0.15, 0.85), axis=1)  # A tap on the screen is no movement.
    return bool((high - low).max() > _MIN_MOVEMENT[stream.sensor])
