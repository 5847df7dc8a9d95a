import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import earkey_client as sdk
from earkey_client._samples import encode_samples


@settings(derandomize=True, deadline=None, max_examples=30)
@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 3, 4]))))
def test_array_is_encoded_losslessly(pixels):
    ((_, (_, png)),) = encode_samples(pixels[:, ::-1], ())
    assert np.array_equal(np.atleast_3d(Image.open(io.BytesIO(png))), pixels[:, ::-1])


@pytest.mark.parametrize(
    ("ears", "gestures", "clips", "part"),
    [
        (np.zeros((9, 9)), (), (), "ear"),
        ("no/such/file.jpg", (), (), "ear"),
        ([7], (), (), "ear"),
        ((), {"accelerometer": {1, 2}}, (), "gesture"),
        ((), (), b"clip", "clip_times"),
    ],
)
def test_invalid_sample_raises_invalid_input(ears, gestures, clips, part):
    with pytest.raises(sdk.InvalidInput) as raised:
        encode_samples(ears, gestures, clips)
    assert raised.value.part == part


@pytest.mark.parametrize("times", [[0, 0.5], (0, 0.5), np.array([0, 0.5]), [np.float32(0), 0.5], b"[0,0.5]", "[0,0.5]"])
def test_clip_times_accepts_one_clip_or_several(times):
    for clips, clip_times, clip_count in ((b"a", times, 1), ([b"a", b"b"], [times, times], 2)):
        parts = encode_samples((), (), clips, clip_times)
        assert [json.loads(content) for name, (_, content) in parts if name == "clip_times"] == [[0, 0.5]] * clip_count
