"""Resamples a stream of any rate and jitter to `RATE_HZ`."""

from functools import cache

import numpy as np

from earkey.biometrics.gesture.parser import Signal, Stream
from earkey.biometrics.gesture.sample import RATE_HZ

_FILTER_RADIUS = 4  # Canonical samples on each side: flat to 17 Hz, and 40 dB down from 35 Hz.


def build_canonical_times(stream: Stream) -> Signal:
    """Return times at `RATE_HZ`, from the stream's first reading to its last."""
    start, end = stream.times[0], stream.times[-1]
    return start + np.arange(round((end - start) * RATE_HZ) + 1) / RATE_HZ


def resample_stream(stream: Stream, target_times: Signal) -> Signal:
    """Return (3, len(target_times)). A stream that is already at those times is unchanged. Its end values are held."""
    times = stream.times
    ratio = 1 / stream.mean_interval / RATE_HZ
    if ratio < 0.8:
        return interpolate_cubic(target_times, times, stream.values)
    factor = round(ratio)
    if factor == 1:
        return _interpolate_linear(target_times, times, stream.values)
    # Decimation without a filter would alias vibration, such as a ringing phone's, into the arm's frequency band.
    radius = _FILTER_RADIUS * factor
    oversampled_times = target_times[0] + np.arange(-radius, (len(target_times) - 1) * factor + radius + 1) / (
        RATE_HZ * factor
    )
    windows = np.lib.stride_tricks.sliding_window_view(
        _interpolate_linear(oversampled_times, times, stream.values), 2 * radius + 1, axis=1
    )
    return windows[:, ::factor] @ _design_low_pass_filter(factor)


def compute_moving_mean(values: Signal, width: int) -> Signal:
    """Reduce (axes, N) to (axes, N - width + 1)."""
    sums = np.zeros((len(values), values.shape[1] + 1))
    values.cumsum(axis=1, out=sums[:, 1:])
    return (sums[:, width:] - sums[:, :-width]) / width


def compute_norms(vectors: Signal) -> Signal:
    """Reduce (axes, N) to (N,)."""
    return np.sqrt((vectors * vectors).sum(axis=0))


def _interpolate_linear(target_times: Signal, times: Signal, values: Signal) -> Signal:
    return np.array([np.interp(target_times, times, axis) for axis in values])


def interpolate_cubic(target_times: Signal, times: Signal, values: Signal) -> Signal:
    """Evaluate a Catmull-Rom spline. Linear interpolation would flatten the peaks of a slow sensor."""
    position = np.interp(target_times, times, np.arange(len(times)))
    index = position.astype(np.intp)
    u = position - index
    before, left, right, after = (values.take(index + offset, axis=1, mode="clip") for offset in (-1, 0, 1, 2))
    curve = 2 * before - 5 * left + 4 * right - after + u * (3 * (left - right) + after - before)
    return left + u / 2 * (right - before + u * curve)


@cache
def _design_low_pass_filter(factor: int) -> Signal:
    radius = _FILTER_RADIUS * factor
    taps = np.sinc(np.arange(-radius, radius + 1) / factor) * np.hamming(2 * radius + 1)
    return taps / taps.sum()
