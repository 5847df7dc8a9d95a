import pytest

pytest.importorskip("timm", reason="needs the train extra")

import torch

from earkey.biometrics.ear.models import BUNDLED_MODEL_DIRECTORY, EMBEDDER_FILE, LOCATOR_FILE
from earkey.errors import EarkeyError
from earkey.tools.training.ear.networks import DetectorNetwork
from earkey.tools.training.ear.warm_start import load_onnx_weights
from tests.biometrics.ear.images import render_ear, scale_image


def test_loaded_network_reproduces_onnx_output_in_training_and_evaluation_mode(ear_models):
    tiles = [scale_image(render_ear(seed), 0.1) for seed in range(8)]
    images = torch.stack([torch.from_numpy(tile)[None].float() for tile in tiles])
    expected = torch.stack([torch.from_numpy(ear_models.run_detector(tile)) for tile in tiles])
    network = DetectorNetwork(pretrained=False)
    load_onnx_weights(network, BUNDLED_MODEL_DIRECTORY / LOCATOR_FILE, images)
    torch.testing.assert_close(network.eval()(images), expected, atol=1e-3, rtol=0)
    # Training mode normalizes by the biased variance, which differs slightly in a small batch.
    assert (network.train()(images) - expected).abs().mean() < 0.1 * expected.abs().mean()


def test_file_of_another_architecture_is_rejected():
    with pytest.raises(EarkeyError, match="does not have the layers"):
        load_onnx_weights(DetectorNetwork(False), BUNDLED_MODEL_DIRECTORY / EMBEDDER_FILE, torch.zeros(2, 1, 64, 64))
