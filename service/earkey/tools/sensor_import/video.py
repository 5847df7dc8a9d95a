"""Extracts frames from a short video. The server's quality score selects among them."""

from pathlib import Path

from earkey.errors import EarkeyError

MAX_FRAMES = 3600  # One minute at 60 frames a second.
_MAX_SIDE_PIXELS = 1280
_STILL_IMAGE_BRANDS = {b"heic", b"heix", b"hevc", b"hevx", b"heim", b"heis", b"mif1", b"msf1", b"avif", b"avis"}


def is_video(path: Path) -> bool:
    """MP4, MOV, 3GP, WebM, Matroska or AVI, by content. HEIC and AVIF photos share MP4's container."""
    try:
        with path.open("rb") as file:
            header = file.read(12)
    except OSError:
        return False
    if header[4:8] == b"ftyp":
        return header[8:] not in _STILL_IMAGE_BRANDS
    return header[4:8] in (b"moov", b"mdat", b"wide") or header[:4] == b"\x1a\x45\xdf\xa3" or header[8:] == b"AVI "


def extract_video_frames(path: Path, limit: int) -> list[bytes]:
    """Up to `limit` upright JPEGs, one from the middle of each equal interval of the video."""
    # FFmpeg could parse any other file as a playlist, and fetch its URLs.
    frames = _subsample_frames(path, 2 * limit) if is_video(path) else []
    if not frames:
        raise EarkeyError("unreadable_video", f"{path}: No frame can be decoded. Give an MP4, MOV or WebM, or a photo.")
    count = min(limit, len(frames))
    return [frames[(2 * index + 1) * len(frames) // (2 * count)] for index in range(count)]


def _subsample_frames(path: Path, min_count: int) -> list[bytes]:
    """Between `min_count` and twice as many evenly spaced frames, in one pass: a browser's WebM has no frame count."""
    import cv2

    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # Phones store portrait video sideways, with a rotation.
    frames: list[bytes] = []
    stride = 1
    try:
        for index in range(MAX_FRAMES + 1):
            if not capture.grab():
                return frames
            if index % stride == 0 and (decoded := capture.retrieve())[0]:
                scale = min(1, _MAX_SIDE_PIXELS / max(decoded[1].shape))
                frame = cv2.resize(decoded[1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
                frames.append(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes())
                if len(frames) == 2 * min_count:
                    frames, stride = frames[::2], 2 * stride
    finally:
        capture.release()
    raise EarkeyError("video_too_long", f"{path}: A video has at most {MAX_FRAMES:,} frames. A few seconds are enough.")
