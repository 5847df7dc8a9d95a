"""Converts a gesture document to a `Gesture`: parse, repair, check, resample and segment."""

import numpy as np

from earkey.biometrics.gesture import holds, quality, repair, resampling, segmentation, timing
from earkey.biometrics.gesture.parser import Recording, Stream, parse_recording
from earkey.biometrics.gesture.sample import Gesture
from earkey.biometrics.gesture.units import Source
from earkey.errors import UnusableSample


def read_gesture(document: bytes) -> Gesture:
    """Accept either wire form and any source. Raises `UnusableSample`, whose detail can be shown to the user."""
    recording = parse_recording(document)
    source = recording.source
    accelerometer = _prepare_stream(_select_accelerometer_readings(recording), source)
    gyroscope = recording.gyroscope and _prepare_stream(recording.gyroscope, source)

    times = resampling.build_canonical_times(accelerometer)
    acceleration = resampling.resample_stream(accelerometer, times)
    rotation = None if gyroscope is None else resampling.resample_stream(gyroscope, times)
    quality.check_gravity(acceleration, source)

    movement = segmentation.find_movement(acceleration, rotation)
    movement_times = times[movement]
    if gyroscope:
        timing.check_overlap(gyroscope, movement_times)
        holds.check_stalls(gyroscope, accelerometer)
    holds.check_stalls(accelerometer, gyroscope)
    quality.check_motion(acceleration, rotation, source)
    for stream in filter(None, (accelerometer, gyroscope)):
        quality.check_clipping(stream, movement_times)

    return Gesture(
        acceleration.T[movement].astype(np.float32, order="C"),
        None if rotation is None else rotation.T[movement].astype(np.float32, order="C"),
    )


def _select_accelerometer_readings(recording: Recording) -> Stream:
    if not recording.accelerometer.times.size:
        raise UnusableSample(
            "empty_sample", "The gesture has no accelerometer readings. Check that motion access was granted."
        )
    accelerometer = repair.drop_zero_readings(recording.accelerometer)
    if not accelerometer.times.size:
        raise UnusableSample(
            "sensor_not_started",
            "All accelerometer readings are zero, so the sensor has not started. "
            "Check that motion access was granted, and wait for the first nonzero reading before the lift.",
        )
    return accelerometer


def _prepare_stream(stream: Stream, source: Source) -> Stream:
    stream = repair.repair_timestamps(stream)
    timing.check_timing(stream, source)
    update_interval = holds.find_update_interval(stream)
    return stream if update_interval is None else repair.drop_held_readings(stream, update_interval)
