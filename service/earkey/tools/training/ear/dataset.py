"""Training images, held in memory as small grayscale arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import orjson

from earkey.biometrics.ear.geometry import Affine, GrayImage, make_full_frame_pose, make_pose
from earkey.errors import EarkeyError
from earkey.tools.training.priors import MIN_SUBJECTS

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp"}
MAX_CROP_SIDE = 200  # pixels; no network input is larger
MAX_PHOTO_SIDE = 640
BOX_MARGIN = 1.15  # Boxes touch the ear. EarVN's crops, which define a pose, are larger by about this factor.


@dataclass(frozen=True)
class Subject:
    directory: Path
    dataset_index: int
    is_cropped: bool  # whether the images are ear crops or whole photos
    is_held_out: bool


@dataclass(frozen=True)
class Example:
    image: GrayImage
    pose: Affine
    is_cropped: bool
    subject_index: int | None = None  # None if the example is not used for recognition


def find_subjects(
    crop_directories: Sequence[Path], photo_directories: Sequence[Path], hold_out_interval: int
) -> list[Subject]:
    """Hold out one in `hold_out_interval` subjects of each data set (0 for none), or more if the priors need them."""
    datasets = [find_subject_directories(directory) for directory in [*crop_directories, *photo_directories]]
    max_subject_count = max(map(len, datasets))
    interval = min(hold_out_interval, max_subject_count // MIN_SUBJECTS)
    if hold_out_interval and interval < 2:
        raise EarkeyError(
            "too_few_people",
            f"Training needs a data set of {2 * MIN_SUBJECTS} subjects, to hold out {MIN_SUBJECTS} "
            f"for the priors, and the largest has {max_subject_count}. Add subjects, or pass --set-aside 0 and fit "
            "the priors on other subjects with `earkey train ear-prior`.",
        )
    return [
        Subject(
            directory,
            dataset_index,
            is_cropped=dataset_index < len(crop_directories),
            is_held_out=interval > 0 and index % interval == interval // 2,
        )
        for dataset_index, directories in enumerate(datasets)
        for index, directory in enumerate(directories)
    ]


def find_subject_directories(dataset_directory: Path) -> list[Path]:
    directories = [path for path in sorted(dataset_directory.glob("*")) if len(find_images(path)) >= 2]
    if len(directories) < 2:
        raise EarkeyError(
            "too_few_people",
            f"{dataset_directory} must contain 2 or more subject directories with 2 or more images each; "
            f"found {len(directories)}.",
        )
    return directories


def find_images(directory: Path) -> list[Path]:
    paths = sorted(directory.rglob("*"))
    return [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")]


def read_subject_examples(subjects: list[Subject]) -> list[Example]:
    """Read all images of `subjects`. Each pose is initialized to the whole image."""
    examples = []
    for subject_index, subject in enumerate(subjects):
        for path in find_images(subject.directory):
            image = read_image(path, MAX_CROP_SIDE if subject.is_cropped else MAX_PHOTO_SIDE)
            examples.append(Example(image, make_full_frame_pose(image), subject.is_cropped, subject_index))
    return examples


def read_scenes(directory: Path) -> tuple[list[Example], list[GrayImage]]:
    """Return one example for each box in boxes.json, and each photo with all its ears inpainted."""
    try:
        annotations = {
            name: [
                make_pose(x + width / 2, y + height / 2, width * BOX_MARGIN, height * BOX_MARGIN)
                for x, y, width, height in boxes
            ]
            for name, boxes in orjson.loads((directory / "boxes.json").read_bytes()).items()
        }
    except (OSError, ValueError, TypeError, AttributeError) as error:
        expected_format = '{"photo.jpg": [[x, y, width, height], ...]}'
        raise EarkeyError("bad_boxes", f"{directory / 'boxes.json'} must contain {expected_format}: {error}") from error
    examples, backgrounds = [], []
    for name, poses in sorted(annotations.items()):
        image = read_image(directory / name)
        backgrounds.append(remove_ears(image, poses))
        for pose in poses:
            other_poses = [other_pose for other_pose in poses if other_pose is not pose]
            examples.append(Example(remove_ears(image, other_poses), pose, is_cropped=False))
    return examples, backgrounds


def remove_ears(image: GrayImage, poses: list[Affine]) -> GrayImage:
    if not poses:
        return image
    mask = np.zeros_like(image)
    corners = np.array([[-0.45, 0.45, 0.45, -0.45], [-0.45, -0.45, 0.45, 0.45], [1, 1, 1, 1]])
    for pose in poses:
        cv2.fillConvexPoly(mask, (pose @ corners)[:2].T.round().astype(np.int32), (255,))
    return np.asarray(cv2.inpaint(image, mask, 2, cv2.INPAINT_TELEA))


def read_image(path: Path, max_side: int | None = None) -> GrayImage:
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if image is None:
        raise EarkeyError("corrupt_image", f"{path} is missing or is not an image. Replace or remove it.")
    if max_side and (scale := max_side / max(image.shape)) < 1:
        size = [max(1, round(side * scale)) for side in image.shape[::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return np.asarray(image)
