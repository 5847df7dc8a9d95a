import numpy as np

from earkey.biometrics.ear.geometry import get_pose_width, make_full_frame_pose
from earkey.tools.training.ear.dataset import Example
from earkey.tools.training.ear.laterality import assign_sides
from tests.biometrics.ear.images import render_ear, scale_image


def test_assign_sides_mirrors_ears_whose_face_is_on_the_right():
    images = [scale_image(render_ear(seed), 0.1)[:, :: (-1) ** seed].copy() for seed in range(12)]
    examples = assign_sides([Example(image, make_full_frame_pose(image), is_cropped=True) for image in images])
    assert [np.sign(get_pose_width(example.pose)) for example in examples] == [1, -1] * 6
