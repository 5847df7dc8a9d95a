"""Subjects and prepared requests for the speed benchmarks."""

import argparse
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from PIL import Image, ImageOps

from earkey.tools.evaluation.datasets.discovery import find_ears, find_gestures
from earkey.tools.evaluation.protocol import get_default_ear_count
from earkey.tools.synthetic import SyntheticSubject

PHOTO_SIZE = (480, 640)
ENROLLED_GESTURE_COUNT = 5
_SYNTHETIC_PROBE_COUNT = 3


@dataclass(frozen=True)
class PreparedRequest:
    path: str
    content_type: str
    body: bytes


@dataclass(frozen=True)
class Subject:
    """Several user ids may enroll one subject. Each may send each probe once, since a repeat is a replay."""

    enrolled_ears: Sequence[bytes]
    enrolled_gestures: Sequence[bytes]
    probes: Sequence[tuple[bytes, bytes]]  # (ear, gesture)

    def prepare_enrollment(self, user_id: str, **fields: str) -> PreparedRequest:
        parts = [("ear", ear) for ear in self.enrolled_ears] + [("gesture", one) for one in self.enrolled_gestures]
        return prepare_upload("/enroll", parts, user_id=user_id, consent="benchmark", **fields)

    def prepare_verification(self, user_id: str, probe_index: int, **fields: str) -> PreparedRequest:
        parts = list(zip(("ear", "gesture"), self.probes[probe_index], strict=True))
        return prepare_upload("/verify", parts, user_id=user_id, **fields)


def prepare_upload(path: str, parts: Sequence[tuple[str, bytes]], **fields: str) -> PreparedRequest:
    request = httpx.Request("POST", path, data=fields, files=[(name, (name, content)) for name, content in parts])
    return PreparedRequest(path, request.headers["content-type"], request.read())


def encode_json(document: Any) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def resize_photo(photo: bytes, size: tuple[int, int] = PHOTO_SIZE, quality: int = 85) -> bytes:
    ImageOps.fit(Image.open(io.BytesIO(photo)).convert("RGB"), size).save(
        buffer := io.BytesIO(), "JPEG", quality=quality
    )
    return buffer.getvalue()


def make_synthetic_subject(seed: int) -> Subject:
    subject, indices = SyntheticSubject(seed), range(ENROLLED_GESTURE_COUNT + _SYNTHETIC_PROBE_COUNT)
    ears = [subject.make_photo(index) for index in indices]
    return _split_samples(ears, [encode_json(subject.make_gesture(index)) for index in indices], ENROLLED_GESTURE_COUNT)


def add_sample_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ears", type=Path, help="real photos, laid out as for `earkey evaluate`; else synthetic ones")
    parser.add_argument("--gestures", type=Path, help="real gestures, laid out in the same way; else synthetic ones")
    parser.add_argument("--subjects", type=int, default=50, help="at most this many different subjects")


def load_subjects(options: argparse.Namespace) -> list[Subject]:
    """Photos are resized to PHOTO_SIZE. All subjects have the same number of probes."""
    if options.ears is None:
        return [make_synthetic_subject(seed) for seed in range(options.subjects)]
    ears_by_subject = find_ears(options.ears)
    ear_count = get_default_ear_count(ears_by_subject, 2)
    ears = [
        [resize_photo(sample.read_upload()) for sample in samples]
        for samples in list(ears_by_subject.values())[: options.subjects]
    ]
    if options.gestures:
        kinds = find_gestures(options.gestures).values()
        gestures = [[sample.read_upload() for sample in samples] for kind in kinds for samples in kind.values()]
    else:
        gestures = [make_synthetic_gestures(seed, ENROLLED_GESTURE_COUNT + len(own)) for seed, own in enumerate(ears)]
    subjects = [_split_samples(*samples, ear_count) for samples in zip(ears, gestures, strict=False)]
    probe_count = sorted(len(subject.probes) for subject in subjects)[len(subjects) // 4]
    return [
        Subject(subject.enrolled_ears, subject.enrolled_gestures, subject.probes[:probe_count])
        for subject in subjects
        if len(subject.probes) >= probe_count
    ]


def make_synthetic_gestures(seed: int, count: int) -> list[bytes]:
    return [encode_json(SyntheticSubject(seed).make_gesture(index)) for index in range(count)]


def _split_samples(ears: list[bytes], gestures: list[bytes], ear_count: int) -> Subject:
    probes = list(zip(ears[ear_count:], gestures[ENROLLED_GESTURE_COUNT:], strict=False))
    return Subject(ears[:ear_count], gestures[:ENROLLED_GESTURE_COUNT], probes)
