import numpy as np
import pytest

pytest.importorskip("timm", reason="needs the train extra")

import torch

from earkey.biometrics.ear.geometry import make_pose
from earkey.biometrics.ear.sample import extract_crop
from earkey.tools.training.ear.embedder_dataset import REGION_EXTENT, REGION_SIZE, render_crops
from earkey.tools.training.ear.networks import CROP_SIZE
from tests.biometrics.ear.images import render_ear


def test_training_crop_equals_served_crop():
    image, pose = render_ear(1), make_pose(250, 310, -260, 400, 0.3)
    region = torch.from_numpy(extract_crop(image, pose, REGION_SIZE, REGION_EXTENT)).float()
    difference = render_crops(region[None, None])[0, 0].numpy() - extract_crop(image, pose, CROP_SIZE)
    assert np.abs(difference).mean() < 1
