"""Ear-free images, used as negatives and as backgrounds for compositing."""

import math
import string
from random import Random

import cv2
import numpy as np

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.geometry import Affine, GrayImage, Size, make_centered_pose, make_pose, warp_image

SIDE = 192


def generate_background(random: Random) -> GrayImage:
    """Return smooth noise, optionally overlaid with shapes, a grid, strands or text."""
    noise = _generate_noise(random, (random.choice([2, 3, 5, 9, 16, 32, 64, SIDE]),) * 2)
    image = (128 + noise * random.choice([3, 15, 40, 70])).clip(0, 255).astype(np.uint8)
    kind = random.choice(["plain", "shapes", "shapes", "grid", "strands", "text"])

    def sample_point() -> tuple[int, int]:
        return random.randrange(SIDE), random.randrange(SIDE)

    if kind == "shapes":
        for _ in range(random.randint(2, 30)):
            level, thickness = random.randrange(256), random.choice([cv2.FILLED, cv2.FILLED, 1, 3, 6])
            if random.random() < 0.5:
                cv2.rectangle(image, sample_point(), sample_point(), level, thickness)
            else:
                axes = random.randint(3, 50), random.randint(3, 50)
                cv2.ellipse(image, sample_point(), axes, random.randrange(180), 0, 360, level, thickness, cv2.LINE_AA)
    elif kind == "grid":
        image[:: random.randint(4, 50)] = image[:, :: random.randint(4, 200)] = random.randrange(256)
    elif kind == "strands":
        strands = _generate_noise(random, (random.randint(20, 60), 3))
        image = (random.triangular(5, 200, 20) + strands * random.uniform(2, 20)).clip(0, 255).astype(np.uint8)
    elif kind == "text":
        scale, level = random.uniform(0.4, 2), random.choice([0, 255])
        for y in range(10, SIDE, int(30 * scale)):
            line = "".join(random.choices(string.ascii_letters + string.digits + "    ", k=30))
            cv2.putText(image, line, (0, y), cv2.FONT_HERSHEY_SIMPLEX, scale, level, random.randint(1, 3))
    return image


def sample_view(random: Random, image: GrayImage, size: Size, min_fraction: float = 0.08) -> Affine:
    """Return a rotated view of `size` that spans between `min_fraction` of `image` and all of it."""
    height, width = image.shape
    step = math.exp(random.uniform(math.log(min_fraction), math.log(1.1))) * min(height, width) / min(size)
    x, y = random.triangular(0, width), random.triangular(0, height)
    view = make_pose(x, y, step * random.choice([-1, 1]), step, random.uniform(-math.pi, math.pi))
    return view @ np.linalg.inv(make_centered_pose(size, 1, 1))


def sample_patch(random: Random, backgrounds: list[GrayImage], size: Size) -> GrayImage:
    background = random.choice(backgrounds)
    return warp_image(background, sample_view(random, background, size), size, cv2.BORDER_REFLECT)


def _generate_noise(random: Random, grid_size: Size) -> Features:
    """Return unit-variance noise on a grid of `grid_size`, interpolated to SIDE x SIDE."""
    levels = np.frombuffer(random.randbytes(grid_size[0] * grid_size[1]), np.uint8).reshape(grid_size[::-1])
    noise = (levels.astype(np.float32) - 127.5) / 74
    return np.asarray(cv2.resize(noise, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC), np.float32)
