"""The training stages, from image directories to a model directory with both ONNX files and their priors."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from earkey.biometrics.ear.geometry import make_full_frame_pose
from earkey.biometrics.ear.models import EMBEDDER_FILE, LOCATOR_FILE, EarModels
from earkey.errors import EarkeyError
from earkey.tools.synthetic import SyntheticSubject
from earkey.tools.training.ear.backgrounds import generate_background
from earkey.tools.training.ear.dataset import (
    Example,
    Subject,
    find_images,
    find_subjects,
    read_image,
    read_scenes,
    read_subject_examples,
)
from earkey.tools.training.ear.detector import train_detector
from earkey.tools.training.ear.detector_dataset import DetectorDataset
from earkey.tools.training.ear.embedder import train_features
from earkey.tools.training.ear.embedder_dataset import build_region_dataset
from earkey.tools.training.ear.export import export_detector, export_embedder
from earkey.tools.training.ear.networks import DetectorNetwork, EmbedderNetwork
from earkey.tools.training.ear.output_layer import fit_output_layer
from earkey.tools.training.ear.pseudo_labels import locate_ears, mine_hard_negatives
from earkey.tools.training.ear.run import TrainingRun
from earkey.tools.training.priors import train_ear_priors

CHECKPOINT_DIRECTORY_NAME = "checkpoints"
GENERATED_BACKGROUND_COUNT = 300
MAX_BACKGROUND_SIDE = 480
EMBEDDER_MINING_FRAME_COUNT = 7000
SYNTHETIC_SUBJECT_COUNT = 200
FIRST_SYNTHETIC_SEED = 1_000_000  # The demo and the tests use small seeds.


@dataclass(frozen=True)
class Recipe:
    crop_directories: Sequence[Path]  # data sets of ear crops, with one directory for each subject
    photo_directories: Sequence[Path] = ()  # the same, of whole photos
    scene_directory: Path | None = None
    background_directory: Path | None = None
    initial_model_directory: Path | None = None  # the models to fine-tune
    seed: int = 0
    effort: float = 1.0  # scales the number of training samples in every stage
    hold_out_interval: int = 6  # One subject in this many is held out from the embedder, for the priors; 0 for none.
    pretrained: bool = True
    device: str | None = None  # "cpu" or "cuda"; by default, "cuda" if it is available


def train_models(recipe: Recipe, output_directory: Path, report: Callable[[str], None]) -> list[Path]:
    """Train, or resume from the checkpoints in `output_directory`. Return the paths of the written files."""
    device = _select_device(recipe.device)
    initial_digest = recipe.initial_model_directory and EarModels(recipe.initial_model_directory).digest
    subjects = find_subjects(recipe.crop_directories, recipe.photo_directories, recipe.hold_out_interval)
    checkpoint_directory = output_directory / CHECKPOINT_DIRECTORY_NAME
    run = TrainingRun(
        checkpoint_directory,
        device,
        recipe.seed,
        recipe.effort,
        recipe.pretrained and not initial_digest,
        recipe.initial_model_directory,
        report,
    )
    dataset, photos = _read_detector_dataset(run, recipe, subjects)
    _check_checkpoints(run, (recipe.hold_out_interval, initial_digest), dataset, photos)

    detector, dataset = train_detector(run, dataset, photos + _render_synthetic_ears(run))
    embedder = _train_embedder(run, subjects, detector, dataset)

    paths = [output_directory / LOCATOR_FILE, output_directory / EMBEDDER_FILE]
    for path, content in zip(paths, (export_detector(detector), export_embedder(embedder)), strict=True):
        path.write_bytes(content)
    if held_out_directories := [subject.directory for subject in subjects if subject.is_held_out]:
        report(f"priors: fitting on {len(held_out_directories)} held-out subjects")
        paths += train_ear_priors(EarModels(output_directory), held_out_directories, output_directory)
    else:
        report("No subjects were held out, so run `earkey train ear-prior` next.")
    shutil.rmtree(checkpoint_directory)
    return paths


def _select_device(name: str | None) -> torch.device:
    available_names = ["cuda", "cpu"] if torch.cuda.is_available() else ["cpu"]
    if name and name not in available_names:
        raise EarkeyError("bad_option", f"--device {name} is not available; torch has {available_names}.")
    cv2.setNumThreads(0)  # OpenCV's thread pool does not survive a fork.
    return torch.device(name or available_names[0])


def _read_detector_dataset(
    run: TrainingRun, recipe: Recipe, subjects: list[Subject]
) -> tuple[DetectorDataset, list[Example]]:
    """Return the examples that have an initial pose, and the photos in which the ear is yet to be located."""
    examples = read_subject_examples(subjects)
    crops = [example for example in examples if example.is_cropped]
    scenes, backgrounds = read_scenes(recipe.scene_directory) if recipe.scene_directory else ([], [])
    if recipe.background_directory:
        backgrounds += [read_image(path, MAX_BACKGROUND_SIDE) for path in find_images(recipe.background_directory)]
    backgrounds += [255 - background for background in backgrounds[::4]]
    random = run.make_random("backgrounds")
    backgrounds += [generate_background(random) for _ in range(GENERATED_BACKGROUND_COUNT)]
    dataset = DetectorDataset(crops, scenes, backgrounds, show_crop_borders=False)
    return dataset, [example for example in examples if not example.is_cropped]


def _check_checkpoints(run: TrainingRun, options: object, dataset: DetectorDataset, photos: list[Example]) -> None:
    """Create the checkpoint directory, or verify that it belongs to a run with the same options and image layout."""
    layout = [(example.subject_index, example.image.shape) for example in dataset.crops + dataset.scenes + photos]
    description = (run.seed, run.effort, run.pretrained, options, layout, len(dataset.backgrounds))
    digest, path = hashlib.sha256(repr(description).encode()).hexdigest(), run.checkpoint_directory / "recipe.sha256"
    if not path.exists():
        try:
            run.checkpoint_directory.mkdir(parents=True)
        except OSError as error:
            raise EarkeyError("bad_option", f"Cannot create {run.checkpoint_directory}: {error.strerror}.") from None
        path.write_text(digest)
    elif path.read_text() != digest:
        raise EarkeyError(
            "bad_option",
            f"{run.checkpoint_directory} belongs to a run with other images or options. Repeat that run's command to "
            "resume it, or delete the directory to start again.",
        )


def _train_embedder(
    run: TrainingRun,
    subjects: list[Subject],
    detector: DetectorNetwork,
    dataset: DetectorDataset,
) -> EmbedderNetwork:
    examples = [
        example
        for example in dataset.crops + dataset.scenes
        if example.subject_index is not None and not subjects[example.subject_index].is_held_out
    ]
    hard_negatives = mine_hard_negatives(
        run, "embedder-negatives", detector, dataset.backgrounds, EMBEDDER_MINING_FRAME_COUNT, min_logit=-np.inf
    )
    ears, negatives, synthetic_ears = (
        build_region_dataset(run, group, subjects)
        for group in (
            examples,
            [*hard_negatives, *dataset.hard_negatives],
            locate_ears(run, "synthetic-poses", detector, _render_synthetic_ears(run)),
        )
    )
    return fit_output_layer(run, train_features(run, ears, negatives), ears, negatives, synthetic_ears)


def _render_synthetic_ears(run: TrainingRun) -> list[Example]:
    """The demo and load tests send rendered ears, which must be detected. They never train recognition."""

    def render_ear(seed: int) -> Example:
        photo = np.frombuffer(SyntheticSubject(seed).make_photo(0, (240, 320)), np.uint8)
        image = np.asarray(cv2.imdecode(photo, cv2.IMREAD_GRAYSCALE))
        return Example(image, make_full_frame_pose(image), is_cropped=False)

    seeds = range(FIRST_SYNTHETIC_SEED, FIRST_SYNTHETIC_SEED + run.scale_count(SYNTHETIC_SUBJECT_COUNT))
    return list(run.map_parallel(render_ear, seeds))
