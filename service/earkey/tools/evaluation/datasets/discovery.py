"""Finds the subjects and samples of a dataset from its directory layout."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from earkey.errors import EarkeyError
from earkey.tools.evaluation.datasets import awe, hmog
from earkey.tools.evaluation.datasets.sample import Sample, SamplesBySubject
from earkey.tools.sensor_import import read_recording

STANDARD_KINDS = ("swipe_up", "swipe_left")

# Includes formats that the service rejects, so that they count as acquisition failures and are not ignored.
_PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif"}
_GESTURE_SUFFIXES = {".json", ".csv", ".tsv", ".zip"}


def find_ears(directory: Path) -> SamplesBySubject:
    return _find_subjects(directory, _list_photos, "photos")


def find_gestures(directory: Path, kinds: Sequence[str] = ()) -> dict[str, SamplesBySubject]:
    """Subjects by gesture kind. A directory that holds subjects directly is one kind, with the directory's name."""
    if selected_kinds := kinds or _get_default_kinds(directory):
        return {kind: _find_subjects(directory / kind, _list_gestures, "gestures") for kind in selected_kinds}
    return {directory.resolve().name: _find_subjects(directory, _list_gestures, "gestures")}


def _get_default_kinds(directory: Path) -> list[str]:
    children = [child for child in _list_entries(directory) if child.is_dir()]
    if standard_kinds := [kind for kind in STANDARD_KINDS if directory / kind in children]:
        return standard_kinds
    if any(entry.suffix.lower() in _GESTURE_SUFFIXES for child in children for entry in _list_entries(child)):
        return []
    kinds = [child.name for child in children if any(child.glob("*/*.json"))]
    if len(kinds) > 1:
        raise EarkeyError(
            "bad_data_set", f"{directory} holds several gesture kinds ({', '.join(kinds)}). Select with --kind."
        )
    return kinds


def _find_subjects(directory: Path, list_samples: Callable[[Path], list[Sample]], sample_type: str) -> SamplesBySubject:
    subjects = {
        child.name: samples for child in _list_entries(directory) if child.is_dir() and (samples := list_samples(child))
    }
    if len(subjects) < 2:
        raise EarkeyError(
            "bad_data_set",
            f"{directory} must hold a directory of {sample_type} for each of at least 2 subjects; "
            f"found {len(subjects)}.",
        )
    return subjects


def _list_photos(subject_directory: Path) -> list[Sample]:
    occlusion_labels = awe.read_occlusion_labels(subject_directory)
    return [
        Sample(path.name, path.read_bytes, occluded=occlusion_labels.get(path.name))
        for path in _list_entries(subject_directory)
        # AMI's `back` view (`back.jpg`, `017_back_ear.jpg`) shows the other ear.
        if path.suffix.lower() in _PHOTO_SUFFIXES and "back" not in re.split(r"[\W_]", path.stem.lower())
    ]


def _list_gestures(subject_directory: Path) -> list[Sample]:
    return hmog.list_segments(subject_directory) or [
        Sample(path.name, partial(read_recording, path), _parse_session(path))
        for path in _list_entries(subject_directory)
        if path.suffix.lower() in _GESTURE_SUFFIXES or any(path.glob("*.csv", case_sensitive=False))
    ]


def _parse_session(path: Path) -> str | None:
    match = re.fullmatch(r"(.+)-\d+", path.stem)
    return match[1] if match else None


def _list_entries(directory: Path) -> list[Path]:
    """Sorted by name, without hidden files and macOS archive metadata."""
    try:
        return sorted(path for path in directory.iterdir() if not path.name.startswith((".", "__MACOSX")))
    except OSError as error:
        raise EarkeyError("bad_data_set", f"Cannot list {directory}: {error.strerror}.") from None
