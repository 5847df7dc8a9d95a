import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.biometrics.liveness.pyramid import Pyramid
from earkey.biometrics.liveness.tracking import estimate_image_motion

NOISE = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(200, 200)), (0, 0), 3.5)
SCENE = (128 + 40 * NOISE / NOISE.std()).clip(0, 255).astype(np.uint8)


def render_view(shift, roll):
    transform = cv2.getRotationMatrix2D((99.5, 99.5), -np.degrees(roll), 1)
    transform[:, 2] += np.subtract(shift, (60, 70))
    return cv2.warpAffine(SCENE, transform, (80, 60))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(-18, 18), st.floats(-12, 12), st.floats(-0.1, 0.1))
def test_shift_and_roll_are_recovered(x, y, roll):
    frames = np.array([render_view((0, 0), 0), render_view((x, y), roll)])
    motion = estimate_image_motion(Pyramid.from_frames(frames, 80 / 60))
    shift = complex(x, y) * np.exp(-0.5j * roll) / 100
    np.testing.assert_allclose(motion.increments[0], [shift.real, shift.imag, roll], atol=0.008)
    assert motion.correlation[0] > 0.9


def test_unrelated_frames_have_low_correlation():
    frames = np.array([SCENE[:60, :80], SCENE[-60:, -80:]])
    assert estimate_image_motion(Pyramid.from_frames(frames, 80 / 60)).correlation[0] < 0.6
