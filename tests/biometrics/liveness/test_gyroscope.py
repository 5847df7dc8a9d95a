import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from earkey.biometrics.gesture.parser import Stream
from earkey.biometrics.liveness.gyroscope import IntegratedGyroscope


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(0, 1000))
def test_pairwise_angles_equal_composed_rotations(seed):
    times, rates = np.arange(12) / 10, np.random.default_rng(seed).normal(0, 4, (3, 12))
    orientations = [Rotation.identity()]
    for increment in (rates[:, 1:] + rates[:, :-1]).T / 20:
        orientations.append(orientations[-1] * Rotation.from_rotvec(increment))
    expected = [[(first.inv() * second).magnitude() for first in orientations] for second in orientations]
    gyroscope = IntegratedGyroscope.from_stream(Stream("gyroscope", times, rates))
    np.testing.assert_allclose(gyroscope.compute_pairwise_angles(times), expected, atol=1e-6)
