"""Ray-traces what the front camera sees during a lift: a room, then a head that fills the frame.

The room and the head are textured spheres, so translation causes parallax. The ear photo is projected onto the head
from the final camera pose, which makes it the last frame of the clip.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from earkey.biometrics.gesture.parser import Signal
from earkey.tools.synthetic.lifts import IDLE_SECONDS, Lift

type Image = NDArray[np.uint8]
type Vectors = NDArray[np.float32]  # (3, height * width)

_FRAME_WIDTH = 80
_JPEG_QUALITY = 35
_ROOM_RADIUS, _HEAD_RADIUS, _EAR_DISTANCE = 2.5, 0.1, 0.05  # meters
_TEXTURE_SIDE = 256
_EXPOSURE_OFFSETS = (-0.007, 0.0, 0.007)  # seconds from a frame's time; their mean gives 20 ms of motion blur
_SENSOR_NOISE = 2.0  # gray levels


@dataclass(frozen=True)
class Scene:
    """Coordinates are the phone's at the end of the lift: x to the right, y to the top, z out of the screen."""

    room_texture: Image
    head_texture: Image
    photo: Image  # at the size of a frame
    focal_length: float  # pixels

    def render_frame(self, orientation: NDArray[np.float32], position: NDArray[np.float32]) -> Image:
        """Render from a camera with a (3, 3) `orientation` and a (3, 1) `position`."""
        height, width = self.photo.shape
        rays = orientation @ _get_camera_rays(width, height, self.focal_length)
        room_points, _ = _intersect_sphere(position, rays, _ROOM_RADIUS, from_inside=True)
        frame = self._sample_sphere(self.room_texture, room_points)
        head_center = np.array([[0], [0], [_EAR_DISTANCE + _HEAD_RADIUS]], np.float32)
        normals, on_head = _intersect_sphere(position - head_center, rays, _HEAD_RADIUS, from_inside=False)
        if not on_head.any():
            return frame
        head = self._sample_sphere(self.head_texture, normals)
        x, y, z = head_center + _HEAD_RADIUS * normals
        scale = self.focal_length / np.maximum(z, _EAR_DISTANCE)
        # Only the cap that faces the final pose is in the photo.
        columns = np.where(normals[2] < -_HEAD_RADIUS / head_center[2], (width - 1) / 2 - x * scale, -width)
        map_x, map_y = np.array([columns, (height - 1) / 2 - y * scale], np.float32).reshape(2, height, width)
        cv2.remap(self.photo, map_x, map_y, cv2.INTER_LINEAR, head, cv2.BORDER_TRANSPARENT)
        return np.where(on_head.reshape(height, width), head, frame)

    def _sample_sphere(self, texture: Image, directions: Vectors) -> Image:
        x, y, z = directions.reshape(3, *self.photo.shape)
        columns = (np.arctan2(x, z) / np.pi + 1) * _TEXTURE_SIDE
        rows = np.arccos(y.clip(-1, 1)) / np.pi * _TEXTURE_SIDE
        return np.asarray(cv2.remap(texture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP), np.uint8)


def render_frames(lift: Lift, photo: bytes, times: Signal, rng: np.random.Generator) -> Image:
    """Return (len(times), height, 80) gray frames. `times` are seconds from the start of the recording."""
    scene = _build_scene(photo, rng)
    exposure_times = (times[:, None] + _EXPOSURE_OFFSETS).ravel() - IDLE_SECONDS
    poses = lift.compute_poses(np.append(exposure_times, lift.seconds)).T
    orientations = Rotation.from_euler("ZXY", poses[:, 3:]).as_matrix()
    world_to_scene = orientations[-1].T
    positions = world_to_scene @ (poses[:-1, :3] - poses[-1, :3])[..., None]
    exposures = [
        scene.render_frame(orientation.astype(np.float32), position.astype(np.float32))
        for orientation, position in zip(world_to_scene @ orientations[:-1], positions, strict=True)
    ]
    frames = np.reshape(exposures, (len(times), -1, *scene.photo.shape)).mean(axis=1, dtype=np.float32)
    return (frames + _SENSOR_NOISE * rng.standard_normal(frames.shape, np.float32)).clip(0, 255).astype(np.uint8)


def encode_clip(frames: Image) -> bytes:
    """Stack (N, height, width) frames vertically in one JPEG."""
    strip = frames.reshape(-1, frames.shape[2])
    return cv2.imencode(".jpg", strip, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def _build_scene(photo: bytes, rng: np.random.Generator) -> Scene:
    pixels = np.asarray(cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_GRAYSCALE))
    size = (_FRAME_WIDTH, round(_FRAME_WIDTH * pixels.shape[0] / pixels.shape[1]))
    thumbnail = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    diagonal_field_of_view = np.radians(rng.uniform(70, 82))  # Any wider, and the head would not fill the last frame.
    focal_length = float(np.hypot(*size) / 2 / np.tan(diagonal_field_of_view / 2))
    return Scene(_draw_texture(rng, 140, 45), _draw_texture(rng, float(thumbnail.mean()), 20), thumbnail, focal_length)


def _draw_texture(rng: np.random.Generator, mean: float, deviation: float) -> Image:
    """Draw a dead-leaves texture: overlapping rectangles, large ones first."""
    texture = np.full((_TEXTURE_SIDE, 2 * _TEXTURE_SIDE), mean, np.uint8)
    sides = np.geomspace(80, 5, 500)[:, None] * rng.uniform(0.4, 1, (500, 2))
    corners = rng.uniform(-20, texture.shape[::-1], (500, 2))
    for box, gray in zip(np.hstack([corners, sides]).astype(int), rng.normal(mean, deviation, 500), strict=True):
        cv2.rectangle(texture, box.tolist(), (gray,), cv2.FILLED)
    return np.asarray(cv2.GaussianBlur(texture, (0, 0), 0.8), np.uint8)


@lru_cache(maxsize=1)
def _get_camera_rays(width: int, height: int, focal_length: float) -> Vectors:
    rows, columns = np.indices((height, width)).reshape(2, -1)
    rays = np.stack([(width - 1) / 2 - columns, (height - 1) / 2 - rows, np.full(rows.shape, focal_length)])
    return (rays / np.linalg.norm(rays, axis=0)).astype(np.float32)


def _intersect_sphere(
    origin: NDArray[np.float32], rays: Vectors, radius: float, *, from_inside: bool
) -> tuple[Vectors, NDArray[np.bool_]]:
    """Return the unit normal where each ray meets a sphere centered on zero, and whether it meets it."""
    closest_approach = -origin[:, 0] @ rays
    discriminant = closest_approach**2 + radius**2 - (origin**2).sum()
    half_chord = np.sqrt(np.maximum(discriminant, 0))
    distance = closest_approach + half_chord if from_inside else closest_approach - half_chord
    return (origin + distance * rays) / radius, (discriminant > 0) & (closest_approach + half_chord > 0)
