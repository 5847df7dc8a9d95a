import pytest

from earkey.errors import EarkeyError
from earkey.tools.training.ear.dataset import find_subjects, read_scenes


def make_dataset(directory, subject_count):
    for index in range(subject_count):
        (directory / f"{index:02}").mkdir(parents=True)
        for name in ("a.jpg", "b.PNG"):
            (directory / f"{index:02}" / name).touch()
    return directory


def test_find_subjects_holds_out_subjects_of_every_dataset(tmp_path):
    subjects = find_subjects([make_dataset(tmp_path / "crops", 30)], [make_dataset(tmp_path / "photos", 10)], 6)
    held_out = [(subject.directory.name, subject.is_cropped) for subject in subjects if subject.is_held_out]
    assert held_out == [(name, True) for name in ("03", "09", "15", "21", "27")] + [("03", False), ("09", False)]


@pytest.mark.parametrize(("subject_count", "message"), [(1, "2 or more subject directories"), (9, "--set-aside 0")])
def test_find_subjects_rejects_too_few_subjects(tmp_path, subject_count, message):
    with pytest.raises(EarkeyError, match=message):
        find_subjects([make_dataset(tmp_path, subject_count)], [], 6)


def test_read_scenes_names_expected_box_format(tmp_path):
    (tmp_path / "boxes.json").write_text('{"a.jpg": [1, 2, 3, 4]}')
    with pytest.raises(EarkeyError, match="x, y, width, height"):
        read_scenes(tmp_path)
