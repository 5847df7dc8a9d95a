"""Error rates, time and upload size of the liveness check.

    python benchmarks/liveness.py [VIDEO_DIRECTORY]

VIDEO_DIRECTORY has a directory for each recording, with JPEG frames named by their time in milliseconds and an
imu.json in `si` units on the same clock. Without it, only the synthetic lifts are measured.
"""

import argparse
import time
import timeit
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import orjson
from scipy.spatial.transform import Rotation

from earkey.biometrics.ear.decoding import decode_image
from earkey.biometrics.liveness.assessment import Finding, assess_liveness
from earkey.tools.synthetic import SyntheticSubject, clips, lifts

WINDOW_SECONDS = 2
MIN_MISMATCH_SECONDS = 0.5  # between the starts of two windows; beyond the clock offset that the check tolerates


@dataclass(frozen=True)
class Trial:
    frames: np.ndarray  # (N, height, width)
    times: np.ndarray
    gyroscope: np.ndarray  # (M, 4)
    photos: tuple[np.ndarray, ...] = ()

    def encode_parts(self):
        frames = self.frames.clip(0, 255).astype(np.uint8)
        height = round(80 * frames.shape[1] / frames.shape[2])
        thumbnails = np.array([cv2.resize(frame, (80, height), interpolation=cv2.INTER_AREA) for frame in frames])
        gesture = orjson.dumps({"source": "si", "gyroscope": self.gyroscope.tolist()})
        return clips.encode_clip(thumbnails), orjson.dumps(self.times.tolist()), gesture, self.photos

    def select_frames(self, indices):
        return replace(self, frames=self.frames[indices], times=self.times[indices])

    def reorder_frames(self, compute_indices):
        return replace(self, frames=self.frames[compute_indices(np.arange(len(self.times)), len(self.times))])


@dataclass(frozen=True)
class OrbitLift(lifts.Lift):
    """Starts in front of the face and circles the head, which therefore stays in view."""

    def compute_poses(self, times):
        remaining = 1 - self.compute_progress(times)
        azimuth, radius = 1.5 * remaining[0], 0.15 + 0.27 * remaining[1]
        position = [-np.sin(azimuth) * radius, np.cos(azimuth) * radius, -0.2 * remaining[2]]
        angles = [0.7 * azimuth + 0.45 * remaining[3], np.pi / 2 - 0.55 * remaining[4], 0.2 * remaining[5]]
        return super().compute_poses(times) + np.array(position + angles)


def load_windows(directory, step_seconds):
    paths = sorted(directory.glob("*.jpg"), key=lambda path: int(path.stem))
    frames = np.array([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths])
    times = np.array([int(path.stem) / 1000 for path in paths])
    gyroscope = np.array(orjson.loads((directory / "imu.json").read_bytes())["gyroscope"])
    windows = []
    for start in np.arange(times[0], times[-1] - WINDOW_SECONDS, step_seconds):
        first, last = times.searchsorted([start, start + WINDOW_SECONDS])
        readings = gyroscope[slice(*gyroscope[:, 0].searchsorted([start, start + WINDOW_SECONDS]))]
        windows.append(Trial(frames[first:last], times[first:last] - start, readings - [start, 0, 0, 0]))
    return windows


def render_lift(seed, sample_index, *, orbit):
    rng = np.random.default_rng([seed, sample_index])
    lift, _ = lifts.simulate_lift(seed, sample_index)
    if orbit:
        lift = OrbitLift(lift.seconds, np.zeros(6), np.zeros(6), lift.time_exponents, lift.harmonics / 2)
    times, reading_times = (np.arange(0, lift.seconds + 2 * lifts.IDLE_SECONDS, 1 / rate) for rate in (20, 60))
    rates = rng.normal(lifts.compute_readings(lift, reading_times - lifts.IDLE_SECONDS)[1], 0.003)
    photo = SyntheticSubject(seed).make_photo(sample_index)
    frames = clips.render_frames(lift, photo, times, rng)
    return Trial(frames, times, np.vstack([reading_times, rates]).T, (decode_image(photo),))


def rotate_axes(trial, rng):
    matrix = Rotation.random(rng=rng).as_matrix() * rng.choice([-1, 1])
    return replace(trial, gyroscope=np.column_stack([trial.gyroscope[:, 0], trial.gyroscope[:, 1:] @ matrix]))


