"""Rejects readings that contradict their source, show no movement or are clipped.

The limits leave a margin beyond the extremes of the real recordings that benchmarks/gesture_samples.py reads.
"""

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.gesture.parser import Signal, Stream
from earkey.biometrics.gesture.resampling import compute_moving_mean, compute_norms
from earkey.biometrics.gesture.sample import RATE_HZ
from earkey.biometrics.gesture.units import GRAVITY, Source
from earkey.errors import UnusableSample

_MIN_MAGNITUDE, _MAX_MAGNITUDE = 0.6 * GRAVITY, 2.5 * GRAVITY  # mean magnitude; real: 0.84 to 1.41 g
MAX_ANGULAR_SPEED = 25.0  # rad/s; real: up to 7
# rad/s and m/s²: a hand that produces this range of acceleration also rotates faster than this.
_MIN_VIGOROUS_SPEED, _VIGOROUS_RANGE = 0.17, 5.0
_MAX_IDLE_RANGE, _MAX_IDLE_SPEED = 0.6, 0.15  # m/s² and rad/s

# The narrowest ranges that sensors are set to, less their calibration error: 2 g and 250 deg/s.
_MIN_SENSOR_RANGE = {"accelerometer": 18.0, "gyroscope": 4.0}
# The share of a movement that may be at the limit of such a range. Fast real movements reach 0.3 and 0.46.
_MAX_CLIPPED_SHARE = {"accelerometer": 0.4, "gyroscope": 0.6}
_MAX_CAPPED_SHARE = 0.1  # A plateau below those ranges comes from software, and loses more information.
_MIN_PLATEAU_SECONDS = 0.15  # Longer than one held reading at the lowest rate.
_EDGE_SECONDS, _MIN_EDGE_STEPS = 0.04, 3.5  # A clipped signal falls by this many quantization steps in this time.


def has_gravity(acceleration: Signal) -> bool:
    """Return whether a (3, N) signal includes gravity, in any unit.

    An arm's own acceleration averages out and varies in magnitude. Gravity keeps its direction (real: the mean
    vector is over 0.39 of the mean magnitude) or, if the phone is turned over, at least its magnitude.
    """
    magnitudes, total = compute_norms(acceleration), acceleration.sum(axis=1)
    return bool(np.sqrt(total @ total) > 0.25 * magnitudes.sum() or magnitudes.std() < 0.25 * magnitudes.mean())


def is_in_g_units(acceleration: Signal) -> bool:
    """Gentle linear acceleration in m/s² is also near 1, but varies more. About 1% of each is misclassified."""
    magnitudes = compute_norms(acceleration)
    return bool(
        _MIN_MAGNITUDE <= magnitudes.mean() * GRAVITY <= _MAX_MAGNITUDE and magnitudes.std() < 0.6 * magnitudes.mean()
    )


def check_gravity(acceleration: Signal, source: Source) -> None:
    magnitude = float(compute_norms(acceleration).sum()) / acceleration.shape[1]
    if has_gravity(acceleration):
        if _MIN_MAGNITUDE <= magnitude <= _MAX_MAGNITUDE:
            return
        if magnitude > _MAX_MAGNITUDE or is_in_g_units(acceleration):
            raise UnusableSample(
                "wrong_units",
                f'Source "{source.name}" gives acceleration in {source.acceleration_unit}, which makes gravity '
                f"{'too strong' if magnitude > _MAX_MAGNITUDE else 'too weak'} here. "
                'Correct "source" or the values, and check that they include gravity.',
            )
    raise UnusableSample(
        "missing_gravity",
        "The acceleration lacks gravity. Send the raw accelerometer (TYPE_ACCELEROMETER, accelerationIncludingGravity, "
        "or userAcceleration plus gravity), not the linear acceleration.",
    )


def check_motion(acceleration: Signal, rotation: Signal | None, source: Source) -> None:
    smooth = compute_moving_mean(acceleration, 7)  # Removes noise, tremor and taps.
    ranges = smooth.max(axis=1) - smooth.min(axis=1)
    acceleration_range = float(np.sqrt(ranges @ ranges))
    peak_speed = 0.0 if rotation is None else float(compute_norms(compute_moving_mean(rotation, 7)).max())
    if acceleration_range < _MAX_IDLE_RANGE and peak_speed < _MAX_IDLE_SPEED:
        raise UnusableSample(
            "no_movement", "The phone hardly moved. Start recording first, then lift the phone to your ear."
        )
    if peak_speed > MAX_ANGULAR_SPEED or (
        rotation is not None and peak_speed < _MIN_VIGOROUS_SPEED and acceleration_range > _VIGOROUS_RANGE
    ):
        raise UnusableSample(
            "wrong_units",
            f'Source "{source.name}" gives rotation in {source.rotation_unit}, which makes the phone rotate '
            f"{'faster than a hand can' if peak_speed > MAX_ANGULAR_SPEED else 'too little for how it moved'}. "
            'Correct "source" or the gyroscope\'s values.',
        )


def check_clipping(stream: Stream, movement_times: Signal) -> None:
    """Inspect the sensor's own readings during `movement_times`, because resampling rounds a plateau."""
    first, last = stream.times.searchsorted((movement_times[0], movement_times[-1]))
    magnitudes = np.abs(stream.values[:, first : last + 1])
    count = magnitudes.shape[1]
    if not count:
        return
    peaks = magnitudes.max(axis=1, keepdims=True)
    at_peak = magnitudes >= peaks * (1 - 1e-4)
    max_capped_count = max(_MAX_CAPPED_SHARE, _MIN_PLATEAU_SECONDS * RATE_HZ / len(movement_times)) * count
    max_capped_count += 3  # Each axis has a peak, clipped or not.
    if np.count_nonzero(at_peak) <= max_capped_count:
        return
    # Only an axis that reaches the stream's peak, and also leaves it, can be clipped.
    is_limited = (peaks > 0.9 * peaks.max()) & (np.abs(stream.values).min(axis=1, keepdims=True) < 0.9 * peaks)
    is_sensor_limit = peaks.max() >= _MIN_SENSOR_RANGE[stream.sensor]
    max_count = _MAX_CLIPPED_SHARE[stream.sensor] * count if is_sensor_limit else max_capped_count
    if np.count_nonzero(at_peak & is_limited) <= max_count:
        return
    plateaus = [_select_sharp_plateaus(stream, axis, first, at_peak[axis]) for axis in range(3) if is_limited[axis, 0]]
    if np.count_nonzero(np.any(plateaus, axis=0)) > max_count:
        raise UnusableSample(
            "gesture_clipped",
            f"The {stream.sensor} stayed at its limit for much of the movement. "
            "Lift the phone more gently, or set the sensor to a wider range.",
        )


def _select_sharp_plateaus(stream: Stream, axis: int, offset: int, at_peak: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Keep the runs of `at_peak`, which starts at reading `offset`, that have a steep edge.

    Rounding also flattens a smooth peak, but then the signal leaves it by about one quantization step.
    """
    values = stream.values[axis]
    quantization_step = np.diff(np.unique(values)).min()
    runs = np.flatnonzero(np.diff(at_peak, prepend=False, append=False)).reshape(-1, 2)
    edges = runs + np.array([offset, offset - 1])
    outside = np.interp(stream.times[edges] + (-_EDGE_SECONDS, _EDGE_SECONDS), stream.times, values)
    is_steep = np.abs(values[edges] - outside).max(axis=1) > _MIN_EDGE_STEPS * quantization_step
    selected = at_peak.copy()
    selected[at_peak] = np.repeat(is_steep, runs[:, 1] - runs[:, 0])
    return selected
