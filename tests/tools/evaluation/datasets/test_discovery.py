import json

import pytest

from earkey.errors import EarkeyError
from earkey.tools.evaluation.datasets import find_ears, find_gestures
from tests.tools.evaluation.layouts import AMI_PHOTOS, TEN_GESTURES, create_layout, get_names


def test_single_kind_is_found_from_its_directory_or_its_parent(tmp_path):
    create_layout(tmp_path / "walk", "ab", TEN_GESTURES)
    assert list(find_gestures(tmp_path)) == list(find_gestures(tmp_path / "walk")) == ["walk"]


def test_several_nonstandard_kinds_require_selection(tmp_path):
    for kind in ("lift", "wave"):
        create_layout(tmp_path / kind, "ab", TEN_GESTURES)
    with pytest.raises(EarkeyError, match=r"lift, wave.*--kind"):
        find_gestures(tmp_path)
    assert list(find_gestures(tmp_path, ["wave"])) == ["wave"]


def test_export_directory_is_one_gesture(tmp_path):
    create_layout(tmp_path, "ab", ["first/Accelerometer.csv", "first/Gyroscope.csv", "second/Raw Data.CSV"])
    assert get_names(find_gestures(tmp_path)[tmp_path.name]["a"]) == ["first", "second"]


def test_photos_without_subject_directories_are_rejected(tmp_path):
    with pytest.raises(EarkeyError, match="directory of photos for each"):
        find_ears(create_layout(tmp_path, ["a"], AMI_PHOTOS) / "a")


def test_awe_annotations_label_occlusion_and_errors_name_the_field(tmp_path):
    create_layout(tmp_path, "ab", ["01.png", "02.png", "03.png"])
    annotations = {"01": {"file": "01.png", "overlap": 0}, "02": {"file": "02.png", "overlap": 2}}
    (tmp_path / "a/annotations.json").write_text(json.dumps({"data": annotations}), "utf-8-sig")
    assert [photo.occluded for photo in find_ears(tmp_path)["a"]] == [False, True, None]
    (tmp_path / "b/annotations.json").write_text('{"data": {"01": {"file": "01.png"}}}')
    with pytest.raises(EarkeyError, match=r"annotations\.json.*data\.01\.overlap"):
        find_ears(tmp_path)
