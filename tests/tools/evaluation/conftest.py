import json
import shutil

import pytest

from earkey.tools.synthetic import SyntheticSubject


@pytest.fixture(autouse=True)
def cache_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Four synthetic subjects with 4 photos and 7 gestures each. The last gesture is from a second session."""
    root = tmp_path_factory.mktemp("dataset")
    for seed in range(4):
        subject, ears, gestures = SyntheticSubject(seed), root / "ears" / f"e{seed}", root / "gestures" / f"g{seed}"
        ears.mkdir(parents=True)
        gestures.mkdir(parents=True)
        for index in range(4):
            (ears / f"{index}.jpg").write_bytes(subject.make_photo(index, (240, 320)))
        for index in range(7):
            (gestures / f"{1 + index // 6}-{index}.json").write_text(json.dumps(subject.make_gesture(index)))
        annotations = {str(index): {"file": f"{index}.jpg", "overlap": int(index == 3)} for index in range(4)}
        (ears / "annotations.json").write_text(json.dumps({"data": annotations}))
    return root


@pytest.fixture
def dataset_copy(dataset, tmp_path):
    return shutil.copytree(dataset, tmp_path / "copy")
