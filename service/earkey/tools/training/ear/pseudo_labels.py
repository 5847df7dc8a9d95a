"""Poses and hard negatives that a partly trained detector produces. Each result is checkpointed under `name`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import torch

from earkey.biometrics.ear.detection import Detector, detect_ears, refine_detection, select_best_detection
from earkey.biometrics.ear.detection_head import TILE_SIZE, Detection, decode_detections
from earkey.biometrics.ear.geometry import GrayImage, average_poses, get_pose_angle, make_pose, warp_image
from earkey.biometrics.ear.models import open_network, run_network
from earkey.tools.training.ear.backgrounds import sample_view
from earkey.tools.training.ear.dataset import Example, remove_ears
from earkey.tools.training.ear.detector_dataset import DetectorDataset, composite_example, sample_refinement_pose
from earkey.tools.training.ear.export import export_detector
from earkey.tools.training.ear.networks import DetectorNetwork
from earkey.tools.training.ear.run import Tensors, TrainingRun

RELABELING_VIEW_COUNT = 3
MIN_POSITIVE_LOGIT = 2.0  # Below it, a crop mostly shows the back of an ear, or is too blurred.
MAX_TILT = 1.2  # radians; training images are roughly upright, so a larger angle is a detection error
MINING_FRAME_SIZE = (120, 160)


def relabel_examples(
    run: TrainingRun, name: str, network: DetectorNetwork, dataset: DetectorDataset, examples: list[Example]
) -> list[Example]:
    """Replace each pose by the mean of the detector's predictions on random views."""

    def predict_pose(detector: Detector, index: int) -> Detection:
        random, example, poses = run.make_random(name, index), examples[index], []
        for _ in range(RELABELING_VIEW_COUNT):
            tile_pose = sample_refinement_pose(random, example)
            detection = next(
                decode_detections(detector(composite_example(random, dataset, example, tile_pose, TILE_SIZE)))
            )
            poses.append(example.pose @ np.linalg.inv(tile_pose) @ detection.pose)
        return replace(detection, pose=average_poses(poses))

    detections = _map_detector(run, name, network, predict_pose, len(examples))
    return [replace(example, pose=detection.pose) for example, detection in zip(examples, detections, strict=True)]


def locate_ears(
    run: TrainingRun, name: str, network: DetectorNetwork, examples: list[Example], *, search: bool = True
) -> list[Example]:
    """Detect each ear as the service does, or only refine its pose if not `search`. Drop uncertain detections."""

    def locate_ear(detector: Detector, index: int) -> Detection:
        image = examples[index].image
        if not search:
            return refine_detection(detector, image, examples[index].pose)
        if examples[index].is_cropped:
            return select_best_detection(detect_ears(detector, image))
        return max(detect_ears(detector, image), key=lambda detection: detection.presence)

    located = [
        replace(example, pose=detection.pose)
        for example, detection in zip(
            examples, _map_detector(run, name, network, locate_ear, len(examples)), strict=True
        )
        if detection.presence > MIN_POSITIVE_LOGIT and abs(get_pose_angle(detection.pose)) < MAX_TILT
    ]
    run.report(f"{name}: located {len(located)} of {len(examples)} ears")
    # A detector that misses most ears, as after a short trial run, is no better than the initial poses.
    return located if 2 * len(located) > len(examples) else examples


def add_photos(run: TrainingRun, dataset: DetectorDataset, photos: list[Example]) -> DetectorDataset:
    """Add located `photos` as scenes and, with the ear inpainted, as backgrounds."""

    def make_background(photo: Example) -> GrayImage:
        # At half resolution, because inpainting is slow.
        return remove_ears(np.asarray(cv2.pyrDown(photo.image)), [make_pose(0, 0, 0.5, 0.5) @ photo.pose])

    backgrounds = run.map_parallel(make_background, photos[::3])
    return replace(dataset, scenes=dataset.scenes + photos, backgrounds=[*dataset.backgrounds, *backgrounds])


def mine_hard_negatives(
    run: TrainingRun,
    name: str,
    network: DetectorNetwork,
    backgrounds: list[GrayImage],
    frame_count: int,
    min_logit: float,
) -> list[Example]:
    """Return the best detection above `min_logit` in each of `frame_count` random views of `backgrounds`.

    The search converges on the most ear-like structure (eyes, collars, knuckles), which random tiles rarely show.
    """
    images = run.make_random(name).choices(backgrounds, k=max(run.scale_count(frame_count), 8))

    def search_view(detector: Detector, index: int) -> Detection:
        view = sample_view(run.make_random(name, index), images[index], MINING_FRAME_SIZE, min_fraction=0.2)
        detection = select_best_detection(detect_ears(detector, warp_image(images[index], view, MINING_FRAME_SIZE)))
        return replace(detection, pose=view @ detection.pose)

    negatives = [
        Example(image, detection.pose, is_cropped=False)
        for image, detection in zip(images, _map_detector(run, name, network, search_view, len(images)), strict=True)
        if detection.presence > min_logit
    ]
    run.report(f"{name}: {len(negatives)} hard negatives in {len(images)} frames")
    return negatives


def _map_detector(
    run: TrainingRun, name: str, network: DetectorNetwork, function: Callable[[Detector, int], Detection], count: int
) -> list[Detection]:
    """Call `function` with the exported detector for each index below `count`."""

    def compute_detections() -> Tensors:
        detector = partial(run_network, open_network(export_detector(network)))
        detections = list(run.map_parallel(partial(function, detector), range(count)))
        return {
            "poses": torch.from_numpy(np.array([detection.pose for detection in detections])),
            "presences": torch.tensor([detection.presence for detection in detections]),
        }

    tensors = run.load_or_compute(name, compute_detections)
    pairs = zip(tensors["poses"].numpy(), tensors["presences"].tolist(), strict=True)
    return [Detection(pose, presence, occlusion=0) for pose, presence in pairs]
