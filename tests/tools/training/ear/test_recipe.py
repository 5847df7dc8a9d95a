"""End-to-end runs of a few steps on synthetic subjects."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

pytest.importorskip("timm", reason="needs the train extra")

from earkey.biometrics.ear.acquisition import read_ear, restore_ear
from earkey.biometrics.ear.models import BUNDLED_MODEL_DIRECTORY, EarModels
from earkey.biometrics.engines import load_engines
from earkey.cli import app
from earkey.errors import EarkeyError
from earkey.tools.training.ear.recipe import Recipe, train_models
from tests.biometrics.ear.images import encode_jpeg, render_ear, scale_image


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    crops, photos = tmp_path_factory.mktemp("crops"), tmp_path_factory.mktemp("photos")
    for directory, seeds, sample_count in ((crops, range(10), 6), (photos, range(10, 12), 2)):
        for seed in seeds:
            (directory / str(seed)).mkdir()
            for index in range(sample_count):
                image = scale_image(render_ear(seed, index), 0.2)
                (directory / str(seed) / f"{index}.JPG").write_bytes(encode_jpeg(image))
    (photos / "boxes.json").write_text(json.dumps({"10/0.JPG": [[20, 20, 55, 85]]}))
    return Recipe([crops], [photos], scene_directory=photos, effort=1e-5, pretrained=False, device="cpu")


@pytest.fixture(scope="module")
def trained_models(recipe, tmp_path_factory):
    directory = tmp_path_factory.mktemp("models")
    arguments = [*recipe.crop_directories, "--photos", *recipe.photo_directories, "--scenes", recipe.scene_directory]
    arguments += ["--out", directory, "--effort", recipe.effort, "--no-pretrained", "--device", "cpu", "--json"]
    result = CliRunner().invoke(app, ["train", "ear", *map(str, arguments)], catch_exceptions=False)
    assert sorted(json.loads(result.stdout)["files"]) == sorted(map(str, directory.iterdir()))
    return EarModels(directory)


def test_trained_directory_loads_and_restores_samples_stored_with_other_models(trained_models, ear_models):
    assert load_engines(trained_models)["learned"].model_hash != load_engines(ear_models)["learned"].model_hash
    stored = read_ear(ear_models, encode_jpeg(render_ear(1))).to_bytes()
    assert np.linalg.norm(restore_ear(trained_models, stored).embedding) == pytest.approx(1)


def test_interrupted_run_resumes_to_identical_models_and_rejects_other_options(recipe, trained_models, tmp_path):
    def interrupt_after_first_embedder_stage(message):
        if message.startswith("embedder-initial"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_models(recipe, tmp_path, interrupt_after_first_embedder_stage)
    with pytest.raises(EarkeyError, match="other images or options"):
        train_models(replace(recipe, seed=1), tmp_path, print)
    messages = []
    train_models(recipe, tmp_path, messages.append)
    assert not [message for message in messages if message.startswith(("detector-", "embedder-initial"))]
    assert EarModels(tmp_path).digest == trained_models.digest


def test_fine_tuned_models_identify_unseen_subjects(recipe, tmp_path):
    fine_tuning = replace(recipe, initial_model_directory=BUNDLED_MODEL_DIRECTORY, effort=1e-4, hold_out_interval=0)
    train_models(fine_tuning, tmp_path, print)
    models = EarModels(tmp_path)
    references, probes = (
        np.stack([read_ear(models, encode_jpeg(render_ear(seed, index))).embedding for seed in range(20, 26)])
        for index in range(2)
    )
    assert list((probes @ references.T).argmax(axis=1)) == list(range(6))


def test_unavailable_device_is_rejected_before_training(recipe, tmp_path):
    with pytest.raises(EarkeyError, match="--device tpu"):
        train_models(replace(recipe, device="tpu"), tmp_path, print)
