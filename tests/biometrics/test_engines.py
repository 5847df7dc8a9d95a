import shutil
from dataclasses import replace

import numpy as np
import orjson
import pytest

from earkey.biometrics.ear.models import BUNDLED_MODEL_DIRECTORY, EMBEDDER_FILE, EarModels
from earkey.biometrics.engines import load_engines
from earkey.biometrics.scoring.impostor_distribution import SCORE_LEVELS
from earkey.biometrics.scoring.method import EAR, GESTURE
from earkey.biometrics.scoring.prior import get_prior_path
from earkey.errors import EarkeyError


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(BUNDLED_MODEL_DIRECTORY, tmp_path / "models")


def test_ear_priors_must_exist_and_match_the_models(model_directory):
    with (model_directory / EMBEDDER_FILE).open("ab") as file:
        file.write(b"\x32\x01x")  # ONNX's doc_string field
    with pytest.raises(EarkeyError, match=r"other ear models.*earkey train ear-prior"):
        load_engines(EarModels(model_directory))
    get_prior_path("learned", EAR, model_directory).unlink()
    with pytest.raises(EarkeyError, match=r"No such file.*earkey train ear-prior"):
        load_engines(EarModels(model_directory))


def test_gesture_priors_in_the_model_directory_override_the_bundled_ones(model_directory, engines):
    assert load_engines(EarModels(model_directory))["learned"].model_hash == engines["learned"].model_hash
    prior = replace(engines["learned"].methods[GESTURE].prior, low_spread_slope=1.0)
    get_prior_path("learned", GESTURE, model_directory).write_bytes(prior.to_bytes())
    engine = load_engines(EarModels(model_directory))["learned"]
    assert engine.methods[GESTURE].prior.low_spread_slope == 1.0
    assert engine.model_hash != engines["learned"].model_hash


def test_prior_file_of_release_0_1_0_keeps_its_meaning(model_directory):
    document = {
        "units": [2.0],
        "power": 2,
        "usual_spread": 1.0,
        "least_spread": -1.0,
        "tight_slope": 0.4,
        "loose_slope": 0.1,
        "count_slope": 0.05,
        "tail": SCORE_LEVELS.tolist(),
        "ear_models": EarModels().digest,
    }
    get_prior_path("learned", EAR, model_directory).write_bytes(orjson.dumps(document))
    prior = load_engines(EarModels(model_directory))["learned"].methods[EAR].prior
    samples, probe = (prior.project(np.array(rows, np.float32)) for rows in ([[0, 0], [4, 0]], [[10, 0]]))
    assert prior.compute_distances(samples, probe) == pytest.approx(np.log(4 * 3) / 2)
    assert prior.compute_offset(prior.compute_spread(samples), 2) == pytest.approx(0.35 * np.log(2) - 0.4)


def test_prior_file_of_a_later_version_is_refused(model_directory):
    get_prior_path("learned", GESTURE, model_directory).write_text('{"version": 3}')
    with pytest.raises(EarkeyError, match="version is 3"):
        load_engines(EarModels(model_directory))
