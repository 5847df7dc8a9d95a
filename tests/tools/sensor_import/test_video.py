import struct

import cv2
import numpy as np
import pytest

from earkey.errors import EarkeyError
from earkey.tools.sensor_import.video import extract_video_frames, is_video


def write_video(path, count, quarter_turn=False):
    """Frame n has the gray level 2n, and a white square at the top left."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, (96, 64))
    for index in range(count):
        frame = np.full((64, 96, 3), 2 * index, np.uint8)
        frame[:16, :16] = 255
        writer.write(frame)
    writer.release()
    if quarter_turn:  # The track header's matrix, as a phone held upright writes it.
        data = bytearray(path.read_bytes())
        struct.pack_into(">9i", data, data.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
        path.write_bytes(data)
    return path


def decode_frames(path, limit):
    return [
        cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) for jpeg in extract_video_frames(path, limit)
    ]


def test_frames_are_spread_over_the_whole_video(tmp_path):
    numbers = [frame[40, 48] / 2 for frame in decode_frames(write_video(tmp_path / "ear.mp4", 100), 5)]
    np.testing.assert_allclose(numbers, [10, 30, 50, 70, 90], atol=8)


def test_video_with_fewer_frames_than_limit_gives_all(tmp_path):
    assert len(decode_frames(write_video(tmp_path / "ear.mp4", 3), 5)) == 3


def test_rotation_metadata_is_applied(tmp_path):
    (frame,) = decode_frames(write_video(tmp_path / "ear.mp4", 4, quarter_turn=True), 1)
    assert frame.shape == (96, 64)
    assert frame[8, -8] > 200 > frame[8, 8]


def test_video_is_detected_by_content(tmp_path):
    (tmp_path / "photo.mov").write_bytes(b"\0\0\0\x18ftypheic")
    assert is_video(write_video(tmp_path / "ear.mp4", 1).rename(tmp_path / "ear.jpg"))
    assert not is_video(tmp_path / "photo.mov")
    assert not is_video(tmp_path / "absent.mp4")


def test_truncated_video_is_rejected(tmp_path):
    path = write_video(tmp_path / "ear.mp4", 10)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(EarkeyError, match="No frame"):
        extract_video_frames(path, 5)
