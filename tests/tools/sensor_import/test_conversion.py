import zipfile

import numpy as np
import orjson
import pytest

from earkey.errors import EarkeyError
from earkey.tools.sensor_import import read_recording
from tests.tools.sensor_import.exports import (
    ACCELERATION,
    ANGULAR_VELOCITY,
    GRAVITY,
    LINEAR_ACCELERATION,
    PLAIN_TABLE,
    TIMES,
    G,
    assert_converts_to_gesture,
    make_metadata,
    make_phyphox_table,
    make_sensor_logger_table,
    make_table,
    write_files,
)


def make_sensor_logger_export(platform, sign, standardized="false"):
    return {
        "Accelerometer.csv": make_sensor_logger_table(sign * LINEAR_ACCELERATION),
        "Gravity.csv": make_sensor_logger_table(sign * GRAVITY),
        "Gyroscope.csv": make_sensor_logger_table(ANGULAR_VELOCITY),
        "GyroscopeUncalibrated.csv": make_sensor_logger_table(ANGULAR_VELOCITY + 1),
        "Magnetometer.csv": make_sensor_logger_table(ANGULAR_VELOCITY * 9),
        "Headphone.csv": make_table(
            "time,seconds_elapsed,accelerationX,accelerationY,accelerationZ", TIMES, TIMES, ANGULAR_VELOCITY
        ),
        "Annotation.csv": "",
        "Metadata.csv": make_metadata(platform, standardized),
    }


def omit_files(files, *names):
    return {name: text for name, text in files.items() if name not in names}


