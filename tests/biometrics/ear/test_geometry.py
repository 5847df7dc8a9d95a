import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earkey.biometrics.ear import detection_head
from earkey.biometrics.ear.geometry import (
    average_poses,
    get_pose_angle,
    get_pose_height,
    get_pose_width,
    make_pose,
    warp_image,
)

poses = st.builds(
    lambda x, y, height, aspect, side, angle: make_pose(x, y, side * aspect * height, height, angle),
    st.floats(8, 56),
    st.floats(8, 56),
    st.floats(21, 68),
    st.floats(0.4, 1),
    st.sampled_from([-1, 1]),
    st.floats(-3.1, 3.1),
)


@settings(derandomize=True)
@given(poses)
def test_make_pose_inverts_pose_getters(pose):
    assert make_pose(*pose[:2, 2], get_pose_width(pose), get_pose_height(pose), get_pose_angle(pose)) == pytest.approx(
        pose, abs=1e-9
    )


@settings(derandomize=True)
@given(poses)
def test_decode_detections_inverts_encode_pose(pose):
    cells = detection_head.encode_pose(pose, row_count=4, column_count=5)
    cells[detection_head.OCCLUSION] = 0.25
    cells[detection_head.PRESENCE] = -np.hypot(cells[detection_head.X], cells[detection_head.Y])
    cells[detection_head.SIDE] -= 0.5  # from a label to a logit
    detection = next(detection_head.decode_detections(cells))
    assert detection.pose == pytest.approx(pose, abs=1e-3)
    assert detection.occlusion == pytest.approx(0.25)


def test_average_poses_wraps_angles_and_takes_majority_side():
    mean = average_poses([make_pose(0, 0, -2, 4, 3.0), make_pose(0, 0, 2, 4, -3.0), make_pose(3, 0, 2, 4, math.pi)])
    assert mean == pytest.approx(make_pose(1, 0, 2, 4, math.pi))


@pytest.mark.parametrize("step", [0.5, 1, 3, 8])
def test_warp_image_samples_at_view_coordinates(step):
    ramp = np.tile(np.arange(200, dtype=np.uint8), (200, 1))
    warped = warp_image(ramp, make_pose(40, 40, step, step), (10, 10))
    assert warped[0] == pytest.approx(40 + (np.arange(10) + 0.5) * step - 0.5, abs=1.01)


def test_warp_image_does_not_alias_when_downscaling():
    stripes = np.tile(np.array([0, 255], np.uint8), (90, 45))
    assert np.ptp(warp_image(stripes, make_pose(0, 0, 3, 3), (30, 30))) <= 1
