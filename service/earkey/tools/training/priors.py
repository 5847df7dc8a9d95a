"""Trains the priors, which score a tenant's first users and bound every later score."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.acquisition import read_ear, restore_ear
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.sample import Ear
from earkey.biometrics.engines import ACCELEROMETER_FEATURE_COUNTS, EAR_EXTRACTORS, GESTURE_EXTRACTORS
from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.gesture.sample import Gesture
from earkey.biometrics.scoring.method import ACCELEROMETER, EAR, GESTURE
from earkey.biometrics.scoring.prior import Prior, get_prior_path
from earkey.errors import EarkeyError, UnusableSample
from earkey.tools.synthetic import SyntheticSubject
from earkey.tools.training.prior_fitting import Population, fit_descriptor_prior, fit_embedding_prior, fit_gesture_prior

MIN_SUBJECTS, MIN_SAMPLES = 5, 4  # in one population, and of one subject
_SYNTHETIC_SEEDS = range(10_000, 10_040)

# The simulated change between capture sessions.
_ROTATION_RADIANS = np.radians(15)
_LOG_SPEED_DEVIATION = _LOG_AMPLITUDE_DEVIATION = 0.12


def train_gesture_priors(movement_directories: Sequence[Path], output_directory: Path) -> list[Path]:
    """Each of `movement_directories` has a directory of gesture documents for each subject."""
    movements = []
    for directory in movement_directories:
        subjects = _read_subjects(sorted(path for path in directory.glob("*") if path.is_dir()), "*.json", read_gesture)
        subjects = [[gesture for gesture in gestures if gesture.gyroscope is not None] for gestures in subjects]
        movements.append(_require_population(directory, subjects))
    random = np.random.default_rng(0)
    perturbed = [[[_perturb_gesture(random, each) for each in gestures] for gestures in group] for group in movements]
    priors = {}
    for engine_name, extract in GESTURE_EXTRACTORS.items():
        for modality, count in ((GESTURE, None), (ACCELEROMETER, ACCELEROMETER_FEATURE_COUNTS[engine_name])):
            populations, perturbed_populations = (
                [_extract_population(subjects, extract, count) for subjects in groups]
                for groups in (movements, perturbed)
            )
            path = get_prior_path(engine_name, modality, output_directory)
            priors[path] = fit_gesture_prior(populations, perturbed_populations)
    return _write_priors(priors)


def train_ear_priors(
    models: EarModels, subject_directories: Sequence[Path], output_directory: Path, max_photos: int = 30
) -> list[Path]:
    """`models` must not have been trained on these subjects. Those with one parent directory are one population."""

    def read_stored_ear(photo: bytes, checked: bool) -> Ear:
        return restore_ear(models, read_ear(models, photo, checked=checked).to_bytes())

    groups = []
    for parent in sorted({directory.parent for directory in subject_directories}):
        directories = sorted(directory for directory in subject_directories if directory.parent == parent)
        subjects = _read_subjects(directories, "*", partial(read_stored_ear, checked=True), max_photos)
        if len(_select_usable(subjects)) < MIN_SUBJECTS:  # A model from a short trial run detects few ears.
            subjects = _read_subjects(directories, "*", partial(read_stored_ear, checked=False), max_photos)
        groups.append(subjects)
    # Directories with too few subjects are pooled with the largest one.
    groups.sort(key=lambda subjects: len(_select_usable(subjects)), reverse=True)
    while len(groups) > 1 and len(_select_usable(groups[-1])) < MIN_SUBJECTS:
        groups[0].extend(groups.pop())
    groups = [_require_population(subject_directories[0].parent, subjects) for subjects in groups]
    synthetic = [[read_ear(models, SyntheticSubject(seed).make_photo(0), checked=False)] for seed in _SYNTHETIC_SEEDS]
    embeddings, descriptors = (
        [_extract_population(subjects, EAR_EXTRACTORS[name], None) for subjects in groups]
        for name in ("learned", "paper")
    )
    priors = {
        "learned": fit_embedding_prior(embeddings, _extract_population(synthetic, EAR_EXTRACTORS["learned"], None)),
        "paper": fit_descriptor_prior(descriptors),
    }
    return _write_priors(
        {
            get_prior_path(name, EAR, output_directory): replace(prior, ear_model_digest=models.digest)
            for name, prior in priors.items()
        }
    )


def _perturb_gesture(random: np.random.Generator, gesture: Gesture) -> Gesture:
    """Simulate another capture session: rotate the grip, and change the speed and the amplitude."""
    assert gesture.gyroscope is not None
    axis = random.normal(size=3)
    rotation = np.asarray(cv2.Rodrigues(axis * _ROTATION_RADIANS / np.linalg.norm(axis))[0])
    speed = np.exp(random.normal(0, _LOG_SPEED_DEVIATION))
    amplitude = speed * np.exp(random.normal(0, _LOG_AMPLITUDE_DEVIATION))
    gravity = gesture.accelerometer.mean(axis=0)
    signals = (gravity + amplitude * (gesture.accelerometer - gravity), amplitude * gesture.gyroscope)
    size = (3, round(len(gesture.accelerometer) / speed))
    return Gesture(*(np.asarray(cv2.resize(signal @ rotation.T, size), np.float32) for signal in signals))


def _read_subjects[Sample](
    directories: Sequence[Path], pattern: str, read: Callable[[bytes], Sample], max_samples: int | None = None
) -> list[list[Sample]]:
    """Samples that the service would refuse are left out."""
    subjects: list[list[Sample]] = [[] for _ in directories]
    for samples, directory in zip(subjects, directories, strict=True):
        for path in sorted(path for path in directory.glob(pattern) if path.is_file()):
            if len(samples) == max_samples:
                break
            with suppress(UnusableSample):
                samples.append(read(path.read_bytes()))
    return subjects


def _select_usable[Sample](subjects: list[list[Sample]]) -> list[list[Sample]]:
    return [samples for samples in subjects if len(samples) >= MIN_SAMPLES]


def _require_population[Sample](source: Path, subjects: list[list[Sample]]) -> list[list[Sample]]:
    if len(usable := _select_usable(subjects)) < MIN_SUBJECTS:
        raise EarkeyError(
            "bad_data_set",
            f"{source} needs {MIN_SUBJECTS} subject directories with {MIN_SAMPLES} usable samples each "
            f"(gestures need a gyroscope), and has {len(usable)}.",
        )
    return usable


def _extract_population[Sample](
    subjects: list[list[Sample]], extract: Callable[[Sample], Features], feature_count: int | None
) -> Population:
    """A sample with several windows is represented by their mean."""
    return [
        np.array([np.atleast_2d(extract(sample)).mean(axis=0)[:feature_count] for sample in samples])
        for samples in subjects
    ]


def _write_priors(priors: dict[Path, Prior]) -> list[Path]:
    for path, prior in priors.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(prior.to_bytes())
    return list(priors)
