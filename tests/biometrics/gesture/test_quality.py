from dataclasses import replace

import numpy as np
import pytest

from earkey.errors import UnusableSample
from earkey.tools.synthetic import lifts
from tests.biometrics.gesture.documents import make_streams, read_streams


def round_like_chrome(accelerometer, gyroscope):
    steps = (0.1, np.radians(0.1))
    return [
        np.column_stack([rows[:, 0], np.round(rows[:, 1:] / step) * step])
        for rows, step in zip((accelerometer, gyroscope), steps, strict=True)
    ]


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("seconds", [1, 2.5, 4])
def test_smooth_lift_with_chrome_rounding_is_accepted(seconds, noise):
    times = np.arange(0, seconds + 1, 1 / 60)
    for seed in range(40):
        lift, rng = lifts.simulate_lift(seed, 0)
        readings = lifts.compute_readings(replace(lift, seconds=seconds, harmonics=0 * lift.harmonics), times - 0.5)
        streams = (np.vstack([times, rng.normal(values, noise)]).T for values in readings)
        assert np.ptp(read_streams(*round_like_chrome(*streams)).accelerometer, axis=0).max() > 1


def test_clipping_is_detected_despite_chrome_rounding():
    accelerometer, gyroscope = make_streams()
    accelerometer[:, 1:] = accelerometer[:, 1:].clip(-7.5, 7.5)
    with pytest.raises(UnusableSample) as error:
        read_streams(*round_like_chrome(accelerometer, gyroscope))
    assert error.value.code == "gesture_clipped"
