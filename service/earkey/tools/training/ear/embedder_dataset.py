"""Aligned ear regions on the training device, and the augmented crops that are rendered from them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from earkey.biometrics.ear.geometry import get_pose_height
from earkey.biometrics.ear.sample import CROP_EXTENT, extract_crop
from earkey.tools.training.ear.augmentation import (
    apply_low_pass,
    degrade_images,
    occlude_ears,
    sample_bernoulli,
    sample_normal,
    sample_smooth_noise,
    sample_uniform,
)
from earkey.tools.training.ear.dataset import Example, Subject
from earkey.tools.training.ear.networks import CROP_SIZE, standardize_images
from earkey.tools.training.ear.run import TrainingRun

REGION_SIZE = (108, 144)
REGION_EXTENT = (1.32, 1.41)  # in ear coordinates; 1.5 times CROP_EXTENT
FULL_WEIGHT_EAR_HEIGHT = 80  # pixels; smaller ears are sampled less often
PHOTO_WEIGHT = 3  # Uncropped photos resemble the service's input most, and are sampled more often.


@dataclass(frozen=True)
class RegionDataset:
    regions: Tensor  # (count, 1, height, width) uint8
    subject_indices: Tensor  # -1 for a region without a subject
    dataset_indices: Tensor  # 0 for a region without a subject
    source_weights: Tensor  # PHOTO_WEIGHT or 1
    weights: Tensor  # including `source_weights`

    def sample_indices(self, count: int) -> Tensor:
        return torch.multinomial(self.weights, count, replacement=True)

    def sample_balanced_indices(self, count: int) -> Tensor:
        """Sample all data sets equally often, except for the factor PHOTO_WEIGHT."""
        totals = self.dataset_indices.bincount(self.weights / self.source_weights)
        return torch.multinomial(self.weights / totals[self.dataset_indices], count, replacement=True)

    def sample_regions(self, count: int) -> Tensor:
        return self.regions[self.sample_indices(count)].float()


def build_region_dataset(run: TrainingRun, examples: list[Example], subjects: list[Subject]) -> RegionDataset:
    """Each subject is sampled in proportion to the square root of its image count."""
    regions = run.map_parallel(
        lambda example: extract_crop(example.image, example.pose, REGION_SIZE, REGION_EXTENT), examples
    )
    subject_indices = [-1 if example.subject_index is None else example.subject_index for example in examples]
    dataset_indices = [subjects[index].dataset_index if index >= 0 else 0 for index in subject_indices]
    image_counts = Counter(example.subject_index for example in examples)
    weights = [
        min(1, get_pose_height(example.pose) / FULL_WEIGHT_EAR_HEIGHT) / image_counts[example.subject_index] ** 0.5
        for example in examples
    ]
    source_weights = np.array([1 if example.is_cropped else PHOTO_WEIGHT for example in examples])
    columns = (
        np.stack(list(regions))[:, None],
        subject_indices,
        dataset_indices,
        source_weights,
        source_weights * weights,
    )
    return RegionDataset(*(torch.as_tensor(column, device=run.device) for column in columns))


def render_crops(regions: Tensor, jitter: float = 0) -> Tensor:
    """Return crops of CROP_SIZE. `jitter` scales a random alignment error; 1 is a little more than the detector's."""
    return _sample_regions(regions, *_sample_alignment(regions, jitter))


def render_augmented_crops(regions: Tensor) -> Tensor:
    """Return crops of CROP_SIZE that simulate other photos of the same ears."""
    x, y = _sample_alignment(regions, jitter=1)
    # Perspective of a close camera.
    has_perspective = sample_bernoulli(x, 0.6)
    divisor = (1 + (sample_normal(x, 0.25) * x + sample_normal(x, 0.2) * y) * has_perspective).clamp(min=0.6)
    x, y = x / divisor, y / divisor
    # Parallax and elastic deformation. Dark areas are mostly recesses, so smoothed brightness approximates depth.
    depth = standardize_images(apply_low_pass(_sample_regions(regions, x, y), 8))
    strength = sample_bernoulli(x, 0.6)
    deformation = 0.01 * sample_smooth_noise(x, 3, channel_count=2)
    x = x + strength * (depth * sample_normal(x, 0.02) + deformation[:, :1])
    y = y + strength * (depth * sample_normal(x, 0.01) + deformation[:, 1:])
    # A tight crop, padded by replicating its border.
    limit = torch.where(sample_bernoulli(x, 0.25), 0.35, 1)
    left, right, top, bottom = (limit + sample_uniform(x, 0, 0.15) for _ in range(4))
    crops = _sample_regions(regions, x.clamp(-left, right), y.clamp(-top, bottom))
    crops = _relight_crops(crops)
    crops = _erase_ellipse(crops, x, y - 0.33, 0.12, (0.02, 0.09), sample_uniform(x, 0, 255), 0.15)  # an earring
    fill = crops.mean((2, 3), keepdim=True) + 25 * sample_smooth_noise(crops, 6)
    crops = _erase_ellipse(crops, x, y, 0.25, (0.1, 0.22), fill, 0.25)
    crops, _ = occlude_ears(crops, x, y, sample_uniform(x, 0.1, 0.4) * sample_bernoulli(x, 0.2))
    return degrade_images(crops, max_blur=CROP_SIZE[1] / 55)


def _sample_alignment(regions: Tensor, jitter: float) -> tuple[Tensor, Tensor]:
    """Return the ear coordinates of each crop pixel, with random translation, scale, rotation and shear."""
    x, y = (
        (torch.arange(0.5, side, device=regions.device) / side - 0.5) * extent
        for side, extent in zip(CROP_SIZE, CROP_EXTENT, strict=True)
    )
    y = y[:, None]
    scale, stretch, shear_x, shear_y, shift_x, shift_y = (
        jitter * sample_normal(regions, deviation) for deviation in (0.05, 0.07, 0.1, 0.06, 0.035, 0.025)
    )
    return x * (scale + stretch).exp() + y * shear_x + shift_x, y * scale.exp() + x * shear_y + shift_y


def _sample_regions(regions: Tensor, x: Tensor, y: Tensor) -> Tensor:
    grid = torch.stack([x[:, 0] * (2 / REGION_EXTENT[0]), y[:, 0] * (2 / REGION_EXTENT[1])], dim=-1)
    return grid_sample(regions, grid, padding_mode="border", align_corners=False)


def _relight_crops(crops: Tensor) -> Tensor:
    """Add directional shading from an approximate depth map, and vary the contrast of the existing shading."""
    log_crops = (crops.clamp(min=0) + 8).log()
    depth = apply_low_pass(log_crops, 4)
    slope_y, slope_x = torch.gradient(depth, dim=(2, 3))
    shading = (slope_x * sample_normal(crops, 2.5) + slope_y * sample_normal(crops, 2.5)).tanh()
    contrast = (depth - depth.mean((2, 3), keepdim=True)) * sample_uniform(crops, -0.6, 0.3)
    return (log_crops + (shading + contrast) * sample_bernoulli(crops, 0.6)).exp() - 8


def _erase_ellipse(
    crops: Tensor, x: Tensor, y: Tensor, spread: float, radii: tuple[float, float], fill: Tensor, probability: float
) -> Tensor:
    """Random erasing, at a center within `spread` of the origin of `x` and `y`."""
    offset_x, offset_y = x - sample_uniform(x, -spread, spread), y - sample_uniform(x, -spread, spread)
    is_inside = (0.7 * offset_x) ** 2 + offset_y**2 < sample_uniform(x, *radii) ** 2
    return torch.where(is_inside & sample_bernoulli(x, probability), fill, crops)
