"""One synthetic gesture, written as each app writes it."""

import numpy as np
import orjson

from earkey.tools.sensor_import import read_recording
from earkey.tools.synthetic import SyntheticSubject

G = 9.80665
_GESTURE = SyntheticSubject(5).make_gesture(0)
TIMES = np.array(_GESTURE["accelerometer"])[:, 0]
ACCELERATION, ANGULAR_VELOCITY = (np.array(_GESTURE[sensor])[:, 1:] for sensor in ("accelerometer", "gyroscope"))
GRAVITY = ACCELERATION * G / np.linalg.norm(ACCELERATION, axis=1, keepdims=True)
LINEAR_ACCELERATION = ACCELERATION - GRAVITY


def make_table(header, *columns, number="{:.7f}"):
    rows = (",".join(map(number.format, row)) for row in np.column_stack(columns))
    return "\n".join([header, *rows]) + "\n"


PLAIN_TABLE = make_table("t,ax,ay,az,gx,gy,gz", TIMES, ACCELERATION, ANGULAR_VELOCITY)


def make_phyphox_table(values, unit, name=""):
    axes = (f'"{name} {axis} ({unit})"' if name else f'"{axis.upper()} ({unit})"' for axis in "xyz")
    return make_table(",".join(['"Time (s)"', *axes]), TIMES, values, number="{:.9E}")


def make_sensor_logger_table(values):
    return make_table("time,seconds_elapsed,z,y,x", 1.8e18 + TIMES * 1e9, TIMES + 0.05, values[:, ::-1])


def make_metadata(platform, standardized="false"):
    return (
        f"version,device name,platform,sensors,standardisation\n3,Phone,{platform},Accelerometer|Gravity,{standardized}"
    )


def write_files(directory, files):
    """Returns the path of a single file, or the directory of several."""
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return directory if len(files) != 1 else directory / next(iter(files))


def assert_converts_to_gesture(path, gyroscope=True):
    document = orjson.loads(read_recording(path))
    assert document["source"] == "si"
    np.testing.assert_allclose(document["accelerometer"], np.column_stack([TIMES, ACCELERATION]), atol=1e-4)
    if gyroscope:
        np.testing.assert_allclose(document["gyroscope"], np.column_stack([TIMES, ANGULAR_VELOCITY]), atol=1e-4)
    else:
        assert "gyroscope" not in document
