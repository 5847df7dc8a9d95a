import struct

import numpy as np
import pytest

from earkey.biometrics.codec import pack_arrays
from earkey.biometrics.gesture.sample import Gesture
from tests.biometrics.gesture.documents import make_streams, read_streams


@pytest.mark.parametrize("sensor_count", [1, 2])
def test_codec_round_trip_is_lossless(sensor_count):
    gesture = read_streams(*make_streams()[:sensor_count])
    restored = Gesture.from_bytes(gesture.to_bytes())
    np.testing.assert_array_equal(restored.accelerometer, gesture.accelerometer)
    np.testing.assert_array_equal(restored.gyroscope, gesture.gyroscope)
    assert restored == gesture != read_streams(*make_streams(sample_index=1))


def test_codec_reads_unversioned_format_of_release_0_1_0():
    index = b'[["accelerometer","<f4",[2,3]],["gyroscope","<f4",[2,3]]]'.ljust(64)
    gesture = Gesture.from_bytes(struct.pack("<Q", len(index)) + index + struct.pack("<12f", *range(12)))
    assert gesture.accelerometer.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert gesture.gyroscope.tolist() == [[6, 7, 8], [9, 10, 11]]


def test_codec_rejects_unknown_version():
    with pytest.raises(ValueError, match="version 2"):
        Gesture.from_bytes(pack_arrays(accelerometer=np.zeros((2, 3), np.float32), version=2))