def use_time_of_day(text, clock):
    """Replaces each row's time, starting a second before midnight."""
    header, *rows = text.splitlines()
    timestamps_ms = (round((86_399 + t) * 1000) % 86_400_000 for t in TIMES)
    times = (clock.format(ms // 3_600_000, ms // 60_000 % 60, ms // 1000 % 60, ms % 1000) for ms in timestamps_ms)
    return "\n".join([header, *(time + row[row.index(",") :] for time, row in zip(times, rows, strict=True))])


def make_toolbox_table(sign):
    return make_table(
        "time,gFx,gFy,gFz,ax,ay,az,wx,wy,wz", TIMES, sign * ACCELERATION / G, LINEAR_ACCELERATION, ANGULAR_VELOCITY
    )


EXPORTS = {
    "phyphox": {
        "Accelerometer.csv": make_phyphox_table(ACCELERATION, "m/s^2"),
        "Linear Accelerometer.csv": make_phyphox_table(LINEAR_ACCELERATION, "m/s^2"),
        "Gyroscope.csv": make_phyphox_table(ANGULAR_VELOCITY, "rad/s"),
        "Magnetometer.csv": make_phyphox_table(ANGULAR_VELOCITY * 9, "µT"),
        "meta/time.csv": '"event","experiment time","system time"\n"START",0.0E0,1.8E9',
    },
    "phyphox with named axes": {
        "Raw Data.csv": make_phyphox_table(ACCELERATION, "m/s^2", "Acceleration"),
        "Drehrate.csv": make_phyphox_table(ANGULAR_VELOCITY, "rad/s", "Gyroscope"),
    },
    "Physics Toolbox": {"gesture.csv": "\n" + make_toolbox_table(1)},
    "Physics Toolbox with clock time": {
        "gesture.csv": use_time_of_day(make_toolbox_table(1), "{:02}:{:02}:{:02}:{:03}")
    },
    "Physics Toolbox on iOS": {
        "sensor.csv": use_time_of_day(make_toolbox_table(-1), "2026-10-03 {:02}:{:02}:{:02}.{:03}0")
    },
    "Sensor Logger on Android": make_sensor_logger_export("android", 1),
    "Sensor Logger with its total": omit_files(make_sensor_logger_export("android", 1), "Gravity.csv", "Metadata.csv")
    | {"TotalAcceleration.csv": make_sensor_logger_table(ACCELERATION)},
    "Sensor Logger on iOS": make_sensor_logger_export("ios", -1),
    "Sensor Logger on iOS, standardized": make_sensor_logger_export("ios", 1, "true"),
    "Sensor Logger on iOS, uncalibrated": omit_files(make_sensor_logger_export("ios", -1), "Gravity.csv")
    | {"AccelerometerUncalibrated.csv": make_sensor_logger_table(-ACCELERATION / G)},
}


@pytest.mark.parametrize("export", EXPORTS)
def test_export_converts_to_gesture(tmp_path, export):
    assert_converts_to_gesture(write_files(tmp_path, EXPORTS[export]))


@pytest.mark.parametrize("export", EXPORTS)
def test_macos_zip_converts_like_directory(tmp_path, export):
    with zipfile.ZipFile(tmp_path / "export", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in EXPORTS[export].items():
            archive.writestr(f"gesture/{name}", text)
            archive.writestr(f"__MACOSX/gesture/._{name.split('/')[-1]}", text)
    assert_converts_to_gesture(tmp_path / "export")


def test_physics_toolbox_held_values_and_leading_zeros_are_dropped(tmp_path):
    times = np.repeat(TIMES, 2) + np.tile([0, 0.007], len(TIMES))
    angular_velocity = np.vstack([np.zeros(3), np.repeat(ANGULAR_VELOCITY, 2, axis=0)[:-1]])
    text = make_table("time,gFx,gFy,gFz,wx,wy,wz", times, np.repeat(ACCELERATION / G, 2, axis=0), angular_velocity)
    document = orjson.loads(read_recording(write_files(tmp_path, {"gesture.csv": text})))
    np.testing.assert_allclose(document["accelerometer"], np.column_stack([TIMES, ACCELERATION]), atol=1e-4)
    np.testing.assert_allclose(document["gyroscope"], np.column_stack([TIMES + 0.007, ANGULAR_VELOCITY]), atol=1e-4)


def test_gesture_json_is_returned_unchanged(tmp_path):
    assert read_recording(write_files(tmp_path, {"gesture": b' {"source": "web"}'})) == b' {"source": "web"}'


INVALID_RECORDINGS = {
    "phyphox without g": (
        {"a.csv": make_phyphox_table(LINEAR_ACCELERATION, "m/s^2", "Linear Acceleration")},
        "missing_gravity",
    ),
    "Sensor Logger without gravity": (
        omit_files(make_sensor_logger_export("ios", -1), "Gravity.csv"),
        "missing_gravity",
    ),
    "Physics Toolbox's linear": (
        {"a.csv": make_table("time,ax,ay,az,aT", TIMES, ACCELERATION / G, TIMES)},
        "missing_gravity",
    ),
    "a table without gravity": (
        {"a.csv": make_table("t,ax,ay,az", TIMES, ACCELERATION - ACCELERATION.mean(axis=0))},
        "missing_gravity",
    ),
    "Sensor Logger of no platform": (omit_files(make_sensor_logger_export("ios", -1), "Metadata.csv"), "unknown_units"),
    "raw counts": ({"a.csv": make_table("t,ax,ay,az", TIMES, ACCELERATION * 1670)}, "unknown_units"),
    "m/s² labeled as g": ({"a.csv": make_table("t,ax (g),ay (g),az (g)", TIMES, ACCELERATION)}, "unknown_units"),
    "row numbers for times": ({"a.csv": make_table("t,ax,ay,az", TIMES * 50, ACCELERATION)}, "unknown_units"),
    "revolutions": ({"a.csv": PLAIN_TABLE.replace("gx", "gx (rpm)")}, "unknown_units"),
    "a gyroscope alone": ({"Gyroscope.csv": make_phyphox_table(ANGULAR_VELOCITY, "rad/s")}, "no_accelerometer"),
    "an empty directory": ({}, "no_accelerometer"),
    "two gestures": ({"1.csv": PLAIN_TABLE, "2.csv": PLAIN_TABLE}, "several_recordings"),
    "a truncated zip": ({"a.zip": b"PK\x03\x04" + bytes(99)}, "unreadable_recording"),
    "Sensor Logger's JSON": ({"a.json": '[{"sensor": "Gravity"}]'}, "unreadable_recording"),
}


@pytest.mark.parametrize("case", INVALID_RECORDINGS)
def test_invalid_or_ambiguous_recording_raises_error_with_code_and_path(tmp_path, case):
    files, code = INVALID_RECORDINGS[case]
    path = write_files(tmp_path, files)
    with pytest.raises(EarkeyError) as error:
        read_recording(path)
    assert error.value.code == code
    assert str(path) in error.value.detail


def test_zip_over_uncompressed_size_limit_is_rejected(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(5):
            archive.writestr(f"{number}.csv", bytes(8 << 20))
    with pytest.raises(EarkeyError, match="32 MB"):
        read_recording(tmp_path / "big.zip")
