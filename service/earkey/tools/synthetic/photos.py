"""Renders a photo of an ear model. Each sample has its own lighting, framing and hair."""

import cv2
import numpy as np
from numpy.typing import NDArray

from earkey.tools.synthetic.ears import EAR_PIXELS, HEIGHT, WIDTH, EarModel, Plane, generate_ear_model

_STRAND_COUNT = 120
# The ear varies little between samples, so that genuine probes are accepted. The shading and the outer hair vary more,
# so that two samples are not classified as a replay.
_DISTANCE_FROM_EAR = np.hypot(*np.meshgrid(np.linspace(-1.8, 1.8, 14), np.linspace(-1.6, 1.6, 18)))
_SHADOW_DEVIATION = np.interp(_DISTANCE_FROM_EAR, (0.95, 1.4), (0.015, 0.11))


def render_photo(seed: int, sample_index: int, size: tuple[int, int]) -> bytes:
    rng = np.random.default_rng([seed, sample_index, 4])
    model = generate_ear_model(seed)
    shading = _compute_shading(model.height, rng)
    image = np.asarray(cv2.multiply(model.albedo, cv2.merge([shading] * 3), dtype=cv2.CV_8U), np.uint8)
    _draw_hair(image, model, np.random.default_rng([seed, 5]), (1.1, 1.3))
    _draw_hair(image, model, rng, (1.22, 1.9))
    return cv2.imencode(".jpg", _apply_camera_view(image, size, rng), [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def _compute_shading(height: Plane, rng: np.random.Generator) -> Plane:
    """Return the shading from a directional light above, ambient light and random shadows."""
    x, y = rng.uniform(0.2, 0.4), rng.uniform(-0.5, -0.3)
    dx, dy = cv2.Sobel(height, -1, 1, 0, scale=1 / 8), cv2.Sobel(height, -1, 0, 1, scale=1 / 8)
    diffuse = np.maximum((1 - x * dx - y * dy) / np.sqrt((1 + dx * dx + dy * dy) * (1 + x * x + y * y)), 0)
    patches = rng.normal(1, _SHADOW_DEVIATION).astype(np.float32)
    shadows = cv2.resize(patches, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return (0.4 + 0.62 * diffuse) * shadows * rng.uniform(0.9, 1.05)


def _draw_hair(
    image: NDArray[np.uint8], model: EarModel, rng: np.random.Generator, radius_range: tuple[float, float]
) -> None:
    """Draw strands from the temple, over the ear and down behind it."""
    angles = rng.uniform(-3.2, 0.3, (_STRAND_COUNT, 1)) + np.linspace(0, 0.7, 6)
    root_radii = rng.uniform(*radius_range, (_STRAND_COUNT, 1))
    radii = root_radii + rng.normal(0.05, 0.06, (_STRAND_COUNT, 1)) * np.linspace(0, 1, 6)
    strands = np.stack([0.44 * radii * np.cos(angles) + 0.03, 0.52 * radii * np.sin(angles) - 0.08], axis=-1)
    pixels = (strands * EAR_PIXELS + (WIDTH / 2, HEIGHT / 2)).astype(np.int32)
    for group, thickness, brightness in zip(np.array_split(pixels, [30, 80]), (5, 1, 1), (0.8, 1.5, 0.5), strict=True):
        cv2.polylines(image, list(group), False, [brightness * channel for channel in model.hair_color], thickness)


def _apply_camera_view(image: NDArray[np.uint8], size: tuple[int, int], rng: np.random.Generator) -> NDArray[np.uint8]:
    width, height = size
    zoom = min(width / WIDTH, height / HEIGHT) * rng.uniform(1.28, 1.45)
    view = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), rng.uniform(-6, 6), zoom)
    view[:, 0] = view[:, 0] * rng.normal(1, 0.015)  # Foreshortening by a small yaw of the head.
    view[:, 2] = (width / 2, height / 2) - view[:, :2] @ (rng.uniform(-11, 11, 2) + np.array([WIDTH, HEIGHT]) / 2)
    return np.asarray(cv2.warpAffine(image, view, size, borderMode=cv2.BORDER_REFLECT), np.uint8)
