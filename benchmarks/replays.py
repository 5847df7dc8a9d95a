"""Replay detection on real samples: the share of altered copies detected, false replays, and CPU time.

    python benchmarks/replays.py --ears DIRECTORY... --gestures DIRECTORY... [--subjects N]

Each directory holds one subdirectory for each subject. Every sample is compared with all samples of its subject.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import orjson

from earkey.biometrics.ear.acquisition import read_ear
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.replay_hash import EarHasher
from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.gesture.replay_hash import GestureHasher
from earkey.biometrics.gesture.units import SOURCES
from earkey.biometrics.replay import MAX_JOINT_DISTANCE, ReplayHashes, ReplayProbe
from earkey.errors import UnusableSample
from earkey.tools.synthetic import SyntheticSubject

HISTORY_SIZE = 1000
TAIL_SIZE = 20  # The closest repeats, from which the rate for a full history is extrapolated.
COPIED_SAMPLES_PER_SUBJECT = 3

rng = np.random.default_rng(0)


def alter_photo(photo, *, crop=0.0, corner=False, scale=1.0, degrees=0.0, gamma=1.0, noise=0.0, mirror=False):
    """`crop` is the share of the width and of the height that is removed, and `noise` is in gray levels."""
    image = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_GRAYSCALE)
    height, width = image.shape
    if degrees:
        image = cv2.warpAffine(image, cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1), (width, height))
    top, left = (0, 0) if corner else (round(crop * height / 2), round(crop * width / 2))
    image = image[top : top + round((1 - crop) * height), left : left + round((1 - crop) * width)]
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    image = rng.normal(255 * (image / 255) ** gamma, noise).clip(0, 255).astype(np.uint8)
    return cv2.imencode(".jpg", image[:, :: -1 if mirror else 1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def alter_gesture(document, *, stretch=1.0, gain=1.0, degrees=0.0, noise=0.0, trim=0.0, rate_hz=None):
    """`noise` is in m/s², and the gyroscope gets a fifth of it in rad/s. `trim` is the share cut from the start."""
    fields = orjson.loads(document)
    units = SOURCES[fields["source"]]
    rotation = cv2.Rodrigues(np.radians(degrees) * np.array([0.6, 0.0, 0.8]))[0]
    for sensor, deviation in (("accelerometer", noise / units.acceleration), ("gyroscope", noise / 5 / units.rotation)):
        if fields.get(sensor):
            rows = np.array(fields[sensor])[round(trim * len(fields[sensor])) :]
            times = np.arange(rows[0, 0], rows[-1, 0], 1 / rate_hz / units.time) if rate_hz else rows[:, 0]
            values = np.column_stack([np.interp(times, rows[:, 0], axis) for axis in rows[:, 1:].T])
            values = rng.normal(gain * values @ rotation, abs(deviation))
            fields[sensor] = np.column_stack([stretch * times, values]).tolist()
    return orjson.dumps(fields)


PHOTO_ALTERATIONS = {
    "re-encoded": {},
    "cropped by 5%": {"crop": 0.05},
    "cropped by 15%": {"crop": 0.15},
    "cropped by 15% toward a corner": {"crop": 0.15, "corner": True},
    "cropped by 30%": {"crop": 0.3},
    "half size": {"scale": 0.5},
    "1.7 times the size": {"scale": 1.7},
    "rotated by 5 degrees": {"degrees": 5},
    "mirrored": {"mirror": True},
    "gamma 0.8": {"gamma": 0.8},
    "noise of 8 gray levels": {"noise": 8},
    "crop 10%, size 0.8, 3 degrees, noise 4": {"crop": 0.1, "scale": 0.8, "degrees": -3, "noise": 4},
}
GESTURE_ALTERATIONS = {
    "unchanged": {},
    "5% slower": {"stretch": 1.05},
    "15% slower": {"stretch": 1.15},
    "15% faster": {"stretch": 0.85},
    "amplitude 1.15": {"gain": 1.15},
    "amplitude 0.85": {"gain": 0.85},
    "rotated by 5 degrees": {"degrees": 5},
    "first 15% cut": {"trim": 0.15},
    "resampled to 30 Hz": {"rate_hz": 30},
    "noise of 0.1 m/s²": {"noise": 0.1},
    "noise of 0.2 m/s²": {"noise": 0.2},
    "noise of 0.3 m/s²": {"noise": 0.3},
    "10% slower, amplitude 0.9, noise 0.1": {"stretch": 1.1, "gain": 0.9, "noise": 0.1},
}


def report_dataset(
    subjects: list[list[Path]], make_hasher: Callable, alter: Callable, alterations: dict, padding: int = 0
) -> None:
    """A copy that is refused as unusable is not counted. `padding` empty hashes are added to each history."""
    copy_distances, repeat_distances, pair_count = defaultdict(list), [], 0
    for paths in subjects:
        hashers = {}
        for path in paths:
            with suppress(UnusableSample):
                hashers[path] = make_hasher(path.read_bytes())
        hashes = np.array([np.frombuffer(hasher.compute_hash(), np.uint8) for hasher in hashers.values()])
        hashes = np.pad(hashes, ((padding, 0), (0, 0)))
        for index, hasher in enumerate(list(hashers.values())[1:], 1):
            repeat_distances.append(hasher.compute_min_distance(hashes[: padding + index]))
            pair_count += index
        for path in rng.permutation(list(hashers))[:COPIED_SAMPLES_PER_SUBJECT]:
            for name, options in alterations.items():
                with suppress(UnusableSample):
                    copy = make_hasher(alter(path.read_bytes(), **options))
                    copy_distances[name].append(copy.compute_min_distance(hashes))
    for name, distances in copy_distances.items():
        print(f"  {name:42}{np.mean(np.array(distances) < 1):7.1%} of {len(distances)}")
    repeats = np.sort(repeat_distances)
    print(f"  false replays: {(repeats < 1).sum()} of {len(repeats)} repeats ({pair_count} pairs)")
    print(f"  closest repeats: {repeats[:5].round(2)}; {(repeats < MAX_JOINT_DISTANCE).sum()} within the joint limit")
    if padding and len(repeats) > TAIL_SIZE and np.isfinite(repeats[TAIL_SIZE]):
        # Near zero, the share of pairs within a distance follows a power law. This is Hill's estimator of its exponent.
        exponent = 1 / np.log(repeats[TAIL_SIZE] / repeats[:TAIL_SIZE]).mean()
        rate = 1 - np.exp(-HISTORY_SIZE * TAIL_SIZE / pair_count / repeats[TAIL_SIZE] ** exponent)
        print(f"  extrapolated to a history of {HISTORY_SIZE}: {rate:.4%} (exponent {exponent:.1f})")


def measure_milliseconds(function: Callable, arguments: list) -> float:
    """Return the mean CPU time of the fastest of five rounds."""
    durations = []
    for _ in range(5):
        start = time.process_time()
        for argument in arguments:
            function(argument)
        durations.append(time.process_time() - start)
    return min(durations) / len(arguments) * 1000


def report_times(models: EarModels, ear_subjects: list[list[Path]]) -> None:
    """Time an accept: the check, then the hashes. The history repeats the subject's other photos."""
    gestures = [read_gesture(orjson.dumps(SyntheticSubject(0).make_gesture(i))) for i in range(HISTORY_SIZE + 1)]
    photos, subjects = [], []
    for paths in ear_subjects[:20]:
        with suppress(UnusableSample):
            subjects.append([read_ear(models, path.read_bytes()) for path in paths])
            photos.append(paths[-1].read_bytes())

    def check_and_hash(attempt):
        probe = ReplayProbe([attempt[0]], gestures[0])
        return probe.is_replay(attempt[1]), probe.compute_hashes()

    reference = measure_milliseconds(partial(read_ear, models), photos)
    print(f"read_ear: {reference:.2f} ms")
    for gesture_count, ear_count in ((5, 5), (HISTORY_SIZE, HISTORY_SIZE), (HISTORY_SIZE, 5 * HISTORY_SIZE)):
        gesture_hashes = ReplayHashes.from_samples([], gestures[1 : 1 + gesture_count]).gestures
        attempts = []
        for *others, ear in subjects:
            ear_hashes = bytes(ReplayHashes.from_samples(others, []).ears) * -(-ear_count // len(others))
            attempts.append((ear, ReplayHashes(ear_hashes, gesture_hashes)))
        duration = measure_milliseconds(check_and_hash, attempts)
        print(
            f"{gesture_count} gestures, {ear_count} photos: {duration:.2f} ms, {duration / reference:.2f} of read_ear"
        )


def find_subjects(directory: Path, suffixes: set[str]) -> list[list[Path]]:
    subjects = (sorted(p for p in child.glob("*") if p.suffix in suffixes) for child in sorted(directory.iterdir()))
    return [paths for paths in subjects if paths]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ears", type=Path, nargs="+", default=[])
    parser.add_argument("--gestures", type=Path, nargs="+", default=[])
    parser.add_argument("--subjects", type=int, default=50, help="how many subjects of each directory to use")
    options = parser.parse_args()
    models = EarModels()

    def make_ear_hasher(photo):
        ear = read_ear(models, photo)
        return EarHasher(ear.frame, ear.pose)

    def make_gesture_hasher(document):
        return GestureHasher(read_gesture(document))

    ear_datasets = {path: find_subjects(path, {".jpg", ".png"})[: options.subjects] for path in options.ears}
    for directory, subjects in ear_datasets.items():
        print(directory.name)
        report_dataset(subjects, make_ear_hasher, alter_photo, PHOTO_ALTERATIONS)
    for directory in options.gestures:
        print(directory.name)
        subjects = find_subjects(directory, {".json"})[: options.subjects]
        report_dataset(subjects, make_gesture_hasher, alter_gesture, GESTURE_ALTERATIONS)
        print(f"{directory.name}, at the tolerance for a history of {HISTORY_SIZE}")
        noise_alterations = {name: options for name, options in GESTURE_ALTERATIONS.items() if "noise" in options}
        report_dataset(subjects, make_gesture_hasher, alter_gesture, noise_alterations, HISTORY_SIZE)
    if ear_datasets:
        report_times(models, next(iter(ear_datasets.values())))


if __name__ == "__main__":
    main()
