import base64
import io
import struct
import subprocess
import sys
import threading
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor, as_completed

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps, PngImagePlugin

from earkey.biometrics.ear import decoding
from earkey.biometrics.ear.decoding import MAX_PENDING_LARGE_PHOTOS, decode_image
from earkey.errors import UnusableSample
from earkey.tools.synthetic import SyntheticSubject

PHOTO = Image.open(io.BytesIO(SyntheticSubject(1).make_photo(0)))
GRAY_PIXELS = np.asarray(PHOTO.convert("L"))
END_MARKER = b"\xff\xd9"


def encode_image(image, format="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


JPEG = encode_image(PHOTO)
PROGRESSIVE_JPEG = encode_image(PHOTO, progressive=True)
PNG = encode_image(PHOTO, "PNG", compress_level=1)
WEBP = encode_image(PHOTO, "WEBP", method=0)


def get_error_code(photo):
    with pytest.raises(UnusableSample) as caught:
        decode_image(photo)
    return caught.value.code


def overwrite_bytes(data, offset, replacement):
    return data[:offset] + replacement + data[offset + len(replacement) :]


def set_jpeg_size(jpeg, width, height):
    offset = jpeg.index(b"\xff\xc2" if b"\xff\xc2" in jpeg else b"\xff\xc0") + 5
    return overwrite_bytes(jpeg, offset, struct.pack(">HH", height, width))


def make_png_chunk(chunk_type, body):
    return struct.pack(">I", len(body)) + chunk_type + body + struct.pack(">I", zlib.crc32(chunk_type + body))


def make_black_png(width, height, row_count):
    compressor = zlib.compressobj(1)
    pixels = b"".join(compressor.compress(bytes(1 + width)) for _ in range(row_count)) + compressor.flush()
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    chunks = map(make_png_chunk, (b"IHDR", b"IDAT", b"IEND"), (header, pixels, b""), strict=True)
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def truncate_webp_and_fix_sizes(webp):
    body = webp[20 : len(webp) // 4 * 2]
    return b"RIFF" + struct.pack("<I", len(body) + 12) + webp[8:16] + struct.pack("<I", len(body)) + body


VALID_FILES = {
    "progressive": lambda: PROGRESSIVE_JPEG,
    "grayscale": lambda: encode_image(PHOTO.convert("L")),
    "cmyk": lambda: encode_image(PHOTO.convert("CMYK")),
    "rgb": lambda: encode_image(PHOTO, keep_rgb=True),
    "multi_picture": lambda: encode_image(PHOTO, "MPO", save_all=True, append_images=[ImageOps.invert(PHOTO)]),
    "motion_photo": lambda: PROGRESSIVE_JPEG + b"\0\0\0\x18ftypmp42" + b"\xff\xda\0\2" * 500,
    "restart_markers": lambda: encode_image(PHOTO, progressive=True, restart_marker_blocks=1),
    "exif_offset_out_of_range": lambda: encode_image(PHOTO, exif=b"Exif\0\0II*\0\xff\xff\xff\x7f"),
    "exif_without_header": lambda: encode_image(PHOTO, exif=b"Exif\0\0nonsense"),
    "12_megapixels": lambda: encode_image(PHOTO.resize((3024, 4032), Image.Resampling.NEAREST)),
    "png_with_alpha": lambda: encode_image(PHOTO.convert("RGBA"), "PNG", compress_level=1),
    "png_with_palette": lambda: encode_image(PHOTO.quantize(), "PNG"),
    "png_16_bit": lambda: encode_image(Image.fromarray(GRAY_PIXELS.astype(np.uint16) * 257), "PNG", compress_level=1),
    "webp": lambda: WEBP,
    "lossless_webp": lambda: encode_image(PHOTO.convert("RGBA"), "WEBP", lossless=True, quality=0, method=0),
    "bmp": lambda: encode_image(PHOTO, "BMP"),
}


@pytest.mark.parametrize("kind", VALID_FILES)
@pytest.mark.filterwarnings("ignore::UserWarning:PIL.TiffImagePlugin")
def test_valid_file_decodes_to_the_photo(kind):
    frame = decode_image(VALID_FILES[kind]())
    assert frame.shape in {(320, 240), (504, 378)}
    resized = cv2.resize(frame, GRAY_PIXELS.shape[::-1], interpolation=cv2.INTER_AREA)
    assert np.abs(resized - GRAY_PIXELS.astype(int)).mean() < 3


SCAN_OFFSET = JPEG.index(b"\xff\xda")
HARMLESS_DEFECTS = {
    "jpeg_without_end_marker": (JPEG, JPEG[:-2]),
    "jpeg_with_half_an_end_marker": (JPEG, JPEG[:-1]),
    "progressive_jpeg_without_end_marker": (PROGRESSIVE_JPEG, PROGRESSIVE_JPEG[:-2]),
    "fill_bytes_before_a_marker": (JPEG, JPEG[:2] + b"\xff" * 50_000 + JPEG[2:]),
    "garbage_between_segments": (JPEG, JPEG[:SCAN_OFFSET] + b"abc" + JPEG[SCAN_OFFSET:]),
    "padding_before_end_marker": (JPEG, JPEG[:-2] + bytes(500) + END_MARKER),
    "padding_in_place_of_end_marker": (JPEG, JPEG[:-2] + bytes(500)),
    "unknown_jfif_version": (JPEG, overwrite_bytes(JPEG, 11, b"\x09")),
    "zeroed_scan_parameters": (JPEG, overwrite_bytes(JPEG, SCAN_OFFSET + 11, bytes(3))),
    "png_without_end_chunk": (PNG, PNG[:-12]),
    "png_with_half_an_end_chunk": (PNG, PNG[:-6]),
    "png_with_trailing_bytes": (PNG, PNG + bytes(99)),
    "webp_with_trailing_bytes": (WEBP, WEBP + bytes(99)),
}


@pytest.mark.parametrize("kind", HARMLESS_DEFECTS)
def test_defect_outside_pixel_data_gives_identical_frame(kind):
    clean, defective = HARMLESS_DEFECTS[kind]
    assert np.array_equal(decode_image(defective), decode_image(clean))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    photo = encode_image(PHOTO.reduce(4), format, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(photo))).convert("L"))
    assert np.abs(decode_image(photo) - expected.astype(int)).mean() < 1.5


