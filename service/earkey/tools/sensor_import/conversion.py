"""Converts a recording's tables to a gesture document, applying each app's units and sign convention."""

import math
import re
from collections.abc import Mapping

import numpy as np
import orjson

from earkey.biometrics.gesture.parser import Signal
from earkey.biometrics.gesture.quality import MAX_ANGULAR_SPEED, has_gravity, is_in_g_units
from earkey.biometrics.gesture.resampling import compute_norms
from earkey.biometrics.gesture.units import GRAVITY
from earkey.errors import EarkeyError
from earkey.tools.sensor_import.channels import Channel, Readings
from earkey.tools.sensor_import.discovery import find_channels
from earkey.tools.sensor_import.headings import ACCELERATION_UNITS, ANGULAR_VELOCITY_UNITS
from earkey.tools.sensor_import.sensors import Sensor, get_stem
from earkey.tools.sensor_import.tables import parse_metadata

_MAX_SENSOR_PERIOD_SECONDS = 0.22  # Android's slowest setting gives a reading every 0.2 s.
_MIN_MEDIAN_G, _MAX_MEDIAN_G = 0.75, 1.6  # Real gestures have a median acceleration of 0.85 to 1.35 g.
_MAX_DEGREES_PER_SECOND = 4000  # The widest range of any phone gyroscope.


def convert_tables(texts: Mapping[str, str]) -> bytes:
    """`texts` is keyed by file name."""
    channels = find_channels(texts)
    times, acceleration = _read_acceleration(channels, texts)
    if not times.size:
        raise EarkeyError("no_accelerometer", "The acceleration columns are empty. Record again.")
    streams = {"accelerometer": (times, acceleration)}
    if Sensor.GYROSCOPE in channels:
        streams["gyroscope"] = _read_angular_velocity(channels[Sensor.GYROSCOPE])
    if Sensor.G_FORCE in channels:
        streams = {name: _drop_held_values(*readings) for name, readings in streams.items()}
    # Rounding, far below sensor noise, makes the document independent of the file's number format.
    arrays = {name: np.column_stack([t - times[0], values.T]).round(6) + 0.0 for name, (t, values) in streams.items()}
    document = {"source": "si"} | {name: np.ascontiguousarray(rows) for name, rows in arrays.items() if rows.size}
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


def _read_acceleration(channels: Mapping[Sensor, Channel], texts: Mapping[str, str]) -> Readings:
    """In m/s² with gravity, from the most direct source available."""
    unspecified, linear = channels.get(Sensor.ACCELERATION), channels.get(Sensor.LINEAR_ACCELERATION)
    if unspecified and _is_linear_acceleration(unspecified):
        unspecified, linear = None, unspecified
    if total := channels.get(Sensor.TOTAL_ACCELERATION) or channels.get(Sensor.G_FORCE) or unspecified:
        return _read_total_acceleration(total)
    if linear and Sensor.GRAVITY in channels:
        times, values = _add_gravity(linear, channels[Sensor.GRAVITY])
        return times, values * (_get_sensor_logger_sign(texts) if linear.is_from_sensor_logger else 1)
    if Sensor.UNCALIBRATED_ACCELERATION in channels:
        return _read_total_acceleration(channels[Sensor.UNCALIBRATED_ACCELERATION])
    raise _build_missing_gravity_error()


def _read_total_acceleration(channel: Channel) -> Readings:
    times, values = _read_without_leading_zeros(channel)
    factor = _infer_acceleration_factor(channel, values)
    # Sensor Logger uses g only on iOS, and then always with Apple's sign convention.
    has_apple_sign = factor == GRAVITY and (channel.is_from_sensor_logger or _is_physics_toolbox_on_ios(channel))
    return times, values * (-factor if has_apple_sign else factor)


def _add_gravity(linear: Channel, gravity: Channel) -> Readings:
    times, values = linear.parse_readings()
    gravity_times, gravity_values = _read_without_leading_zeros(gravity)
    factor, order = _infer_acceleration_factor(gravity, gravity_values), gravity_times.argsort()
    interpolated = np.array([np.interp(times, gravity_times[order], axis[order]) for axis in gravity_values])
    return times, values * ACCELERATION_UNITS.get(linear.columns.unit or "", factor) + interpolated * factor


def _is_linear_acceleration(channel: Channel) -> bool:
    """Sensor Logger's Accelerometer.csv is linear. So is Physics Toolbox's `ax`, identified by its total `aT`."""
    if channel.is_from_sensor_logger and "accelerometer" in get_stem(channel.table.file_name):
        return True
    return any(heading.name in ("at", "atotal") for heading in channel.table.headings)


