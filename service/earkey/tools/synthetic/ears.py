"""Generates a subject's ear as a height map and an albedo map. The face is to the left."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

type Plane = NDArray[np.float32]
type Points = NDArray[np.float64]  # (N, 2) x and y in ear heights, from the ear's center

WIDTH, HEIGHT = 232, 300
EAR_PIXELS = 168  # the ear's height

_HELIX = [(-0.02, -0.04), (-0.15, -0.1), (-0.21, -0.22), (-0.16, -0.41), (0.03, -0.5), (0.22, -0.4), (0.29, -0.17),
          (0.24, 0.06), (0.13, 0.24)]  # fmt: skip
_LOBE = [(0.09, 0.42), (-0.06, 0.53), (-0.2, 0.44), (-0.22, 0.25), (-0.25, 0.0)]
_ANTIHELIX = [(-0.03, 0.21), (0.1, 0.13), (0.16, -0.03), (0.12, -0.17)]
_UPPER_CRUS = [(0.11, -0.28), (0.02, -0.38)]
_LOWER_CRUS = [(0.0, -0.21), (-0.14, -0.22)]
_CONCHA = [(-0.15, -0.16), (0.04, -0.17), (0.12, -0.02), (0.06, 0.13), (-0.06, 0.15), (-0.12, 0.27), (-0.19, 0.14)]
_TRAGUS = [(-0.23, -0.03), (-0.16, 0.07), (-0.21, 0.18)]


@dataclass(frozen=True)
class EarModel:
    height: Plane  # (HEIGHT, WIDTH) in pixels
    albedo: Plane  # (HEIGHT, WIDTH, 3) BGR
    hair_color: tuple[float, ...]  # BGR


@lru_cache(maxsize=32)  # 1.1 MB each
def generate_ear_model(seed: int) -> EarModel:
    rng = np.random.default_rng([seed, 3])
    stretch = np.array([[rng.uniform(0.92, 1.18), 0], [rng.uniform(-0.2, 0.1), 1]])
    frequencies, phases, amplitudes = (
        rng.normal(0, 5, (2, 6)),
        rng.uniform(0, 2 * np.pi, 6),
        rng.normal(0, 0.011, (6, 2)),
    )

    def warp_points(points: list[tuple[float, float]]) -> Points:
        """Apply the subject's smooth warp, shared by all parts, which preserves their layout."""
        template = np.array(points)
        return (rng.normal(template, 0.011) + np.sin(template @ frequencies + phases) @ amplitudes) @ stretch

    helix, antihelix, concha = warp_points(_HELIX), warp_points(_ANTIHELIX), warp_points(_CONCHA)
    lobe = warp_points([(x, 0.25 + (y - 0.25) * length) for length in [rng.uniform(0.7, 1.15)] for x, y in _LOBE])
    helix_width, antihelix_width = rng.uniform(0.05, 0.095), rng.uniform(0.05, 0.09)
    pinna = _draw_area(np.concatenate([helix[2:], lobe]), 1.0)
    concha_mask = _draw_area(concha, 2.5)
    canal = _draw_area(warp_points([(-0.17, 0.0), (-0.08, 0.02), (-0.07, 0.12), (-0.17, 0.15)]), 2.5)
    ridges = np.maximum.reduce(
        [
            rng.uniform(7, 10) * _draw_ridge(helix[1:], helix_width),
            rng.uniform(4, 8) * _draw_ridge(np.concatenate([antihelix, warp_points(_UPPER_CRUS)]), antihelix_width),
            rng.uniform(4, 7)
            * _draw_ridge(np.concatenate([antihelix[2:], warp_points(_LOWER_CRUS)]), 0.6 * antihelix_width),
            rng.uniform(6, 8) * _draw_area(np.concatenate([helix[-1:], lobe[:-1], antihelix[:1]]), 4),
        ]
    )
    height = 7 * pinna + ridges - rng.uniform(11, 16) * concha_mask - 9 * canal
    height += rng.uniform(4, 8) * _draw_ridge(helix[:3], 0.7 * helix_width) * concha_mask  # the root of the helix
    height += rng.uniform(3, 7) * _draw_ridge(
        antihelix[0] + warp_points([(-0.02, -0.03), (0.04, -0.04)]), 0.08
    )  # antitragus
    front = np.clip((np.arange(WIDTH, dtype=np.float32) - WIDTH / 2) / EAR_PIXELS * -7 - 0.7, 0, 1)
    cheek = front * np.clip((np.arange(HEIGHT, dtype=np.float32)[:, None] - HEIGHT / 2) / EAR_PIXELS * 7 + 1, 0, 1)
    height += _blur_plane(cheek, 4) * (7 - height)  # The ear has no edge in front: it blends into the cheek.
    tragus = _draw_ridge(warp_points(_TRAGUS), rng.uniform(0.07, 0.11))
    height += tragus * (rng.uniform(9, 12) - height)

    skin = np.array([150, 178, 228]) + rng.uniform() * np.array([-80, -82, -78])
    redness = 1 - pinna[..., None] * rng.uniform(0.02, 0.09) * np.array([1, 1.1, 0])
    occlusion = np.clip(_blur_plane(height, 7) - height, 0, None) / 11 + 0.18 * concha_mask + 0.8 * canal * (1 - tragus)
    skin_texture = 1 + 0.12 * _blur_plane(rng.standard_normal(height.shape, np.float32), 2)
    # Ambient occlusion, stronger for blue and green as in skin.
    albedo = skin * redness * skin_texture[..., None] * np.exp(-occlusion[..., None] * np.array([1.5, 1.45, 1.05]))
    hair_color = rng.uniform(0.25, 1) ** 2 * np.array([55, 80, 115]) + 12
    return EarModel(height.astype(np.float32), albedo.astype(np.float32), tuple(hair_color.tolist()))


def _blur_plane(plane: Plane, sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma), np.float32)


def _smooth_polygon(points: Points, closed: bool) -> NDArray[np.int32]:
    """Smooth a polygon with Chaikin's algorithm, and return pixel coordinates."""
    for _ in range(3):
        path = np.concatenate([points, points[:1]]) if closed else points
        cuts = np.stack([0.75 * path[:-1] + 0.25 * path[1:], 0.25 * path[:-1] + 0.75 * path[1:]], axis=1).reshape(-1, 2)
        points = cuts if closed else np.concatenate([points[:1], cuts, points[-1:]])
    return np.round(points * EAR_PIXELS + (WIDTH / 2, HEIGHT / 2)).astype(np.int32)


def _draw_area(points: Points, sigma: float) -> Plane:
    plane = np.zeros((HEIGHT, WIDTH), np.float32)
    cv2.fillPoly(plane, [_smooth_polygon(points, closed=True)], (1,))
    return _blur_plane(plane, sigma)


def _draw_ridge(points: Points, width: float) -> Plane:
    plane = np.zeros((HEIGHT, WIDTH), np.float32)
    cv2.polylines(plane, [_smooth_polygon(points, closed=False)], False, (1,), round(width * EAR_PIXELS))
    return _blur_plane(plane, width * EAR_PIXELS / 5)
