"""Parses the `clip` and `clip_times` parts."""

import math
import struct
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from earkey.biometrics.ear.jpeg import decode_jpeg, parse_jpeg
from earkey.errors import UnusableSample

MAX_CLIP_BYTES = 1024 * 1024
MAX_CLIP_TIMES_BYTES = 32 * 1024
MAX_FRAME_COUNT = 600
MAX_CLIP_HEIGHT = 32_000
MIN_FRAME_SIDE, MAX_FRAME_WIDTH = 24, 240
MAX_ASPECT_RATIO = 2.5

_MIN_DECODED_PIXEL_COUNT = 800  # of a frame; the JPEG decoder is faster at a half, a quarter or an eighth of the size
_TIMES = TypeAdapter(list[FiniteFloat])


@dataclass(frozen=True)
class Clip:
    frames: NDArray[np.uint8]  # (N, height, width), possibly at a reduced size
    timestamps: NDArray[np.float64]  # (N,) strictly increasing, on the gesture's clock and in its unit


def parse_clip(clip: bytes, clip_times: bytes) -> Clip:
    """Raise `UnusableSample` with the code `invalid_clip`. Of frames with one timestamp, only the first is kept."""
    timestamps = _parse_timestamps(clip_times)
    frames = _decode_frames(clip, len(timestamps))
    advances = np.diff(timestamps, prepend=-np.inf) > 0
    return Clip(frames[advances], timestamps[advances])


def _parse_timestamps(clip_times: bytes) -> NDArray[np.float64]:
    if len(clip_times) > MAX_CLIP_TIMES_BYTES:
        raise _make_error("clip_times", f"has {len(clip_times):,} bytes, and the limit is {MAX_CLIP_TIMES_BYTES:,}.")
    try:
        timestamps = np.array(_TIMES.validate_json(clip_times, strict=True))
    except ValidationError:
        raise _make_error("clip_times", "must be a JSON array of numbers, one for each frame.") from None
    if not 1 <= len(timestamps) <= MAX_FRAME_COUNT:
        raise _make_error("clip_times", f"has {len(timestamps):,} times. A clip has 1 to {MAX_FRAME_COUNT} frames.")
    if np.abs(timestamps).max() >= 1e20 or (np.diff(timestamps) < 0).any():
        raise _make_error("clip_times", "must be in ascending order, on the gesture's clock and in its unit.")
    return timestamps


def _decode_frames(clip: bytes, frame_count: int) -> NDArray[np.uint8]:
    if len(clip) > MAX_CLIP_BYTES:
        raise _make_error("clip", f"has {len(clip):,} bytes, and the limit is {MAX_CLIP_BYTES:,}.")
    if not clip.startswith(b"\xff\xd8\xff"):
        raise _make_error("clip", "is not a JPEG. Send the frames stacked vertically in one JPEG.")
    try:
        jpeg = parse_jpeg(clip)
        _check_dimensions(jpeg.width, jpeg.height, frame_count)
        max_downscale = math.isqrt(jpeg.width * jpeg.height // frame_count // _MIN_DECODED_PIXEL_COUNT)
        strip = decode_jpeg(b"".join(jpeg.parts), jpeg.width, jpeg.height, max_downscale)
    except ValueError, IndexError, struct.error:
        raise _make_error("clip", "is a damaged or truncated JPEG. Send the whole file.") from None
    # A downscaled frame may have a fractional height.
    frame_shape = (round(len(strip) / frame_count), strip.shape[1])
    resized = cv2.resize(strip, (frame_shape[1], frame_count * frame_shape[0]), interpolation=cv2.INTER_LINEAR)
    return np.asarray(resized, np.uint8).reshape(frame_count, *frame_shape)


def _check_dimensions(width: int, height: int, frame_count: int) -> None:
    if width > MAX_FRAME_WIDTH or height > MAX_CLIP_HEIGHT:
        raise _make_error(
            "clip",
            f"is {width} x {height} pixels, and the limit is {MAX_FRAME_WIDTH} x {MAX_CLIP_HEIGHT}. "
            "Stack frames of about 80 pixels in width vertically.",
        )
    frame_height, remainder = divmod(height, frame_count)
    if remainder:
        raise _make_error("clip", f'is {height} pixels high, which is no multiple of the {frame_count} "clip_times".')
    short_side, long_side = sorted((width, frame_height))
    if short_side < MIN_FRAME_SIDE or long_side > MAX_ASPECT_RATIO * short_side:
        raise _make_error(
            "clip",
            f'and its {frame_count} "clip_times" give frames of {width} x {frame_height} pixels. Each side must be at '
            f"least {MIN_FRAME_SIDE}, and at most {MAX_ASPECT_RATIO} times the other.",
        )


def _make_error(part: str, problem: str) -> UnusableSample:
    return UnusableSample("invalid_clip", f'"{part}" {problem}', part=part)
