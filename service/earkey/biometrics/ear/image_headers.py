"""Identifies an image file, and estimates the memory needed to decode it, without decoding it."""

import io
import struct
from dataclasses import dataclass
from typing import Literal

from PIL import BmpImagePlugin, WebPImagePlugin

from earkey.biometrics.ear.jpeg import parse_jpeg
from earkey.errors import UnusableSample

MAX_PNG_CHUNK_COUNT = 50_000  # Encoders write chunks of 8 kB or more. Each costs time.

_PNG_END_CHUNK = b"\0\0\0\0IEND\xae\x42\x60\x82"
# GIF, TIFF and raw, JPEG XL and 2000, PDF, SVG, WebM, and AVI or animated WebP
_UNSUPPORTED_SIGNATURES = (
    b"GIF8",
    b"II*\0",
    b"MM\0*",
    b"\xff\x0a",
    b"\0\0\0\x0c",
    b"%PDF",
    b"<svg",
    b"\x1aE\xdf\xa3",
    b"RIFF",
)
_BASE64_PREFIXES = (b"data:", b"/9j/", b"_9j_", b"iVBOR", b"UklGR")


@dataclass(frozen=True)
class ImageHeader:
    format: Literal["JPEG", "progressive JPEG", "PNG", "WebP", "BMP"]
    width: int
    height: int
    bytes_per_pixel: float  # of memory while decoding
    parts: list[bytes | memoryview]  # Joined, these are the decoder's input.
    exif: bytes


def parse_image_header(photo: bytes) -> ImageHeader:
    """Raise UnusableSample for an unsupported format, and the parser's own error for a malformed file."""
    if photo.startswith(b"\xff\xd8\xff"):
        return _parse_jpeg(photo)
    if photo.startswith(b"\x89PNG\r\n\x1a\n"):
        return _parse_png(photo)
    if photo.startswith(b"RIFF") and photo[8:12] == b"WEBP":
        with WebPImagePlugin.WebPImageFile(io.BytesIO(photo)) as webp:
            if not webp.is_animated:
                return ImageHeader("WebP", webp.width, webp.height, 8, [photo], webp.info.get("exif", b""))
    if photo.startswith(b"BM") and photo[6:10] == bytes(4):
        with BmpImagePlugin.BmpImageFile(io.BytesIO(photo)) as bitmap:
            return ImageHeader("BMP", bitmap.width, bitmap.height, 2, [photo], b"")
    if not photo:
        raise UnusableSample("empty_sample", "The photo is empty. Send the bytes of a JPEG, PNG or WebP file.")
    if photo[:64].lstrip(b"\"' \r\n").startswith(_BASE64_PREFIXES):
        raise UnusableSample("base64_image", "The photo is base64 text. Decode it and send the binary file.")
    if photo[4:8] == b"ftyp":
        detail = "HEIC, AVIF and video are not supported. Set the camera to JPEG, or convert the photo to JPEG."
        raise UnusableSample("unsupported_image", detail)
    if photo.startswith(_UNSUPPORTED_SIGNATURES):
        detail = "Only still JPEG, PNG, WebP and BMP images are supported. Send a JPEG."
        raise UnusableSample("unsupported_image", detail)
    raise UnusableSample("corrupt_image", "The file is not an image. Send the bytes of a JPEG, PNG or WebP file.")


def _parse_jpeg(photo: bytes) -> ImageHeader:
    jpeg = parse_jpeg(photo)
    if jpeg.buffered_bytes_per_pixel:
        bytes_per_pixel = jpeg.buffered_bytes_per_pixel
        return ImageHeader("progressive JPEG", jpeg.width, jpeg.height, bytes_per_pixel, jpeg.parts, jpeg.exif)
    return ImageHeader("JPEG", jpeg.width, jpeg.height, 0.15, jpeg.parts, jpeg.exif)  # Downscaled row by row.


def _parse_png(photo: bytes) -> ImageHeader:
    """Keep only the critical chunks, since others may decompress to any size. A missing IEND chunk is supplied."""
    view = memoryview(photo)
    parts: list[bytes | memoryview] = [view[:8]]
    position, exif = 8, b""
    for _ in range(MAX_PNG_CHUNK_COUNT):
        length, chunk_type = struct.unpack_from(">I4s", photo, position) if position + 8 <= len(photo) else (0, b"IEND")
        chunk = view[position : position + length + 12]
        position += length + 12
        if chunk_type in (b"IHDR", b"PLTE", b"IDAT"):
            parts.append(chunk)
        elif chunk_type == b"eXIf":
            exif = bytes(chunk[8:-4])
        elif chunk_type == b"IEND":
            width, height = struct.unpack_from(">II", parts[1], 8)
            return ImageHeader("PNG", width, height, 2, [*parts, _PNG_END_CHUNK], exif)
    raise ValueError(f"More than {MAX_PNG_CHUNK_COUNT} chunks.")
