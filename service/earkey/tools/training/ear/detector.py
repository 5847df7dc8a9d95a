"""Detector training by self-training and hard-negative mining, from crops without landmarks.

A crop's rectangle is a noisy label of the ear's pose. A network that cannot see the rectangle learns the mean pose of
similar ears, which is a better label. So the detector relabels its training data between stages.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from earkey.biometrics.ear import detection_head
from earkey.biometrics.ear.detection_head import TILE_SIZE
from earkey.biometrics.ear.geometry import Size
from earkey.biometrics.ear.models import LOCATOR_FILE
from earkey.tools.training.ear.augmentation import deform_images, degrade_images, occlude_ears
from earkey.tools.training.ear.dataset import Example
from earkey.tools.training.ear.detector_dataset import IGNORED, DetectorDataset, sample_tile
from earkey.tools.training.ear.laterality import assign_sides
from earkey.tools.training.ear.networks import DetectorNetwork
from earkey.tools.training.ear.optimization import fit_model
from earkey.tools.training.ear.pseudo_labels import (
    add_photos,
    locate_ears,
    mine_hard_negatives,
    relabel_examples,
)
from earkey.tools.training.ear.run import Schedule, TrainingRun
from earkey.tools.training.ear.warm_start import freeze_slow_weights, load_onnx_weights

INITIAL_SCHEDULE = Schedule(step_count=2500, batch_size=48, learning_rate=1.5e-3)
SELF_TRAINING_SCHEDULE = replace(INITIAL_SCHEDULE, step_count=16_000)
MINING_ROUND_SCHEDULE = replace(INITIAL_SCHEDULE, step_count=1100, learning_rate=7e-4)
MINING_ROUND_COUNT = 3
MINING_FRAME_COUNT = 3000  # for each round
STATISTICS_BATCH_SIZE = 256
MIN_HARD_NEGATIVE_LOGIT = -2.0
MAX_DEFORMATION = 0.035  # as a fraction of the ear's height
# Every cell of a refinement tile is affected by padding, so one batch in six has larger tiles, like a whole frame.
TILE_SIZES = [TILE_SIZE] * 5 + [(96, 112)]
# Proportional to how far an error in each channel, from X to DOWN_Y, moves the ear's outline.
POSE_LOSS_WEIGHTS = (1.5, 1.5, 3, 2, 2, 2)


def train_detector(
    run: TrainingRun, dataset: DetectorDataset, photos: list[Example]
) -> tuple[DetectorNetwork, DetectorDataset]:
    """Return the detector, and `dataset` extended by the ears that it located in the unlabeled `photos`."""
    run.seed_torch("detector")
    network = DetectorNetwork(run.pretrained).to(run.device)
    if run.initial_model_directory:
        dataset = replace(dataset, show_crop_borders=True)
        batch = _sample_batch(run.make_random("statistics"), dataset, TILE_SIZE, STATISTICS_BATCH_SIZE)
        load_onnx_weights(network, run.initial_model_directory / LOCATOR_FILE, _augment_batch(run, batch)[0])
    else:
        dataset = _bootstrap_detector(run, network, dataset)
    freeze_slow_weights(network.body)
    dataset = replace(
        dataset,
        crops=locate_ears(run, "crop-poses", network, dataset.crops),
        scenes=locate_ears(run, "scene-poses", network, dataset.scenes, search=False),
    )
    dataset = add_photos(run, dataset, locate_ears(run, "photo-poses", network, photos))
    for index in range(MINING_ROUND_COUNT):
        negatives = mine_hard_negatives(
            run, f"negatives-{index + 1}", network, dataset.backgrounds, MINING_FRAME_COUNT, MIN_HARD_NEGATIVE_LOGIT
        )
        dataset = replace(dataset, hard_negatives=[*dataset.hard_negatives, *negatives])
        progress_range = index / MINING_ROUND_COUNT, (index + 1) / MINING_ROUND_COUNT
        _fit_detector(run, f"detector-mining-{index + 1}", network, dataset, MINING_ROUND_SCHEDULE, progress_range)
    return network, dataset


def _bootstrap_detector(run: TrainingRun, network: DetectorNetwork, dataset: DetectorDataset) -> DetectorDataset:
    """Train on the crops' rectangles, then on the detector's own labels. Return the relabeled `dataset`."""
    examples, crop_count = assign_sides(dataset.crops + dataset.scenes), len(dataset.crops)
    dataset = replace(dataset, crops=examples[:crop_count], scenes=examples[crop_count:])
    _fit_detector(run, "detector-initial", network, dataset, INITIAL_SCHEDULE)
    examples = relabel_examples(run, "relabeled-poses", network, dataset, examples)
    dataset = replace(dataset, crops=examples[:crop_count], scenes=examples[crop_count:], show_crop_borders=True)
    _fit_detector(run, "detector-self-training", network, dataset, SELF_TRAINING_SCHEDULE)
    return dataset


def _fit_detector(
    run: TrainingRun,
    name: str,
    network: DetectorNetwork,
    dataset: DetectorDataset,
    schedule: Schedule,
    progress_range: tuple[float, float] = (0, 1),
) -> None:
    schedule = run.scale_schedule(schedule)
    pose_weights = torch.tensor(POSE_LOSS_WEIGHTS, device=run.device)[:, None, None]

    def sample_step_batch(step: int) -> list[NDArray[Any]]:
        random = run.make_random(name, step)
        size = random.choice(TILE_SIZES)
        tile_count = max(2, schedule.batch_size * math.prod(TILE_SIZE) // math.prod(size))
        return _sample_batch(random, dataset, size, tile_count)

    def iterate_losses(steps: range) -> Iterator[Tensor]:
        for batch in run.map_parallel(sample_step_batch, steps):
            images, targets = _augment_batch(run, batch)
            yield _compute_loss(network(images), targets, pose_weights)

    fit_model(run, name, network, network.body, iterate_losses, schedule, progress_range)


def _sample_batch(random: Random, dataset: DetectorDataset, size: Size, tile_count: int) -> list[NDArray[Any]]:
    """Return one stacked array for each field of `Tile`."""
    tiles = [sample_tile(random, dataset, size) for _ in range(tile_count)]
    return [np.array(values) for values in zip(*tiles, strict=True)]


def _augment_batch(run: TrainingRun, batch: list[NDArray[Any]]) -> tuple[Tensor, Tensor]:
    """Return the augmented images and their targets."""
    images, targets, poses, depths = (torch.from_numpy(array).to(run.device).float() for array in batch)
    rows, columns = (torch.arange(0.5, side, device=run.device) for side in images.shape[1:])
    to_ear = poses.inverse()[:, :2, :, None, None]
    x, y = (to_ear[:, :, 0] * columns + to_ear[:, :, 1] * rows[:, None] + to_ear[:, :, 2]).chunk(2, dim=1)
    ear_heights = poses[:, :2, 1].norm(dim=1)[:, None, None, None]
    images = deform_images(images[:, None], ear_heights * MAX_DEFORMATION)
    images, occlusions = occlude_ears(images, x, y, depths[:, None, None, None])
    targets[:, detection_head.OCCLUSION] = occlusions[:, 0]
    return degrade_images(images, ear_heights / 35), targets


def _compute_loss(output: Tensor, target: Tensor, pose_weights: Tensor) -> Tensor:
    presence, side, occlusion = detection_head.PRESENCE, detection_head.SIDE, detection_head.OCCLUSION
    pose = slice(detection_head.X, side)
    is_positive, is_labeled = target[:, presence] > 0, target[:, presence] != IGNORED
    presence_loss = binary_cross_entropy_with_logits(output[:, presence], is_positive.float(), reduction="none")
    positive_loss = (
        (smooth_l1_loss(output[:, pose], target[:, pose], beta=0.05, reduction="none") * pose_weights).sum(1)
        + 0.7 * binary_cross_entropy_with_logits(output[:, side], target[:, side], reduction="none")
        + 2 * smooth_l1_loss(output[:, occlusion], target[:, occlusion], beta=0.1, reduction="none")
    )
    return (1.5 * presence_loss * is_labeled + positive_loss * is_positive).sum() / is_positive.sum().clamp(min=1)
