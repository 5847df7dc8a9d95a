"""The detector's training tiles: an ear composited at a known pose, or no ear."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from earkey.biometrics.codec import Features
from earkey.biometrics.ear import detection_head
from earkey.biometrics.ear.detection_head import STRIDE, TILE_EAR_HEIGHT, TILE_SIZE
from earkey.biometrics.ear.geometry import (
    Affine,
    GrayImage,
    Size,
    get_pose_aspect,
    get_pose_height,
    make_full_frame_pose,
    make_pose,
    warp_image,
)
from earkey.biometrics.ear.sample import extract_crop
from earkey.tools.training.ear.backgrounds import sample_patch
from earkey.tools.training.ear.dataset import Example

IGNORED = -1.0  # PRESENCE target of a cell at an ambiguous distance from the ear's center
PATCH_SIZE = (44, 64)  # an ear-free substitute for a crop
EAR_HEIGHT_RANGE = (17, 68)  # pixels


@dataclass(frozen=True)
class DetectorDataset:
    crops: list[Example]
    scenes: list[Example]  # ears in whole photos
    backgrounds: list[GrayImage]  # ear-free
    # Before self-training, a crop's pose is its rectangle, so a visible crop border would leak the label.
    show_crop_borders: bool
    hard_negatives: Sequence[Example] = ()


class Tile(NamedTuple):
    image: GrayImage
    target: Features  # in the format of `detection_head`
    pose: Affine
    occlusion_depth: float  # argument of `occlude_ears`


def sample_tile(random: Random, dataset: DetectorDataset, size: Size) -> Tile:
    row_count, column_count = size[1] // STRIDE, size[0] // STRIDE
    if random.random() < (0.3 if dataset.hard_negatives else 0.17):
        target = np.zeros((detection_head.CHANNEL_COUNT, row_count, column_count), np.float32)
        return Tile(_sample_negative(random, dataset, size), target, make_pose(0, 0, 40, 40), 0)
    use_scene = dataset.scenes and random.random() < (0.35 if dataset.hard_negatives else 0.1)
    candidates = random.choices(dataset.scenes if use_scene else dataset.crops, k=2)
    example = max(candidates, key=lambda candidate: get_pose_height(candidate.pose))  # Favors high resolution.
    is_refinement = size == TILE_SIZE and random.random() < 0.55
    pose = sample_refinement_pose(random, example) if is_refinement else _sample_coarse_pose(random, example, size)
    if is_refinement and random.random() < 0.15:  # A 180 degree error is the coarse pass's most common one.
        pose = pose @ make_pose(0, 0, -1, -1)
    target = detection_head.encode_pose(pose, row_count, column_count)
    distance = np.hypot(target[detection_head.X], target[detection_head.Y])
    radius = max(0.8, 0.3 * get_pose_height(pose) / STRIDE)
    target[detection_head.PRESENCE] = np.where(distance < radius, 1, np.where(distance < radius + 0.45, IGNORED, 0))
    occlusion_depth = random.uniform(0.1, 0.85 if is_refinement else 0.5) if random.random() < 0.15 else 0
    return Tile(composite_example(random, dataset, example, pose, size), target, pose, occlusion_depth)


def sample_refinement_pose(random: Random, example: Example) -> Affine:
    """Return a nearly centered and upright pose, as in a refinement step."""
    spread = random.choice([0.5, 1, 1.6])
    x, y = (random.gauss(side / 2, 2.5 * spread) for side in TILE_SIZE)
    height = TILE_EAR_HEIGHT * math.exp(random.gauss(0, 0.1 * spread))
    return make_pose(x, y, _sample_width(random, example, height), height, random.gauss(0, 0.25 * spread))


def composite_example(
    random: Random, dataset: DetectorDataset, example: Example, pose: Affine, size: Size
) -> GrayImage:
    """Render a tile of `size` that shows `example` at `pose`."""
    view = example.pose @ np.linalg.inv(pose)
    if not example.is_cropped:
        return warp_image(example.image, view, size)
    variate = random.random() if dataset.show_crop_borders else 1
    if variate < 0.3:  # A tight crop with replicated borders, as the service pads it.
        image, offset = _trim_borders(random, example.image)
        return warp_image(image, offset @ view, size)
    foreground = warp_image(example.image, view, size, cv2.BORDER_REFLECT).astype(np.float32)
    background = sample_patch(random, dataset.backgrounds, size).astype(np.float32)
    if variate < 0.4:  # A rectangular inset.
        mask = warp_image(np.ones_like(example.image), view, size, cv2.BORDER_CONSTANT).astype(np.float32)
    else:
        oval = make_pose(random.gauss(0, 0.04), random.gauss(0, 0.03), random.uniform(1, 1.35), random.uniform(1, 1.25))
        to_oval = np.linalg.inv(pose @ make_pose(0, 0, 1, 1, random.gauss(0, 0.5)) @ oval).astype(np.float32)
        x, y = np.arange(0.5, size[0], dtype=np.float32), np.arange(0.5, size[1], dtype=np.float32)[:, None]
        radius = np.hypot(*(row[0] * x + (row[1] * y + row[2]) for row in to_oval[:2]))
        mask = ((0.53 - radius) * random.uniform(4, 12) + 0.5).clip(0, 1)
        if random.random() < 0.7:  # Extends the gray levels at the seam outward, like cheek and hair.
            seam = mask * (1 - mask)
            kernel_size = (int(get_pose_height(pose) / 2) | 1,) * 2
            background += cv2.blur((foreground - background) * seam, kernel_size) / (cv2.blur(seam, kernel_size) + 4e-3)
    return (background + (foreground - background) * mask).clip(0, 255).astype(np.uint8)


def _trim_borders(random: Random, image: GrayImage) -> tuple[GrayImage, Affine]:
    """Return a tighter crop, and the transform from the old pixel coordinates to the new ones."""
    max_fraction = random.uniform(0, 0.16)
    top, bottom, left, right = (int(random.uniform(0, max_fraction) * image.shape[axis]) for axis in (0, 0, 1, 1))
    return image[top : image.shape[0] - bottom, left : image.shape[1] - right], make_pose(-left, -top, 1, 1)


def _sample_coarse_pose(random: Random, example: Example, size: Size) -> Affine:
    height = math.exp(random.uniform(*map(math.log, EAR_HEIGHT_RANGE)))
    x, y = (random.uniform(0.35 * height, side - 0.35 * height) for side in size)
    angle = random.gauss(0, 0.6) if random.random() < 0.5 else random.uniform(-math.pi, math.pi)
    return make_pose(x, y, _sample_width(random, example, height), height, angle)


def _sample_width(random: Random, example: Example, height: float) -> float:
    aspect = get_pose_aspect(example.pose)
    # The wide component covers frames that a client has resized to another aspect ratio.
    log_stretch = random.uniform(-0.6, 0.7) if random.random() < 0.15 else random.gauss(0, 0.1)
    return random.choice([-1, 1]) * height * aspect * math.exp(log_stretch)


def _sample_negative(random: Random, dataset: DetectorDataset, size: Size) -> GrayImage:
    """Negatives are composited like positives, so that neither seams nor padding correlate with the label."""
    if dataset.hard_negatives and random.random() < 0.75:
        negative = random.choice(dataset.hard_negatives)
        if random.random() < 0.5:
            negative = _make_crop_example(extract_crop(negative.image, negative.pose, PATCH_SIZE, extent=(1, 1)))
    elif random.random() < 0.5:
        return sample_patch(random, dataset.backgrounds, size)
    else:
        negative = _make_crop_example(sample_patch(random, dataset.backgrounds, PATCH_SIZE))
    is_refinement = size == TILE_SIZE and random.random() < 0.8
    pose = sample_refinement_pose(random, negative) if is_refinement else _sample_coarse_pose(random, negative, size)
    return composite_example(random, dataset, negative, pose, size)


def _make_crop_example(patch: GrayImage) -> Example:
    return Example(patch, make_full_frame_pose(patch), is_cropped=True)