def _read_without_leading_zeros(channel: Channel) -> Readings:
    """Apps write zeros until the sensor's first reading."""
    times, values = channel.parse_readings()
    has_started = np.logical_or.accumulate(values.any(axis=0))
    if not has_started.any():
        raise EarkeyError("no_accelerometer", f"The columns {channel.columns.describe()} are empty or all zero.")
    return times[has_started], values[:, has_started]


def _infer_acceleration_factor(channel: Channel, values: Signal) -> float:
    """The factor to m/s² of a channel that must include gravity."""
    if not has_gravity(values):
        raise _build_missing_gravity_error()
    stated_unit = channel.columns.unit or ("g" if channel.columns.sensor is Sensor.G_FORCE else None)
    median_norm = float(np.median(compute_norms(values)))
    factor = ACCELERATION_UNITS.get(stated_unit, 0) if stated_unit else GRAVITY if is_in_g_units(values) else 1
    if _MIN_MEDIAN_G < median_norm * factor / GRAVITY < _MAX_MEDIAN_G:
        return factor
    if median_norm * ACCELERATION_UNITS.get(stated_unit or "ms2", math.inf) < _MIN_MEDIAN_G * GRAVITY:
        raise _build_missing_gravity_error()
    raise EarkeyError(
        "unknown_units",
        f"The unit of {channel.columns.describe()} is unknown, or inconsistent with their median magnitude of "
        f'{median_norm:.3g}. Name the columns like "ax (m/s^2)", "ax (g)" or "ax (mg)".',
    )


def _read_angular_velocity(channel: Channel) -> Readings:
    times, values = channel.parse_readings()
    peak = compute_norms(values).max(initial=0)
    # A gesture peaks at 1 to 7 rad/s, which is 57 to 400 deg/s.
    inferred_unit = "rads" if peak <= MAX_ANGULAR_SPEED else "degs" if peak <= _MAX_DEGREES_PER_SECOND else ""
    if (unit := channel.columns.unit or inferred_unit) not in ANGULAR_VELOCITY_UNITS:
        raise EarkeyError(
            "unknown_units",
            f'Cannot determine the unit of {channel.columns.describe()}. Name them like "gx (rad/s)" or "gx (deg/s)".',
        )
    return times, values * ANGULAR_VELOCITY_UNITS[unit]


def _get_sensor_logger_sign(texts: Mapping[str, str]) -> int:
    """Acceleration has Apple's sign convention on iOS, unless "Standardise Units & Frames" was on."""
    for file_name, text in texts.items():
        metadata = parse_metadata(text) if get_stem(file_name) == "metadata" else {}
        if metadata.get("platform") in ("ios", "android"):
            return -1 if metadata["platform"] == "ios" and metadata.get("standardisation") != "true" else 1
    raise EarkeyError(
        "unknown_units",
        "Sensor Logger's acceleration has opposite signs on iOS and Android, and no file names the platform. "
        "Give the whole export, with Metadata.csv.",
    )


def _is_physics_toolbox_on_ios(channel: Channel) -> bool:
    """Unlike the Android edition, it writes dates in the time column, and `gFTotal` instead of `TgF`."""
    has_date = re.match(r"\d{4}-\d\d-\d\d", channel.table.first_time_cell)
    has_total = any(heading.name == "gftotal" for heading in channel.table.headings)
    return channel.columns.sensor is Sensor.G_FORCE and bool(has_date or has_total)


def _drop_held_values(times: Signal, values: Signal) -> Readings:
    """Physics Toolbox writes a row for each reading of any sensor, with the others' last values, or zeros at first."""
    is_changed = (np.diff(values, axis=1, prepend=0) != 0).any(axis=0)
    change_times = times[is_changed]
    run_durations = (
        np.diff(change_times, prepend=change_times[:1], append=times[-1:]) if change_times.size else np.zeros(1)
    )
    # A value that lasts longer than any sensor's period was measured again, so its repeats are readings.
    is_reading = is_changed | (run_durations[is_changed.cumsum()] > _MAX_SENSOR_PERIOD_SECONDS)
    return times[is_reading], values[:, is_reading]


def _build_missing_gravity_error() -> EarkeyError:
    return EarkeyError(
        "missing_gravity",
        'The acceleration lacks gravity. Record "Acceleration with g" in phyphox, "g-Force" in Physics Toolbox, or '
        "both Accelerometer and Gravity in Sensor Logger, and give the whole export.",
    )
