"""Identifies the sensor of each group of columns, from the headings, the units and the file name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import PurePath

from earkey.errors import EarkeyError
from earkey.tools.sensor_import.headings import (
    ACCELERATION_UNITS,
    ANGULAR_VELOCITY_UNITS,
    SENSOR_LOGGER_TIME_NAME,
    Heading,
    index_by_spelling,
    normalize_name,
)


class Sensor(Enum):
    TOTAL_ACCELERATION = "total acceleration"  # Labeled as including gravity.
    G_FORCE = "g-force"  # Physics Toolbox's name for total acceleration.
    ACCELERATION = "acceleration"  # With or without gravity, depending on the app.
    UNCALIBRATED_ACCELERATION = "uncalibrated acceleration"
    LINEAR_ACCELERATION = "linear acceleration"
    GRAVITY = "gravity"
    GYROSCOPE = "gyroscope"
    FALLBACK_GYROSCOPE = "angular velocity"  # Uncalibrated, or identified only by a keyword or its unit.


# By normalized file name, or normalized heading without its axis.
_SENSORS_BY_NAME = index_by_spelling(
    {
        Sensor.TOTAL_ACCELERATION: "totalacceleration accelerationincludinggravity accelerationwithg",
        Sensor.G_FORCE: "gf gforce",
        Sensor.ACCELERATION: "a acc accel acceleration accelerometer",
        Sensor.UNCALIBRATED_ACCELERATION: "accelerometeruncalibrated",
        Sensor.LINEAR_ACCELERATION: (
            "linacc linearacceleration linearaccelerometer useracceleration accelerationwithoutg"
        ),
        Sensor.GRAVITY: "gravity",
        Sensor.GYROSCOPE: "g w gyr gyro gyroscope rotationrate angularvelocity",
    }
)
_GYROSCOPE_PATTERN = re.compile("gyr|(rotation|rot|angular|ang|roll|pitch|yaw)(rate|vel|speed)|omega")
# Other sensors, other devices, and correction terms. Their columns are ignored.
_UNRELATED_NAME_PATTERN = re.compile(
    "^[bmq]$|mag|compass|orient|attitude|euler|quat|vector|^pos|location|touch|watch|wrist|headphone|bias|drift|offset"
    "|accuracy|time"
)
_UNRELATED_UNITS = {"ut", "mt", "nt", "gauss", "deg", "rad", "m", "cm", "mm", "px"}


@dataclass(frozen=True)
class ColumnGroup:
    """The columns of one file whose headings differ only in the axis, sorted by axis."""

    file_name: str
    indices: list[int]
    headings: list[Heading]
    sensor: Sensor | None  # None if it is not identified.

    @property
    def unit(self) -> str | None:
        return _get_unit(self.headings)

    def describe(self) -> str:
        return f"{', '.join(repr(heading.text) for heading in self.headings[:6])} in {self.file_name}"

    def check_axes(self) -> None:
        units = {heading.unit for heading in self.headings} - {None}
        if [heading.axis for heading in self.headings] != ["x", "y", "z"] or len(units) > 1:
            raise EarkeyError(
                "malformed_recording", f"A sensor needs x, y and z once each, in one unit. Found {self.describe()}."
            )


def find_column_groups(file_name: str, headings: Sequence[Heading], is_only_file: bool) -> list[ColumnGroup]:
    """The groups that hold a motion sensor, and with `sensor=None` those that may hold one."""
    indices_by_name: dict[str, list[int]] = defaultdict(list)
    for index, heading in sorted(enumerate(headings), key=lambda item: item[1].axis or ""):
        if heading.axis:
            indices_by_name[heading.name].append(index)
    is_export_member = is_from_sensor_logger(headings) and not is_only_file
    has_named_sensor = any(name in _SENSORS_BY_NAME for name in indices_by_name)
    groups = []
    for name, indices in indices_by_name.items():
        members = [headings[index] for index in indices]
        unit = _get_unit(members)
        if is_export_member:
            # Sensor Logger's watch and headphone files have named columns. The phone's have bare axes.
            sensor = None if name else _identify_file(file_name)
        elif name:
            sensor = _identify_named_columns(file_name, name, unit)
        elif len(members) < 3 and has_named_sensor:
            continue  # Such as the coordinates of a touch.
        else:
            sensor = _identify_bare_axes(file_name, unit, is_only_file)
        # A single column is not a group: `index` and `activity` also end in an axis letter.
        is_candidate = (
            not is_export_member and len(members) > 1 and not _is_unrelated(name or get_stem(file_name), unit)
        )
        if sensor or is_candidate:
            groups.append(ColumnGroup(file_name, indices, members, sensor))
    return groups


def is_from_sensor_logger(headings: Sequence[Heading]) -> bool:
    return any(heading.name == SENSOR_LOGGER_TIME_NAME for heading in headings)


def is_gyroscope_like(name: str, unit: str | None = None) -> bool:
    return bool(unit in ANGULAR_VELOCITY_UNITS or _GYROSCOPE_PATTERN.search(name)) and not _is_unrelated(name, unit)


def get_stem(file_name: str) -> str:
    return normalize_name(PurePath(file_name).stem).rstrip("0123456789")  # Copies are numbered.


def _identify_file(file_name: str) -> Sensor | None:
    stem = get_stem(file_name)
    if len(stem) > 2 and stem in _SENSORS_BY_NAME:
        return _SENSORS_BY_NAME[stem]
    return Sensor.FALLBACK_GYROSCOPE if is_gyroscope_like(stem) and "acc" not in stem else None


def _identify_named_columns(file_name: str, name: str, unit: str | None) -> Sensor | None:
    """An unknown name is never taken for acceleration, whose sign differs between platforms. A gyroscope's does not."""
    sensor, file_sensor = _SENSORS_BY_NAME.get(name), _identify_file(file_name)
    if sensor is Sensor.ACCELERATION and file_sensor in (Sensor.LINEAR_ACCELERATION, Sensor.GRAVITY):
        return file_sensor
    if name == "g" and unit in ACCELERATION_UNITS:
        return Sensor.GRAVITY
    return sensor or (Sensor.FALLBACK_GYROSCOPE if is_gyroscope_like(name, unit) else None)


def _identify_bare_axes(file_name: str, unit: str | None, is_only_file: bool) -> Sensor | None:
    file_sensor = _identify_file(file_name)
    if unit in ANGULAR_VELOCITY_UNITS:
        return file_sensor if file_sensor is Sensor.FALLBACK_GYROSCOPE else Sensor.GYROSCOPE
    is_acceleration = unit in ACCELERATION_UNITS or (unit is None and is_only_file)
    return file_sensor or (Sensor.ACCELERATION if is_acceleration else None)


def _is_unrelated(name: str, unit: str | None) -> bool:
    return unit in _UNRELATED_UNITS or bool(_UNRELATED_NAME_PATTERN.search(name))


def _get_unit(headings: Sequence[Heading]) -> str | None:
    return next((heading.unit for heading in headings if heading.unit is not None), None)
