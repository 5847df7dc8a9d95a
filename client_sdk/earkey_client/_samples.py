"""Encodes paths, bytes and arrays as multipart form parts."""

import json
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

from earkey_client._errors import make_input_error


@runtime_checkable
class Array(Protocol):
    """The subset of `numpy.ndarray` that this package uses, so that NumPy is not a dependency."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> Any: ...
    def tobytes(self) -> bytes: ...
    def tolist(self) -> Any: ...


type File = str | PathLike[str] | bytes
type Photo = File | Array  # An array is uint8: (height, width) grayscale, or (height, width, 3 or 4) RGB or RGBA.
type Gesture = File | Mapping[str, Any]  # A mapping is the wire format, and may contain arrays.
type Clip = File  # One JPEG of equal frames, stacked vertically.
type ClipTimes = File | Sequence[float] | Array  # One time per frame, on the gesture's clock and in its unit.
type Part = tuple[str, tuple[str | None, bytes]]

_PNG_COLOR_TYPES = {(): 0, (1,): 0, (3,): 2, (4,): 6}


def gesture_from_arrays(
    accelerometer: Any, gyroscope: Any = None, *, source: Literal["si", "android", "ios", "web", "web-ios"]
) -> dict[str, Any]:
    """Each stream is rows of t, x, y, z, as lists or an array, in the units of `source`."""
    return {"source": source, "accelerometer": accelerometer} | ({} if gyroscope is None else {"gyroscope": gyroscope})


def encode_fields(**fields: str | None) -> list[Part]:
    return [(name, (None, str(value).encode())) for name, value in fields.items() if value is not None]


def encode_samples(
    ears: Photo | Iterable[Photo] | None,
    gestures: Gesture | Iterable[Gesture],
    clips: Clip | Iterable[Clip] | None = None,
    clip_times: ClipTimes | Iterable[ClipTimes] | None = None,
) -> list[Part]:
    """Read all samples eagerly, so that a retry sends the same bytes. File names are not sent."""
    contents = {
        "ear": [_encode_png(ear) if isinstance(ear, Array) else _read_file("ear", ear) for ear in _to_list(ears)],
        "gesture": [_encode_gesture(gesture) for gesture in _to_list(gestures)],
        "clip": [_read_file("clip", clip) for clip in _to_list(clips)],
        "clip_times": [_encode_clip_times(times) for times in _list_clip_times(clip_times)],
    }
    if (clip_count := len(contents["clip"])) != (times_count := len(contents["clip_times"])):
        detail = f"Each clip requires one `clip_times`: got {clip_count} clips and {times_count} `clip_times`."
        raise make_input_error("clip_times", detail)
    return [(name, (name, content)) for name, values in contents.items() for content in values]


def _to_list(samples: Any) -> list[Any]:
    if samples is None:
        return []
    is_single = isinstance(samples, str | PathLike | bytes | Mapping) or (
        hasattr(samples, "shape") and len(samples.shape) < 4
    )
    return [samples] if is_single else list(samples)


def _list_clip_times(clip_times: Any) -> list[Any]:
    """A flat sequence of numbers is the times of one clip."""
    values = _to_list(clip_times.tolist() if isinstance(clip_times, Array) else clip_times)
    return [values] if values and not isinstance(values[0], Iterable | PathLike) else values


def _encode_gesture(gesture: Gesture) -> bytes:
    if isinstance(gesture, Mapping):
        return _encode_json("gesture", dict(gesture))
    return gesture.encode() if isinstance(gesture, str) and gesture.startswith("{") else _read_file("gesture", gesture)


def _encode_clip_times(times: Any) -> bytes:
    if isinstance(times, str) and times.startswith("["):
        return times.encode()
    if isinstance(times, str | PathLike | bytes):
        return _read_file("clip_times", times)
    return _encode_json("clip_times", list(times))


def _encode_json(part: str, value: Any) -> bytes:
    try:
        return json.dumps(value, separators=(",", ":"), default=lambda array: array.tolist()).encode()
    except AttributeError as error:
        raise make_input_error(part, f"`{part}` contains a {type(error.obj).__name__}, which is not JSON.") from None


def _read_file(part: str, file: object) -> bytes:
    if isinstance(file, bytes):
        return file
    if not isinstance(file, str | PathLike):
        hint = " For arrays of sensor readings, use gesture_from_arrays." if part == "gesture" else ""
        raise make_input_error(part, f"`{part}` must be a path or bytes, not {type(file).__name__}.{hint}")
    try:
        return Path(file).read_bytes()
    except OSError as error:
        raise make_input_error(part, f"Cannot read {str(file)[:200]}: {error.strerror}.") from None


def _encode_png(pixels: Array) -> bytes:
    """A minimal lossless encoder, because this package depends only on httpx."""
    color_type = _PNG_COLOR_TYPES.get(tuple(pixels.shape[2:]))
    if len(pixels.shape) < 2 or 0 in pixels.shape or color_type is None or str(pixels.dtype) != "uint8":
        raise make_input_error(
            "ear", "An `ear` array must be uint8, shaped (height, width) or (height, width, 3 or 4)."
        )
    (height, width), data = pixels.shape[:2], pixels.tobytes()
    stride = len(data) // height
    rows = b"".join(b"\0" + data[start : start + stride] for start in range(0, len(data), stride))
    header = struct.pack(">IIBBBBB", width, height, 8, color_type, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows, 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)
