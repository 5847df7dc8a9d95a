"""Decides whether a photo is a frame of a clip, or was taken between two of its frames."""

import cv2
import numpy as np
from numpy.typing import NDArray

from earkey.biometrics.liveness.pyramid import Pyramid, compute_correlations
from earkey.biometrics.liveness.tracking import ImageMotion, estimate_image_motion

_MIN_CORRELATION = 0.92
_DISPLACEMENT_TOLERANCE = 0.02  # frame diagonals
_CANDIDATE_COUNT = 4
_THUMBNAIL_SIDE = 80


def contains_photo(clip: Pyramid, aspect_ratio: float, motion: ImageMotion, photo: NDArray[np.uint8]) -> bool:
    """`aspect_ratio` is that of the clip's frames, and `motion` is between consecutive ones."""
    if _equals_frame(Pyramid.from_frames(_resize_to_square(photo)[None], aspect_ratio), clip):  # the common case
        return True
    views = _build_views(photo, aspect_ratio)
    if _equals_frame(views, clip):
        return True
    correlations = compute_correlations(views.coarse, clip.coarse)
    view_indices, frame_indices = np.divmod(correlations.argsort(axis=None)[-_CANDIDATE_COUNT:], len(clip.fine))
    alignment = estimate_image_motion(views[view_indices].interleave(clip[frame_indices]))
    # Another photo of the same ear aligns well too, but lies farther from a frame than the next frame does.
    steps = np.concatenate([[0], motion.displacement, [0]])
    max_displacement = np.maximum(steps[frame_indices], steps[frame_indices + 1]) + _DISPLACEMENT_TOLERANCE
    is_near = alignment.displacement[::2] <= max_displacement
    return bool((is_near & (alignment.correlation[::2] >= _MIN_CORRELATION)).any())


def _equals_frame(views: Pyramid, clip: Pyramid) -> bool:
    return bool(compute_correlations(views.fine, clip.fine).max() >= _MIN_CORRELATION)


def _resize_to_square(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(cv2.resize(image, (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), interpolation=cv2.INTER_LINEAR), np.uint8)


def _build_views(photo: NDArray[np.uint8], aspect_ratio: float) -> Pyramid:
    """Return every quarter turn and mirroring of `photo`, both stretched and center-cropped to `aspect_ratio`."""
    height, width = photo.shape
    squares = []
    for transposed, ratio in ((False, aspect_ratio), (True, 1 / aspect_ratio)):
        top, left = (max(0, int(excess / 2)) for excess in (height - width / ratio, width - height * ratio))
        for region in (photo, photo[top : height - top, left : width - left]):
            square = _resize_to_square(region)
            squares.append(square.T if transposed else square)
    views = Pyramid.from_frames(np.array(squares, np.uint8), aspect_ratio)
    fine, coarse = (
        np.concatenate([level[:, ::rows, ::columns] for rows in (1, -1) for columns in (1, -1)])
        for level in (views.fine, views.coarse)
    )
    return Pyramid(fine, coarse)
