import numpy as np
import orjson
import pytest
from typer.testing import CliRunner

from earkey.biometrics.ear.models import BUNDLED_MODEL_DIRECTORY
from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.gesture.features import extract_features
from earkey.biometrics.scoring.impostor_distribution import compute_scores
from earkey.biometrics.scoring.method import GESTURE
from earkey.biometrics.scoring.prior import GESTURE_PRIOR_DIRECTORY, Prior, get_prior_path
from earkey.cli import app
from earkey.errors import EarkeyError
from earkey.tools.synthetic import SyntheticSubject
from earkey.tools.training.priors import train_gesture_priors
from tests.tenant import make_gesture


def test_training_writes_every_bundled_prior_and_separates_unseen_subjects(tmp_path):
    for seed in range(6):
        for modality in ("ears", "gestures"):
            (tmp_path / modality / str(seed)).mkdir(parents=True)
        for index in range(6):
            (tmp_path / f"ears/{seed}/{index}.jpg").write_bytes(SyntheticSubject(seed).make_photo(index, (240, 320)))
            (tmp_path / f"gestures/{seed}/{index}.json").write_bytes(make_gesture(seed, index))
    (tmp_path / "gestures/0/invalid.json").write_text("{")
    output_directory, written_files = tmp_path / "priors", []
    for arguments in (["gesture", tmp_path / "gestures"], ["ear-prior", *(tmp_path / "ears").iterdir()]):
        result = CliRunner().invoke(app, ["train", *map(str, arguments), "--out", str(output_directory), "--json"])
        assert result.exit_code == 0, result.exception
        written_files += orjson.loads(result.stdout)["files"]
    bundled_paths = [*GESTURE_PRIOR_DIRECTORY.glob("*.json"), *BUNDLED_MODEL_DIRECTORY.glob("*-ear.json")]
    assert sorted(written_files) == sorted(str(output_directory / path.name) for path in bundled_paths)

    prior = Prior.from_bytes(get_prior_path("learned", GESTURE, output_directory).read_bytes())
    gestures = [(50, index) for index in range(6)] + [(seed, 0) for seed in range(51, 56)]
    vectors = prior.project(np.array([extract_features(read_gesture(make_gesture(*each))) for each in gestures]))
    offset = prior.compute_offset(prior.compute_spread(vectors[:5]), 5)
    genuine, *impostors = compute_scores(prior.quantiles, offset - prior.compute_distances(vectors[:5], vectors[5:]))
    assert genuine > 2 > max(impostors)


def test_too_few_subjects_are_refused_with_the_directory_name(tmp_path):
    with pytest.raises(EarkeyError, match="needs 5 subject directories") as raised:
        train_gesture_priors([tmp_path], tmp_path / "out")
    assert str(tmp_path) in raised.value.detail
    assert not (tmp_path / "out").exists()
