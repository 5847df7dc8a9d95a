"""Repairs faults of delivery that lose no information: order, repetition, stale readings and batching."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.gesture.parser import Signal, Stream
from earkey.biometrics.gesture.timing import MAX_GAP_SECONDS

_MAX_STALE_COUNT = 2  # A sensor may start with readings from when it was last on.
_BURST_INTERVAL_RATIO = 0.3  # of the mean interval; readings that are closer were delivered together
_MAX_BURST_SECONDS = 1.2  # of readings; a longer run of short intervals is a change of rate
_MIN_BATCHED_SHARE = 0.4  # of the intervals; batches of two give a half


def drop_zero_readings(accelerometer: Stream) -> Stream:
    """Drop (0, 0, 0), which is a placeholder from a sensor that has not started, or the padding of a window."""
    is_reading = accelerometer.values.any(axis=0)
    return accelerometer if is_reading.all() else accelerometer.select_readings(is_reading)


def repair_timestamps(stream: Stream) -> Stream:
    """Sort by time, drop repeated rows and stale readings, and spread readings that were stamped on arrival."""
    if len(stream.times) < 2:
        return stream
    shortest, longest = stream.intervals.min(), stream.intervals.max()
    if shortest > max(0, _BURST_INTERVAL_RATIO * stream.mean_interval) and longest <= MAX_GAP_SECONDS:
        return stream
    stream = _drop_stale_readings(_sort_unique_readings(stream))
    return replace(stream, times=_spread_bursts(stream)) if len(stream.times) > 2 else stream


def drop_held_readings(stream: Stream, update_interval: float) -> Stream:
    """Drop the copies made by a timer that is faster than the sensor, which updates every `update_interval` seconds.

    Equal readings that last longer than one update are real, and stay.
    """
    is_new = np.concatenate([[True], stream.changes])
    age = stream.times - np.maximum.accumulate(np.where(is_new, stream.times, -np.inf))
    return stream.select_readings(is_new | (age > 1.5 * update_interval))


def _sort_unique_readings(stream: Stream) -> Stream:
    stream = stream.select_readings(stream.times.argsort(kind="stable"))
    differs = (stream.intervals > 0) | stream.changes
    return stream.select_readings(np.concatenate([[True], differs]))


def _drop_stale_readings(stream: Stream) -> Stream:
    count = len(stream.times)
    after_gaps = np.flatnonzero(stream.intervals > MAX_GAP_SECONDS) + 1
    start = after_gaps[after_gaps <= _MAX_STALE_COUNT].max(initial=0)
    stop = after_gaps[after_gaps >= count - _MAX_STALE_COUNT].min(initial=count)
    if stop - start < 2 * _MAX_STALE_COUNT or ((start < after_gaps) & (after_gaps < stop)).any():
        return stream  # The gaps are not confined to the ends.
    return stream.select_readings(slice(start, stop))


def _spread_bursts(stream: Stream) -> Signal:
    """Estimate when readings were measured, if some were stamped together: by batching, a stall or a coarse clock."""
    times, mean_interval = stream.times, stream.mean_interval
    joins_next = np.append(stream.intervals < _BURST_INTERVAL_RATIO * mean_interval, False)
    burst_ends = np.flatnonzero(~joins_next)
    largest_burst = np.diff(burst_ends, prepend=-1).max()
    if largest_burst == 1 or len(burst_ends) < 3 or largest_burst * mean_interval > _MAX_BURST_SECONDS:
        return times
    if joins_next.mean() >= _MIN_BATCHED_SHARE:
        return _spread_batches(times, burst_ends)
    return _spread_isolated_bursts(times, joins_next | np.roll(joins_next, 1), mean_interval)


def _spread_batches(times: Signal, batch_ends: NDArray[np.intp]) -> Signal:
    """Fit the sensor's clock to the last reading of each batch, which is the least delayed one."""
    ends = batch_ends[:-1]  # The last batch may be incomplete.
    indices, periods = np.arange(len(times)), np.diff(times[ends])
    period = np.median(periods)
    interval, origin = np.polyfit(ends, times[ends], 1)
    regular_times = origin + interval * indices
    if np.ptp((times - regular_times)[ends]) < period / 2 and times[-1] - regular_times[-1] < 2 * period:
        return regular_times
    # Readings were lost. Each was measured no later than any later one, less the intervals between them.
    schedule = indices * min(interval, np.median(periods / np.diff(ends)))
    return schedule + np.minimum.accumulate((times - schedule)[::-1])[::-1]


def _spread_isolated_bursts(times: Signal, in_burst: NDArray[np.bool_], mean_interval: float) -> Signal:
    """Interpolate between the readings around each burst, unless that would hide a gap in which readings were lost."""
    indices, anchors = np.arange(len(times)), np.flatnonzero(~in_burst)
    if not anchors.size:
        return times
    schedule = mean_interval * indices
    spread = schedule + np.interp(indices, anchors, (times - schedule)[anchors])
    return np.sort(np.where(np.diff(spread, prepend=spread[0]) > 2 * mean_interval, times, spread))
