import contextlib
import io

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from earkey.biometrics.liveness.clip import parse_clip
from earkey.errors import UnusableSample


def encode_strip(width=80, height=640, mode="L", image_format="JPEG", **options):
    """Each block of 64 rows is 20 gray levels brighter than the previous one."""
    pixels = np.tile(np.arange(height)[:, None] // 64 * 20 % 256, width).astype(np.uint8)
    output = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(output, image_format, **options)
    return output.getvalue()


def encode_times(count=10):
    return orjson.dumps(list(range(count)))


CLIP = encode_strip()


@pytest.mark.parametrize("options", [{}, {"mode": "RGB"}, {"progressive": True}, {"width": 36}, {"width": 157}])
def test_strip_is_split_into_frames(options):
    clip = parse_clip(encode_strip(**options), encode_times())
    np.testing.assert_allclose(clip.frames.mean(axis=(1, 2)), np.arange(10) * 20, atol=1)


def test_frame_with_repeated_timestamp_is_dropped():
    clip = parse_clip(CLIP, b"[0, 1, 1, 3, 4, 5, 6, 7, 8, 9]")
    assert clip.timestamps.tolist() == [0, 1, 3, 4, 5, 6, 7, 8, 9]
    np.testing.assert_allclose(clip.frames[:3].mean(axis=(1, 2)), [0, 20, 60], atol=1)


ERROR_CASES = {
    "empty clip": (b"", encode_times(), "clip", "not a JPEG"),
    "PNG": (encode_strip(image_format="PNG"), encode_times(), "clip", "not a JPEG"),
    "truncated": (CLIP[: len(CLIP) * 3 // 4], encode_times(), "clip", "truncated"),
    "too many bytes": (CLIP + bytes(1 << 20), encode_times(), "clip", "1,048,576"),
    "too wide": (encode_strip(640, 64), encode_times(), "clip", "vertically"),
    "too high": (encode_strip(height=32_064), encode_times(501), "clip", "32000"),
    "indivisible height": (CLIP, encode_times(9), "clip", "no multiple"),
    "too many times for the height": (CLIP, encode_times(40), "clip", "80 x 16"),
    "too few times for the height": (CLIP, encode_times(2), "clip", "80 x 320"),
    "no times": (CLIP, b"[]", "clip_times", "1 to 600"),
    "too many times": (CLIP, encode_times(640), "clip_times", "1 to 600"),
    "too many bytes of times": (CLIP, encode_times(10_000), "clip_times", "32,768"),
    "not JSON": (CLIP, b"0, 1", "clip_times", "JSON array"),
    "strings": (CLIP, b'["0"]', "clip_times", "JSON array"),
    "NaN": (CLIP, b"[NaN]", "clip_times", "JSON array"),
    "descending": (CLIP, b"[1, 0]", "clip_times", "ascending"),
}


@pytest.mark.parametrize("case", ERROR_CASES)
def test_invalid_clip_names_part_and_cause(case):
    clip, clip_times, part, cause = ERROR_CASES[case]
    with pytest.raises(UnusableSample) as error:
        parse_clip(clip, clip_times)
    assert (error.value.code, error.value.facts["part"]) == ("invalid_clip", part)
    assert cause in error.value.detail


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.dictionaries(st.integers(0, len(CLIP) - 1), st.integers(0, 255), max_size=4))
def test_corrupted_bytes_give_frames_or_invalid_clip(edits):
    corrupted = bytes(edits.get(index, byte) for index, byte in enumerate(CLIP))
    with contextlib.suppress(UnusableSample):
        assert len(parse_clip(corrupted, encode_times()).frames) == 10
