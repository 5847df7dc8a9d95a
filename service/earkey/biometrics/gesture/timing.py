"""Rejects streams whose clock, rate, duration or gaps cannot represent a gesture."""

import numpy as np

from earkey.biometrics.gesture.parser import Signal, Stream
from earkey.biometrics.gesture.units import TIME_UNITS, Source
from earkey.errors import UnusableSample

MIN_SECONDS, MAX_SECONDS = 0.5, 30
MIN_RATE_HZ, MAX_RATE_HZ = 15, 1000
MAX_GAP_SECONDS = 0.25  # A quarter of a fast lift, and more than two consecutive lost readings at 15 Hz.
_TOLERANCE = 0.1  # Sensors and timers miss their nominal rate and duration by a few percent.
MAX_INTERVAL = 1 / (MIN_RATE_HZ * (1 - _TOLERANCE))
RATE_HINT = (
    f"At least {MIN_RATE_HZ} are required. Request 50: SENSOR_DELAY_GAME on Android, "
    "SensorInterval.gameInterval in Flutter."
)


def check_timing(stream: Stream, source: Source) -> None:
    """`stream` must be sorted by time."""
    times, sensor = stream.times, stream.sensor
    if len(times) < 2:
        raise _make_too_short_error(sensor)
    duration = float(times[-1] - times[0])
    if duration == 0:
        raise UnusableSample("wrong_time_unit", f"All {sensor} readings have the same time. Timestamp each reading.")
    mean_interval, gap = stream.mean_interval, float(stream.intervals.max())

    if gap > MAX_GAP_SECONDS and _is_usable_interval(float(np.median(stream.intervals))):
        raise _make_gap_error(sensor, gap)
    if not _is_usable_interval(mean_interval):
        if mean_interval < 1 / MAX_RATE_HZ or duration > MAX_SECONDS:
            _check_time_unit(sensor, mean_interval, source)
        raise UnusableSample(
            "rate_too_low", f"The {sensor} gave {1 / mean_interval:.3g} readings a second. {RATE_HINT}"
        )
    if gap > MAX_GAP_SECONDS:
        raise _make_gap_error(sensor, gap)
    if duration + mean_interval < MIN_SECONDS * (1 - _TOLERANCE):
        raise _make_too_short_error(sensor)
    if duration > MAX_SECONDS + MAX_GAP_SECONDS:
        raise UnusableSample(
            "gesture_too_long", f"The recording lasts {duration:.3g} s. Send only the lift, in at most {MAX_SECONDS} s."
        )


def check_overlap(gyroscope: Stream, movement_times: Signal) -> None:
    """The gyroscope may start late and stop early, but must cover most of `movement_times`."""
    uncovered = max(gyroscope.times[0] - movement_times[0], movement_times[-1] - gyroscope.times[-1])
    if uncovered > 2 * MAX_GAP_SECONDS:
        raise UnusableSample(
            "streams_misaligned",
            "The gyroscope's readings do not cover the accelerometer's movement. "
            "Start and stop both sensors together, and timestamp them with the same clock.",
        )


def _is_usable_interval(interval: float) -> bool:
    return 1 / (MAX_RATE_HZ * (1 + _TOLERANCE)) <= interval <= MAX_INTERVAL


def _check_time_unit(sensor: str, interval: float, source: Source) -> None:
    plausible_units = [name for unit, name in TIME_UNITS.items() if _is_usable_interval(interval / source.time * unit)]
    if plausible_units or interval < 1 / MAX_RATE_HZ:
        raise UnusableSample(
            "wrong_time_unit",
            f'Source "{source.name}" counts time in {TIME_UNITS[source.time]}, which gives the {sensor} '
            f"{1 / interval:.3g} readings a second, not {MIN_RATE_HZ} to {MAX_RATE_HZ:,}. "
            + (f"The times look like {plausible_units[0]}. " if plausible_units else "")
            + 'Correct the times, "rate_hz" or "source".',
        )


def _make_too_short_error(sensor: str) -> UnusableSample:
    return UnusableSample(
        "gesture_too_short", f"The {sensor} ran for under {MIN_SECONDS} s. Record the whole lift, from rest to the ear."
    )


def _make_gap_error(sensor: str, gap: float) -> UnusableSample:
    return UnusableSample(
        "gesture_gaps",
        f"The {sensor} paused for {gap:.3g} s, and at most {MAX_GAP_SECONDS} s can be interpolated. "
        "Keep the app in the foreground and the screen on, and record again.",
    )