def crop_center(trial, _):
    top, left = (side // 5 for side in trial.frames.shape[1:])
    return replace(trial, frames=trial.frames[:, top:-top, left:-left], photos=())


def blur_motion(trial, _):
    """Average each frame with the next: a long exposure, and a harsher one than a real camera's."""
    return replace(trial, frames=trial.frames[1:] / 2 + trial.frames[:-1] / 2, times=trial.times[1:])


def thin_to_10_hz(trial, _):
    return trial.select_frames(slice(None, None, round(0.1 / np.diff(trial.times).mean())))


def splice_photo(trial, photo, frame_count):
    frames = trial.frames.copy()
    frames[-frame_count:] = cv2.resize(photo, frames.shape[:0:-1], interpolation=cv2.INTER_AREA)
    return replace(trial, frames=frames, photos=(photo,))


GENUINE_CONDITIONS = {
    "as recorded": lambda trial, _: trial,
    "quarter turn, mirrored": lambda trial, _: replace(trial, frames=trial.frames.swapaxes(1, 2)),
    "axes at any angle": rotate_axes,
    "60% of the field of view": crop_center,
    "clock offset to 0.25 s": lambda trial, rng: replace(trial, times=trial.times + rng.uniform(-0.25, 0.25)),
    "jitter to 10 ms": lambda trial, rng: replace(
        trial, times=trial.times + rng.uniform(-0.01, 0.01, len(trial.times))
    ),
    "25% of frames dropped": lambda trial, rng: trial.select_frames(rng.random(len(trial.times)) > 0.25),
    "25% of frames repeated": lambda trial, rng: trial.reorder_frames(
        lambda index, count: np.maximum.accumulate(index * (rng.random(count) > 0.25))
    ),
    "10 frames a second": thin_to_10_hz,
    "motion blur": blur_motion,
    "a third of the light": lambda trial, rng: replace(trial, frames=rng.normal(trial.frames / 3, 2)),
}


def build_attacks():
    photo = decode_image(SyntheticSubject(999).make_photo(0))
    orders = {
        "still image": lambda index, count: index * 0 + count - 1,
        "frozen after half": lambda index, count: np.minimum(index, count // 2),
        "frozen until half": lambda index, count: np.maximum(index, count // 2),
        "looped twice": lambda index, count: index % (count // 2),
        "looped four times": lambda index, count: index % (count // 4),
        "forward, then backward": lambda index, count: np.minimum(index, count - 1 - index),
        "backward": lambda index, _: index[::-1],
    }
    attacks = {name: partial(reorder_without_photo, order=order) for name, order in orders.items()}
    return attacks | {
        "another photo": lambda trial: replace(trial, photos=(photo,)),
        "photo spliced in, 1 frame": partial(splice_photo, photo=photo, frame_count=1),
        "photo spliced in, 4 frames": partial(splice_photo, photo=photo, frame_count=4),
    }


def reorder_without_photo(trial, order):
    return replace(trial.reorder_frames(order), photos=())


def report_findings(name, requests):
    findings = Counter(assess_liveness(*parts) for parts in requests)
    total, passed = findings.total(), findings.pop(Finding.AGREEMENT, 0)
    causes = ", ".join(f"{finding} {count}" for finding, count in findings.most_common())
    print(f"  {name:32}{passed:5} of {total:<5}{passed / total:7.1%}  {causes}", flush=True)


def report_trials(title, trials, min_index_distance, mismatch_count):
    rng = np.random.default_rng(0)
    print(f"\n{title}: passed")
    for name, apply_condition in GENUINE_CONDITIONS.items():
        report_findings(name, (apply_condition(trial, rng).encode_parts() for trial in trials))
    requests = [trial.encode_parts() for trial in trials]
    indices = np.arange(len(trials))
    pairs = rng.permutation(np.argwhere(abs(indices[:, None] - indices) >= min_index_distance))[:mismatch_count]
    report_findings("mismatched", ((*requests[i][:2], requests[j][2], ()) for i, j in pairs))
    for name, apply_attack in build_attacks().items():
        report_findings(name, (apply_attack(trial).encode_parts() for trial in trials))
    report_cost([trial.select_frames(slice(-40, None)) for trial in trials])


def report_cost(trials):
    requests = [replace(trial, photos=trial.photos or (trial.frames[-1],)).encode_parts() for trial in trials]
    timers = (timeit.Timer(partial(assess_liveness, *parts), timer=time.process_time) for parts in requests)
    milliseconds = [1000 * min(timer.repeat(3, 1)) for timer in timers]
    size = max(len(clip) + len(times) for clip, times, *_ in requests)
    print(f"  40 frames and a photo: median {np.median(milliseconds):.1f} ms of CPU, at most {size / 1000:.0f} kB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video_directory", type=Path, nargs="?")
    parser.add_argument("--step", type=float, default=0.1, help="seconds between the starts of windows")
    parser.add_argument("--mismatches", type=int, default=2000, help="the most mismatched pairs of each set")
    parser.add_argument("--lifts", type=int, default=50, help="synthetic lifts of each kind")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    for path in sorted(options.video_directory.glob("*/imu.json")) if options.video_directory else ():
        windows = load_windows(path.parent, options.step)
        report_trials(path.parent.name, windows, round(MIN_MISMATCH_SECONDS / options.step), options.mismatches)
    for title, orbit in (("synthetic, from the waist", False), ("synthetic, around the head", True)):
        if trials := [render_lift(seed, 0, orbit=orbit) for seed in range(options.lifts)]:
            report_trials(title, trials, 1, options.mismatches)
            repeats = (render_lift(seed, 1, orbit=orbit) for seed in range(options.lifts))
            swapped = (replace(a, gyroscope=b.gyroscope) for a, b in zip(trials, repeats, strict=True))
            report_findings("the same subject's other lift", (trial.encode_parts() for trial in swapped))


if __name__ == "__main__":
    main()
