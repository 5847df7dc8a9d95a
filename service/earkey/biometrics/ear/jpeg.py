"""Parses and decodes JPEG strictly. libjpeg on its own would fill the damaged part of an image with gray."""

import re
import struct
from dataclasses import dataclass

import simplejpeg

from earkey.biometrics.ear.geometry import GrayImage

# Cameras write about ten scans and a few dozen segments (a depth map takes one for each 64 kB). Each costs time.
MAX_SCAN_COUNT = 40
MAX_SEGMENT_COUNT = 2_000

_SOS, _EOI, _APP0, _APP1 = 0xDA, 0xD9, 0xE0, 0xE1
_MARKER_PATTERN = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # A marker that has a length, or EOI.
_SEQUENTIAL_FRAME_MARKERS = {0xC0, 0xC1, 0xC9}
_PROGRESSIVE_FRAME_MARKERS = {0xC2, 0xCA}
_METADATA_MARKERS = {*range(_APP0, 0xEE), 0xEF, 0xFE}  # APP14 is kept, since it defines the color space.
_COEFFICIENT_COUNT = 64
# These replace fields that some encoders fill wrongly, and that the decoder would only warn about.
_JFIF_SEGMENT = b"\xff\xe0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0"
_SEQUENTIAL_SCAN_PARAMETERS = b"\0\x3f\0"

_EXTRANEOUS_BYTES_PATTERN = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
_READ_AHEAD_BYTES = 16  # The decoder does not count the padding that it had already buffered.


@dataclass(frozen=True)
class JpegStructure:
    width: int
    height: int
    buffered_bytes_per_pixel: float  # Of the coefficients that the decoder keeps for several scans; 0 for one scan.
    parts: list[bytes | memoryview]  # The file without its metadata.
    exif: bytes


def parse_jpeg(photo: bytes) -> JpegStructure:
    """Raise ValueError, IndexError or struct.error if the file is malformed. A missing EOI marker is supplied."""
    view = memoryview(photo)
    parts: list[bytes | memoryview] = [view[:2]]
    frame, exif, is_progressive, is_multiscan = b"", b"", False, False
    position, scan_count, coefficient_count = 2, 0, 0
    for _ in range(MAX_SEGMENT_COUNT):
        match = _MARKER_PATTERN.search(photo, position)
        if scan_count:
            parts.append(view[position : match.start() if match else None])
        if match is None or (marker := match[0][1]) == _EOI:  # Another picture or a video may follow EOI.
            break
        position = match.end() + struct.unpack_from(">H", photo, match.end())[0]
        segment = photo[match.end() + 2 : position]
        if marker in _METADATA_MARKERS:
            if marker == _APP0 and segment.startswith(b"JFIF\0") and not scan_count:
                parts.append(_JFIF_SEGMENT)
            elif marker == _APP1 and segment.startswith(b"Exif\0\0"):
                exif = exif or segment
        elif marker == _SOS:
            scan_count += 1
            parameters = segment[-3:] if is_progressive else _SEQUENTIAL_SCAN_PARAMETERS
            parts += [view[match.start() : position - 3], parameters]
            first, last, approximation = parameters
            if frame[6] in segment[1:-3:2] and not approximation & 15:  # The last bit of the first component.
                coefficient_count += last - first + 1
            is_multiscan = is_multiscan or is_progressive or segment[0] < frame[5]
            if not is_multiscan:  # The decoder finds the end of a single scan itself.
                parts.append(view[position:])
                break
        else:
            parts.append(view[match.start() : position])
            if marker in _SEQUENTIAL_FRAME_MARKERS or marker in _PROGRESSIVE_FRAME_MARKERS:
                if frame:
                    raise ValueError("More than one frame header.")
                frame, is_progressive = segment, marker in _PROGRESSIVE_FRAME_MARKERS
    else:
        raise ValueError(f"More than {MAX_SEGMENT_COUNT} segments.")
    if scan_count > MAX_SCAN_COUNT or coefficient_count < _COEFFICIENT_COUNT:
        raise ValueError(f"{scan_count} scans hold {coefficient_count} of {_COEFFICIENT_COUNT} coefficients.")
    height, width = struct.unpack_from(">HH", frame, 1)
    block_counts = [(factors >> 4) * (factors & 15) for factors in frame[7::3]]
    buffered_bytes_per_pixel = 2 * sum(block_counts) / max(1, *block_counts) if is_multiscan else 0
    return JpegStructure(width, height, buffered_bytes_per_pixel, [*parts, b"\xff\xd9"], exif)


def decode_jpeg(encoded: bytes, width: int, height: int, max_downscale: int) -> GrayImage:
    """Decode the joined `JpegStructure.parts`, downscaled by 1, 2, 4 or 8. Raise ValueError if the data is damaged."""
    if len(encoded) * 8 * _COEFFICIENT_COUNT < width * height:
        raise ValueError("Less than one bit for each block.")
    downscale = min(8, 1 << (max(1, max_downscale).bit_length() - 1))

    def decode(strict: bool) -> GrayImage:
        min_height, min_width = -(-height // downscale), -(-width // downscale)
        return simplejpeg.decode_jpeg(encoded, "GRAY", min_height=min_height, min_width=min_width, strict=strict)[
            ..., 0
        ]

    try:
        return decode(strict=True)
    except ValueError as error:
        match = _EXTRANEOUS_BYTES_PATTERN.search(str(error))
        if not match or not _is_padding(encoded, int(match[1])):
            raise
    return decode(strict=False)


def _is_padding(encoded: bytes, extraneous_count: int) -> bool:
    """Return whether the bytes that the decoder left before EOI are a run of one value, none of which it decoded.

    Damage also leaves bytes over: arbitrary ones, or the end of a run of zeros that replaced the lost data.
    """
    scans = encoded[: encoded.index(b"\xff\xd9", encoded.index(b"\xff\xda"))]
    run_length = len(scans) - len(scans.rstrip(scans[-1:]))
    return extraneous_count <= run_length <= extraneous_count + _READ_AHEAD_BYTES
