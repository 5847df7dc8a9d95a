"""Decodes a photo to a small, upright, gray frame, in bounded memory."""

import struct
import threading
import warnings
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from PIL import ExifTags, Image

from earkey.biometrics.ear.geometry import GrayImage
from earkey.biometrics.ear.image_headers import ImageHeader, parse_image_header
from earkey.biometrics.ear.jpeg import decode_jpeg
from earkey.errors import EarkeyError, UnusableSample

FRAME_SIDE = 320  # Larger photos are downscaled toward this long side, at which an ear a third as high fills a crop.
MAX_PIXEL_COUNT = 210_000_000  # The largest phone sensors have 200 million.
MAX_SIDE = 32_000
MAX_DECODING_BYTES = 104_000_000  # Enough for a PNG of 50 megapixels.

# Photos that need more memory than one of these limits share one decoding thread, which bounds the process's memory.
# A lock would not do: the allocator keeps a part of what each thread has freed. With two size classes, a photo of a few
# megapixels never waits behind the largest ones.
SIZE_CLASS_BYTES = (4_000_000, 24_000_000)
# For each size class. A waiting photo blocks its caller's thread, so this leaves other threads to ordinary photos.
MAX_PENDING_LARGE_PHOTOS = 6

_MAX_EXIF_BYTES = 1 << 16  # As in a JPEG segment.
_DECODER_ERRORS = (OSError, SyntaxError, ValueError, IndexError, EOFError, struct.error, cv2.error)
# By EXIF orientation: whether to transpose, then the steps through rows and through columns.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}

_large_photo_executors = [ThreadPoolExecutor(1, thread_name_prefix="large-photo") for _ in SIZE_CLASS_BYTES]
_large_photo_slots = [threading.BoundedSemaphore(MAX_PENDING_LARGE_PHOTOS) for _ in SIZE_CLASS_BYTES]

warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")  # About damaged EXIF.


def decode_image(photo: bytes, side: int = FRAME_SIDE) -> GrayImage:
    """Downscale by a whole factor, to a long side of at least `side`.

    Raise UnusableSample for a bad photo, and EarkeyError `overloaded` if too many large photos are pending.
    """
    try:
        header = parse_image_header(photo)
        _check_size(header)
        size_class = bisect_left(SIZE_CLASS_BYTES, header.width * header.height * header.bytes_per_pixel) - 1
        frame = _decode_large_frame(header, side, size_class) if size_class >= 0 else _decode_frame(header, side)
    except _DECODER_ERRORS:
        # The decoder's own message may quote the file.
        raise UnusableSample("corrupt_image", "The photo is damaged or truncated. Send the whole file again.") from None
    is_transposed, row_step, column_step = _ORIENTATIONS.get(_read_orientation(header.exif), (False, 1, 1))
    return np.ascontiguousarray((frame.T if is_transposed else frame)[::row_step, ::column_step])


def _check_size(header: ImageHeader) -> None:
    max_pixel_count = min(MAX_PIXEL_COUNT, MAX_DECODING_BYTES / header.bytes_per_pixel)
    if header.width * header.height > max_pixel_count or max(header.width, header.height) > MAX_SIDE:
        raise UnusableSample(
            "image_too_large",
            f"The photo is {header.width} x {header.height} pixels. The limit for this {header.format} is "
            f"{int(max_pixel_count / 1e6)} megapixels and {MAX_SIDE} a side. Send a smaller one: 480 x 640 is enough.",
        )


def _decode_large_frame(header: ImageHeader, side: int, size_class: int) -> GrayImage:
    if not _large_photo_slots[size_class].acquire(blocking=False):
        detail = f"{MAX_PENDING_LARGE_PHOTOS} large photos are already being decoded. Retry, or send a 480 x 640 JPEG."
        raise EarkeyError("overloaded", detail, retry_after=1)
    try:
        return _large_photo_executors[size_class].submit(_decode_frame, header, side).result()
    finally:
        _large_photo_slots[size_class].release()


def _decode_frame(header: ImageHeader, side: int) -> GrayImage:
    encoded = b"".join(header.parts)
    if "JPEG" in header.format:
        pixels = decode_jpeg(encoded, header.width, header.height, max(header.width, header.height) // side)
    else:
        pixels = _decode_with_opencv(encoded)
    factor = min(max(pixels.shape) // side, min(pixels.shape))
    if factor < 2:
        return pixels
    return np.asarray(cv2.resize(pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA))


def _decode_with_opencv(encoded: bytes) -> GrayImage:
    # OpenCV converts to gray row by row, whereas Pillow would first hold four bytes for each pixel.
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise ValueError("OpenCV could not decode the image.")
    return np.asarray(pixels)


def _read_orientation(exif: bytes) -> int:
    """Return 1 if the tag is absent or damaged, which is no reason to refuse a photo."""
    if not exif:
        return 1
    try:
        tags = Image.Exif()
        tags.load(exif[:_MAX_EXIF_BYTES])
        return int(tags.get(ExifTags.Base.Orientation, 1))
    except (*_DECODER_ERRORS, TypeError, OverflowError):
        return 1
