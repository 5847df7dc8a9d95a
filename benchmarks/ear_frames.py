"""Renders degraded phone frames from close-up ear photos, as a data set for `earkey evaluate`.

    python benchmarks/ear_frames.py AMI OUTPUT_DIRECTORY --kind hard

The first three photos of each subject are the enrollment samples, and are copied unchanged.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from earkey.tools.evaluation.datasets import find_ears

FRAME_SIZE = np.array([480, 640])
ENROLLMENT_COUNT = 3
# Maximum tilt in degrees, and the range of the photo's height as a fraction of the frame's height.
FRAMINGS = {"hard": (50, 0.5, 0.9), "far": (60, 0.3, 0.3), "sideways": (60, 0.5, 0.9)}
EAR_HEIGHT_FRACTION = 0.65  # of an AMI photo


def render_frame(photo: np.ndarray, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Mirror or stretch `photo`, or else tilt, shift, darken and blur it."""
    if kind == "mirrored":
        return photo[:, ::-1]
    if kind == "stretched":
        return cv2.resize(photo, FRAME_SIZE[::-1], interpolation=cv2.INTER_AREA)
    max_tilt, min_fraction, max_fraction = FRAMINGS[kind]
    height = rng.uniform(min_fraction, max_fraction) * FRAME_SIZE[1]
    scale = height / len(photo)
    photo = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    center = np.array(photo.shape[1::-1]) / 2
    matrix = cv2.getRotationMatrix2D(center, rng.uniform(-max_tilt, max_tilt), 1)
    matrix[:, 2] += FRAME_SIZE / 2 - center + rng.uniform(-0.5, 0.5, 2) * (FRAME_SIZE - EAR_HEIGHT_FRACTION * height)
    border = int(rng.choice([cv2.BORDER_REPLICATE, cv2.BORDER_CONSTANT]))
    frame = cv2.warpAffine(photo, matrix, FRAME_SIZE, borderMode=border, borderValue=[rng.uniform(0, 160)] * 3)
    frame = cv2.GaussianBlur(frame, (0, 0), rng.uniform(0.8, 2)) * rng.uniform(0.4, 0.8)
    frame = (frame + rng.normal(0, 2, frame.shape)).clip(0, 255).astype(np.uint8)
    return np.rot90(frame, rng.choice([1, 3])) if kind == "sideways" else frame


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ears", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--kind", choices=[*FRAMINGS, "mirrored", "stretched"], default="hard")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    for subject, samples in find_ears(options.ears).items():
        (options.output_directory / subject).mkdir(parents=True, exist_ok=True)
        for index, sample in enumerate(samples):
            photo = sample.read()
            if index >= ENROLLMENT_COUNT:
                image = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR)
                frame = render_frame(image, options.kind, rng)
                photo = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
            (options.output_directory / subject / f"{index:02}.jpg").write_bytes(photo)


if __name__ == "__main__":
    main()
