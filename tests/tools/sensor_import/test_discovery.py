"""A sensor that is present in the files is either converted or named in an error."""

import pytest

from earkey.errors import EarkeyError
from earkey.tools.sensor_import import read_recording
from tests.tools.sensor_import.exports import (
    ACCELERATION,
    ANGULAR_VELOCITY,
    TIMES,
    assert_converts_to_gesture,
    make_metadata,
    make_phyphox_table,
    make_sensor_logger_table,
    make_table,
    write_files,
)


def make_single_table(extra_headings, *extra_columns):
    return {
        "a.csv": make_table(f"t,ax,ay,az,{extra_headings}", TIMES, ACCELERATION, *(extra_columns or [ANGULAR_VELOCITY]))
    }


def make_export(file_name, text):
    return {"Accelerometer.csv": make_phyphox_table(ACCELERATION, "m/s^2"), file_name: text}


def make_axes(pattern):
    return ",".join(pattern.format(axis) for axis in "XYZ")


GYROSCOPE_TABLE = make_table("t,x,y,z", TIMES, ANGULAR_VELOCITY)
WITH_GYROSCOPE = {
    "keyword and unit": make_single_table(make_axes("gyroRotation{}(rad/s)")),
    "keyword": make_single_table(make_axes("raw_gyro_{}")),
    "unit": make_single_table(make_axes("Drehrate {} (rad/s)")),
    "standard name before keyword": make_single_table(
        f"{make_axes('gyro_raw_{}')},gx,gy,gz", ANGULAR_VELOCITY + 1, ANGULAR_VELOCITY
    ),
    "bias columns": make_single_table(
        f"{make_axes('gyro_uncal_{}')},{make_axes('gyro_bias_{}')}", ANGULAR_VELOCITY, ANGULAR_VELOCITY * 0
    ),
    "renamed file": make_export("Gyroscope - Copy.csv", GYROSCOPE_TABLE),
    "Sensor Logger, uncalibrated only": {
        "AccelerometerUncalibrated.csv": make_sensor_logger_table(ACCELERATION),
        "GyroscopeUncalibrated.csv": make_sensor_logger_table(ANGULAR_VELOCITY),
    },
}


@pytest.mark.parametrize("case", WITH_GYROSCOPE)
def test_gyroscope_with_nonstandard_name_is_converted(tmp_path, case):
    assert_converts_to_gesture(write_files(tmp_path, WITH_GYROSCOPE[case]))


WITHOUT_GYROSCOPE = {
    "magnetometer columns": make_single_table("mx,my,mz"),
    "columns with another sensor's unit": make_single_table(make_axes("Feld {} (µT)")),
    "labels": make_single_table("index,activity,user"),
    "touch coordinates": make_single_table("x,y", ANGULAR_VELOCITY[:, :2]),
    "magnetometer file": make_export("Magnetometer.csv", GYROSCOPE_TABLE),
    "gyroscope file without rows": make_export("Gyroscope.csv", "t,x,y,z\n"),
    "phyphox device properties": make_export(
        "meta/device.csv", '"property","value"\n"gyroscope MinDelay","2500"\n' * 9
    ),
    "Sensor Logger's other devices": {
        "TotalAcceleration.csv": make_sensor_logger_table(ACCELERATION),
        "WatchGyroscope.csv": make_sensor_logger_table(ANGULAR_VELOCITY),
        "WristMotion.csv": make_table(
            f"time,seconds_elapsed,{make_axes('rotationRate{}')}", TIMES, TIMES, ANGULAR_VELOCITY
        ),
        "Metadata.csv": make_metadata("android"),
    },
}


@pytest.mark.parametrize("case", WITHOUT_GYROSCOPE)
def test_unrelated_columns_and_files_are_ignored(tmp_path, case):
    assert_converts_to_gesture(write_files(tmp_path, WITHOUT_GYROSCOPE[case]), gyroscope=False)


def make_gyroscope_export(header, axis_count=3):
    return make_export("Gyroscope.csv", make_table(header, TIMES, ANGULAR_VELOCITY[:, :axis_count]))


UNREADABLE = {
    "unknown axis names": (make_single_table("rx,ry,rz"), "unknown_columns", "'rx', 'ry', 'rz' in a.csv"),
    "numbered gyroscope axes": (make_single_table("gyro1,gyro2,gyro3"), "unknown_columns", "'gyro1'"),
    "Euler rates": (make_single_table("roll_rate,pitch_rate,yaw_rate"), "unknown_columns", "'roll_rate'"),
    "unknown file name": (make_export("sensor 2.csv", GYROSCOPE_TABLE), "unknown_columns", "sensor 2.csv"),
    "deleted named axis": (
        make_gyroscope_export("Time (s),Gyroscope x (rad/s),Gyroscope y (rad/s)", 2),
        "malformed_recording",
        "'Gyroscope y (rad/s)' in Gyroscope.csv",
    ),
    "deleted bare axes": (make_gyroscope_export("t,x", 1), "malformed_recording", "'x' in Gyroscope.csv"),
    "deleted accelerometer axis": (
        {"a.csv": make_table("t,ax,az", TIMES, ACCELERATION[:, :2])},
        "malformed_recording",
        "'ax', 'az'",
    ),
    "gyroscope without header": (
        make_export("Gyroscope.csv", GYROSCOPE_TABLE.partition("\n")[2]),
        "malformed_recording",
        "Gyroscope.csv has no header",
    ),
    "gyroscope in UTF-16": (
        make_export("Gyroscope.csv", GYROSCOPE_TABLE.encode("utf-16")),
        "malformed_recording",
        "UTF-8",
    ),
    "unknown gyroscope time": (make_gyroscope_export("Zeit,x,y,z"), "unknown_columns", "time column among 'Zeit'"),
    "unknown accelerometer time": (
        {
            "a.csv": make_table(
                f"{make_axes('ACCELEROMETER {} (m/s²)')},Time since start in ms", ACCELERATION, TIMES * 1e3
            )
        },
        "unknown_columns",
        "time column among 'Time since start in ms'",
    ),
    "no time": ({"a.csv": make_table("ax,ay,az", ACCELERATION).replace(",", ";")}, "unknown_columns", "time column"),
    "unknown accelerometer name": (
        {"a.csv": make_table(f"t,{make_axes('Beschleunigung {}')}", TIMES, ACCELERATION)},
        "no_accelerometer",
        "'Beschleunigung X'",
    ),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_unreadable_sensor_error_names_the_columns(tmp_path, case):
    files, expected_code, expected_text = UNREADABLE[case]
    with pytest.raises(EarkeyError) as error:
        read_recording(write_files(tmp_path, files))
    assert error.value.code == expected_code
    assert expected_text in error.value.detail
