"""An acquired ear sample, its aligned crop and its stored form."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import cv2

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.geometry import Affine, GrayImage, Size, compute_view_transform, make_pose, warp_image

REGION_SIZE = (192, 240)  # the stored image
REGION_EAR_HEIGHT = 192.0  # pixels
REGION_JPEG_QUALITY = 90
CROP_EXTENT = (0.88, 0.94)  # fraction of a pose's width and height, since a pose includes a margin around the ear


@dataclass(frozen=True, eq=False)
class Ear:
    frame: GrayImage = field(repr=False)  # the whole image; never stored
    pose: Affine = field(repr=False)
    crop: GrayImage = field(repr=False)  # upright, and mirrored to the canonical side
    compute_embedding: Callable[[], Features] = field(repr=False)
    quality: float  # from 0 to 1, independent of any template

    @cached_property
    def embedding(self) -> Features:
        """Unit length. Computed on first use, because only one frame of a burst is matched."""
        return self.compute_embedding()

    def to_bytes(self) -> bytes:
        """Return the stored form: the upright ear with a margin, at its own aspect ratio, as a bare JPEG."""
        view = compute_view_transform(self.pose, REGION_SIZE, REGION_EAR_HEIGHT)
        region = warp_image(self.frame, view, REGION_SIZE)
        return cv2.imencode(".jpg", region, [cv2.IMWRITE_JPEG_QUALITY, REGION_JPEG_QUALITY])[1].tobytes()


def extract_crop(image: GrayImage, pose: Affine, size: Size, extent: tuple[float, float] = CROP_EXTENT) -> GrayImage:
    """Resample `extent` of the pose to `size`. The fixed aspect ratio compensates for most head yaw."""
    width, height = extent
    return warp_image(image, pose @ make_pose(-width / 2, -height / 2, width / size[0], height / size[1]), size)
