"""Measures the rejection rate of real ears and of ear-free images, and the CPU time of ear acquisition.

    python benchmarks/ear_refusals.py BU AMI AWE --scenes AWE_HEADS --backgrounds EAR_FREE_PHOTOS

Only the first 50 subjects of each ear data set are read. The `--backgrounds` images, and the scenes of the last
`--unseen` subjects, must not have been used for training.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from earkey.biometrics.ear.acquisition import read_ear, read_enrollment_ear, read_usable_ears
from earkey.biometrics.ear.models import EarModels
from earkey.errors import UnusableSample

FRAME_SIZE = (480, 640)
SUBJECT_COUNT = 50
BURST_SIZE = 5


def encode_frame(image: np.ndarray, size: tuple[int, int] = FRAME_SIZE) -> bytes:
    frame = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def crop_scenes(directory: Path, subject_count: int, with_ear: bool) -> Iterator[bytes]:
    """Yield crops with an ear of 0.2 to 0.5 of their height, or crops that show no part of an ear."""
    rng = np.random.default_rng(0)
    annotations = json.loads((directory / "boxes.json").read_text())
    subjects = sorted({Path(name).parent for name in annotations})[-subject_count:]
    for name, boxes in annotations.items():
        if Path(name).parent not in subjects:
            continue
        photo, crop_count = cv2.imread(str(directory / name)), 0
        for _ in range(200):
            height = int(boxes[0][3] * rng.uniform(2, 5) if with_ear else rng.uniform(0.15, 0.7) * len(photo))
            width = height * 3 // 4
            if height >= photo.shape[0] or width >= photo.shape[1]:
                continue
            left, top = rng.integers(photo.shape[1] - width), rng.integers(photo.shape[0] - height)
            contains = [left <= x <= left + width - w and top <= y <= top + height - h for x, y, w, h in boxes]
            overlaps = [left - w < x < left + width and top - h < y < top + height for x, y, w, h in boxes]
            if contains[0] if with_ear else not any(overlaps):
                yield encode_frame(photo[top : top + height, left : left + width])
                if (crop_count := crop_count + 1) == (2 if with_ear else 5):
                    break


def crop_backgrounds(directory: Path) -> Iterator[bytes]:
    """Yield each image, and two random crops of it."""
    rng = np.random.default_rng(0)
    for path in sorted(directory.iterdir()):
        yield path.read_bytes()
        image = cv2.imread(str(path))
        for _ in range(2):
            height = int(min(len(image), image.shape[1] * 4 / 3) * rng.uniform(0.4, 0.95))
            width = height * 3 // 4
            left, top = rng.integers(image.shape[1] - width), rng.integers(len(image) - height)
            yield encode_frame(image[top : top + height, left : left + width])


def generate_blank_frames() -> Iterator[bytes]:
    """Yield walls, gradients, noise, ceiling tiles with a lamp, and text."""
    rng = np.random.default_rng(0)
    for index in range(200):
        grid_side = [1, 2, 8, 40, 300][index % 5]
        image = cv2.resize(rng.uniform(0, 255, (grid_side, grid_side)), FRAME_SIZE, interpolation=cv2.INTER_CUBIC)
        if index % 10 == 0:
            image[:: rng.integers(60, 200)] = image[:, :: rng.integers(60, 200)] = 40
            cv2.circle(image, rng.integers(100, 400, 2).tolist(), int(rng.integers(30, 120)), 255, cv2.FILLED)
        image = (image + rng.normal(0, 3, image.shape)).clip(0, 255).astype(np.uint8)
        if index % 10 == 1:
            for y in range(40, 640, 60):
                cv2.putText(image, str(rng.integers(10**17)), (5, y), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 0, 2)
        yield encode_frame(image)


def report_rejections(models: EarModels, title: str, photos: Iterable[bytes], read: Callable = read_ear) -> None:
    codes, photo_count = Counter(), 0
    for photo in photos:
        photo_count += 1
        try:
            read(models, photo)
        except UnusableSample as error:
            codes[error.code] += 1
    print(f"{title}: {codes.total()} of {photo_count} rejected ({codes.total() / photo_count:.1%}) {dict(codes)}")


def report_cpu_time(title: str, read: Callable[[bytes], object], photos: list[bytes]) -> None:
    """Print percentiles over `photos` of the fastest of three runs."""
    durations = np.zeros((3, len(photos)))
    for repetition, index in np.ndindex(durations.shape):
        start = time.thread_time()
        with suppress(UnusableSample):
            read(photos[index])
        durations[repetition, index] = time.thread_time() - start
    median, tail = 1000 * np.percentile(durations.min(axis=0), [50, 99])
    print(f"{title}: median {median:.1f} ms, 99th percentile {tail:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ears", type=Path, nargs="+")
    parser.add_argument("--scenes", type=Path, required=True)
    parser.add_argument("--backgrounds", type=Path)
    parser.add_argument("--unseen", type=int, default=10)
    parser.add_argument("--models", type=Path)
    options = parser.parse_args()
    models = EarModels(options.models)
    datasets = {
        directory.name: [
            path
            for subject in sorted(directory.iterdir())[:SUBJECT_COUNT]
            for path in sorted(subject.glob("*.[jp][pn]g"))
        ]
        for directory in options.ears
    }
    for name, paths in datasets.items():
        report_rejections(models, name, map(Path.read_bytes, paths))
        report_rejections(models, f"{name}, at enrollment", map(Path.read_bytes, paths), read_enrollment_ear)
    images = [cv2.imread(str(path)) for path in next(iter(datasets.values()))]
    blurred_photos = (encode_frame(cv2.GaussianBlur(image, (0, 0), 14)) for image in images)
    report_rejections(models, "blurred by 14 pixels, at enrollment", blurred_photos, read_enrollment_ear)
    report_rejections(models, "scenes with an ear", crop_scenes(options.scenes, options.unseen, with_ear=True))
    report_rejections(models, "scenes without an ear", crop_scenes(options.scenes, options.unseen, with_ear=False))
    if options.backgrounds:
        report_rejections(models, "ear-free images", crop_backgrounds(options.backgrounds))
    report_rejections(models, "walls, noise and text", generate_blank_frames())

    photos, large_photos = list(map(encode_frame, images)), [encode_frame(image, (3024, 4032)) for image in images[:5]]
    report_cpu_time("480 x 640", lambda photo: read_ear(models, photo).embedding, photos)
    report_cpu_time("3024 x 4032", lambda photo: read_ear(models, photo).embedding, large_photos)
    report_cpu_time("enrollment", lambda photo: read_enrollment_ear(models, photo).embedding, photos[::4])
    report_cpu_time(
        "burst of 5", lambda photo: read_usable_ears(models, [photo] * BURST_SIZE)[0].embedding, photos[::4]
    )


if __name__ == "__main__":
    main()
