"""Ear poses as 3x3 affine matrices, and image warping.

A pose maps ear coordinates to pixels. The ear spans -0.5 to 0.5 on both axes, and the y axis points to the lobe. The
sign of the determinant gives the side. Pixel edges have integer coordinates.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

type GrayImage = NDArray[np.uint8]  # (height, width)
type Affine = NDArray[np.float64]  # (3, 3)
type Size = tuple[int, int]  # width, height


def make_pose(x: float, y: float, width: float, height: float, angle: float = 0.0) -> Affine:
    """`angle` is in radians, clockwise on screen. A negative `width` mirrors."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[width * cos, -height * sin, x], [width * sin, height * cos, y], [0.0, 0.0, 1.0]])


def get_pose_height(pose: Affine) -> float:
    return math.hypot(pose[0, 1], pose[1, 1])


def get_pose_width(pose: Affine) -> float:
    """Return the width perpendicular to the y axis, negative for a mirrored pose."""
    return float(pose[0, 0] * pose[1, 1] - pose[0, 1] * pose[1, 0]) / get_pose_height(pose)


def get_pose_aspect(pose: Affine) -> float:
    return abs(get_pose_width(pose)) / get_pose_height(pose)


def get_pose_angle(pose: Affine) -> float:
    return math.atan2(-pose[0, 1], pose[1, 1])


def average_poses(poses: list[Affine]) -> Affine:
    """Return the mean pose without shear, on the majority side, or on the side of `poses[0]` in a tie."""
    mean = np.mean(poses, axis=0)
    widths = [get_pose_width(pose) for pose in poses]
    side = sum(math.copysign(1, width) for width in widths) or widths[0]
    width = math.copysign(sum(map(abs, widths)) / len(poses), side)
    return make_pose(mean[0, 2], mean[1, 2], width, sum(map(get_pose_height, poses)) / len(poses), get_pose_angle(mean))


def make_centered_pose(size: Size, width: float, height: float) -> Affine:
    return make_pose(size[0] / 2, size[1] / 2, width, height)


def compute_view_transform(pose: Affine, size: Size, height: float) -> Affine:
    """Return the view of `size` that shows the ear upright, centered, `height` pixels high and unstretched."""
    width = height * get_pose_aspect(pose)
    return pose @ make_pose(-size[0] / 2 / width, -size[1] / 2 / height, 1 / width, 1 / height)


def make_full_frame_pose(image: GrayImage) -> Affine:
    """Return the pose of an upright ear that fills the image."""
    height, width = image.shape
    return make_centered_pose((width, height), width, height)


def warp_image(image: GrayImage, view: Affine, size: Size, border: int = cv2.BORDER_REPLICATE) -> GrayImage:
    """Return an image whose pixel p shows `image` at `view @ p`."""
    (a, b, x), (c, d, y), _ = view.tolist()
    scale = 1.0
    # Bilinear sampling aliases when it downscales by more than about 1.5, so halve the image first.
    while math.hypot(b, d) * scale > 1.5 and min(image.shape) >= 2:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = np.asarray(cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA))
        scale /= 2
    # OpenCV gives integer coordinates to pixel centers.
    matrix = np.array([[a, b, x + (a + b - 1 / scale) / 2], [c, d, y + (c + d - 1 / scale) / 2]]) * scale
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(image, matrix, size, flags=flags, borderMode=border))
