"""The subjects of the standard protocol, with their gestures split 60/20/20 as in the paper."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from earkey.biometrics.ear.decoding import decode_image
from earkey.biometrics.ear.geometry import GrayImage
from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.gesture.sample import Gesture
from earkey.errors import EarkeyError
from earkey.tools.evaluation.datasets import Sample
from earkey.tools.evaluation.progress import track_progress
from earkey.tools.evaluation.protocol import Subject, Tenant

_MIN_GROUP_SIZE = 3  # A user, an impostor in the forest's training set, and an impostor outside it.


@dataclass(frozen=True)
class Photo:
    image: GrayImage  # The whole photo: the paper uses AWE's crops unchanged.
    occluded: bool | None


@dataclass(frozen=True, eq=False)
class DecodedSubject:
    enrolled_photos: list[Photo]
    probe_photos: list[Photo]
    training: list[Gesture]
    validation: list[Gesture]
    test: list[Gesture]


type Group = Sequence[DecodedSubject]  # Subjects with the same gesture kind, who are impostors to each other.


def load_groups(tenants: Sequence[Tenant]) -> list[Group]:
    """Omits unusable samples, and subjects who are left with too few."""
    groups: list[Group] = [
        list(filter(None, map(_decode_subject, track_progress(tenant.users, f"Reading samples: {tenant.name}"))))
        for tenant in tenants
    ]
    if usable_groups := [group for group in groups if len(group) >= _MIN_GROUP_SIZE]:
        return usable_groups
    raise EarkeyError(
        "bad_data_set", f"The experiments need {_MIN_GROUP_SIZE} subjects with usable photos and gestures."
    )


def _decode_subject(subject: Subject) -> DecodedSubject | None:
    enrolled = list(_decode_usable(subject.enrolled_ears, _decode_photo))
    probes = list(_decode_usable(subject.probe_ears, _decode_photo))
    samples = [*subject.enrolled_gestures, *subject.probe_gestures]
    gestures = list(_decode_usable(samples, lambda sample: read_gesture(sample.read_upload())))
    fifth = round(len(gestures) / 5)
    if len(enrolled) < 2 or not probes or not fifth:
        return None
    return DecodedSubject(enrolled, probes, gestures[: -2 * fifth], gestures[-2 * fifth : -fifth], gestures[-fifth:])


def _decode_photo(sample: Sample) -> Photo:
    return Photo(decode_image(sample.read_upload()), sample.occluded)


def _decode_usable[Decoded](samples: Iterable[Sample], decode: Callable[[Sample], Decoded]) -> Iterator[Decoded]:
    for sample in samples:
        with suppress(EarkeyError):
            yield decode(sample)