def test_metadata_that_expands_is_not_loaded():
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", "a" * 9_000_000, zip=True)
    overlapping_tags = b"".join(struct.pack("<HHII", 1000 + tag, 1, 48_000, 8) for tag in range(4000))
    exif = b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", 4000) + overlapping_tags + bytes(4)
    photo = encode_image(PHOTO, "PNG", pnginfo=text, exif=exif, compress_level=1)
    tracemalloc.start()
    try:
        frame = decode_image(photo)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert np.array_equal(frame, decode_image(PNG))


MIDDLE = len(JPEG) // 2
LAST_SCAN_OFFSET = PROGRESSIVE_JPEG.rindex(b"\xff\xda")
DAMAGED_FILES = {
    "text": lambda: b"BMW is no bitmap",
    "truncated_jpeg": lambda: JPEG[:MIDDLE],
    "truncated_jpeg_with_end_marker": lambda: JPEG[:MIDDLE] + END_MARKER,
    "truncated_jpeg_filled_with_zeros": lambda: JPEG[:MIDDLE] + bytes(1_000_000),
    "jpeg_with_bytes_missing": lambda: JPEG[:MIDDLE] + JPEG[MIDDLE + 1000 :],
    "jpeg_with_bytes_repeated": lambda: JPEG[:MIDDLE] + JPEG[MIDDLE - 1000 :],
    "jpeg_with_bytes_zeroed": lambda: overwrite_bytes(JPEG, MIDDLE, bytes(1000)),
    "truncated_progressive_jpeg": lambda: PROGRESSIVE_JPEG[:5000] + END_MARKER,
    "progressive_jpeg_without_last_scan": lambda: PROGRESSIVE_JPEG[:LAST_SCAN_OFFSET] + END_MARKER,
    "jpeg_with_fewer_pixels_than_declared": lambda: set_jpeg_size(JPEG, 14_000, 14_000),
    "jpeg_with_too_many_segments": lambda: JPEG[:2] + b"\xff\xfe\0\2" * 5000 + JPEG[2:],
    "jpeg_with_too_many_scans": lambda: PROGRESSIVE_JPEG[:-2] + PROGRESSIVE_JPEG[LAST_SCAN_OFFSET:-2] * 100,
    "truncated_png": lambda: PNG[: len(PNG) // 2],
    "truncated_png_with_end_chunk": lambda: PNG[: PNG.rindex(b"IDAT") - 4] + PNG[-12:],
    "png_with_rows_missing": lambda: make_black_png(99, 99, 50),
    "png_with_bytes_zeroed": lambda: overwrite_bytes(PNG, len(PNG) // 2, bytes(10)),
    "truncated_webp": lambda: WEBP[:2000],
    "truncated_webp_with_consistent_sizes": lambda: truncate_webp_and_fix_sizes(WEBP),
    "truncated_lossless_webp": lambda: truncate_webp_and_fix_sizes(VALID_FILES["lossless_webp"]()),
    "truncated_bmp": lambda: encode_image(PHOTO, "BMP")[:400_000],
}


@pytest.mark.parametrize("kind", DAMAGED_FILES)
def test_damaged_file_is_refused(kind):
    assert get_error_code(DAMAGED_FILES[kind]()) == "corrupt_image"


UNUSABLE_FILES = {
    "empty": (lambda: b"", "empty_sample"),
    "heic": (lambda: b"\0\0\0\x18ftypheic" + bytes(100), "unsupported_image"),
    "gif": (lambda: encode_image(PHOTO.reduce(8), "GIF"), "unsupported_image"),
    "animation": (
        lambda: encode_image(PHOTO.reduce(8), "WEBP", save_all=True, append_images=[PHOTO.reduce(8).rotate(9)]),
        "unsupported_image",
    ),
    "base64": (lambda: base64.b64encode(JPEG), "base64_image"),
    "data_url": (lambda: b"data:image/png;base64,iVBOR", "base64_image"),
    "huge_jpeg": (lambda: set_jpeg_size(JPEG, 65_000, 65_000), "image_too_large"),
    "huge_progressive_jpeg": (lambda: set_jpeg_size(PROGRESSIVE_JPEG, 9000, 9000), "image_too_large"),
    "huge_png": (lambda: make_black_png(9000, 9000, 1), "image_too_large"),
    "tall_png": (lambda: make_black_png(1, 1_000_000, 1), "image_too_large"),
}


@pytest.mark.parametrize("kind", UNUSABLE_FILES)
def test_unusable_file_is_refused_with_its_code(kind):
    make_file, expected_code = UNUSABLE_FILES[kind]
    assert get_error_code(make_file()) == expected_code


SMALL_FILES = [encode_image(PHOTO.reduce(16), format) for format in ("JPEG", "PNG", "WEBP", "BMP")]
SMALL_FILES.append(encode_image(PHOTO.reduce(16), progressive=True))


@settings(derandomize=True, max_examples=250, deadline=None)
@given(
    st.sampled_from(SMALL_FILES), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4), st.data()
)
def test_mutated_file_decodes_or_is_refused(photo, mutations, data):
    mutated = bytearray(photo)
    for offset, value in mutations:
        mutated[offset % len(mutated)] = value
    length = data.draw(st.just(len(photo)) | st.integers(1, len(photo)))
    try:
        frame = decode_image(bytes(mutated[:length]))
    except UnusableSample as error:
        assert error.code in {"corrupt_image", "unsupported_image", "image_too_large"}
    else:
        assert frame.ndim == 2
        assert frame.size > 0


@pytest.mark.parametrize("photo", SMALL_FILES, ids=["jpeg", "png", "webp", "bmp", "progressive"])
@pytest.mark.parametrize("suffix", [b"", END_MARKER])
def test_every_truncation_is_refused_or_decodes_intact(photo, suffix):
    expected = decode_image(photo)
    for length in range(1, len(photo) - 4, 3):
        try:
            frame = decode_image(photo[:length] + suffix)
        except UnusableSample:
            continue
        assert np.array_equal(frame, expected), length


def test_pending_large_photos_are_bounded_and_do_not_block_small_ones(monkeypatch):
    large_photo, released = make_black_png(2000, 2000, 2000), threading.Event()
    decode = decoding._decode_with_opencv
    monkeypatch.setattr(decoding, "_decode_with_opencv", lambda encoded: released.wait(10) and decode(encoded))
    with ThreadPoolExecutor(MAX_PENDING_LARGE_PHOTOS + 1) as executor:
        futures = [executor.submit(decode_image, large_photo) for _ in range(MAX_PENDING_LARGE_PHOTOS + 1)]
        assert next(as_completed(futures)).exception().code == "overloaded"
        assert decode_image(JPEG).shape == (320, 240)
        assert sum(future.done() for future in futures) == 1
        released.set()
    assert sum(future.exception() is None for future in futures) == MAX_PENDING_LARGE_PHOTOS


MEASURE_PEAK_MEMORY = """
import re, sys, pathlib, concurrent.futures
from earkey.biometrics.ear.decoding import decode_image
get_peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
photo, baseline = sys.stdin.buffer.read(), get_peak()
list(concurrent.futures.ThreadPoolExecutor(3).map(decode_image, [photo] * 4))
print((get_peak() - baseline) // 1024)
"""
LARGEST_FILES = {
    "png": lambda: make_black_png(8160, 6120, 6120),
    "progressive_jpeg": lambda: encode_image(Image.new("YCbCr", (4992, 6656), "gray"), progressive=True),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("kind", LARGEST_FILES)
def test_concurrent_large_photos_need_the_memory_of_one(kind):
    command = [sys.executable, "-c", MEASURE_PEAK_MEMORY]
    result = subprocess.run(command, input=LARGEST_FILES[kind](), capture_output=True, check=True)
    assert int(result.stdout) < 125
