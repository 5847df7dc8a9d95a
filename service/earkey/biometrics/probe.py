"""Acquires the probe samples from the uploads of one attempt. Shared by the service and `evaluate`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from earkey.biometrics.ear.acquisition import read_usable_ears
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.sample import Ear
from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.gesture.sample import Gesture
from earkey.errors import UnusableSample

MAX_BURST = 5
HIDDEN_EAR_CODES = frozenset({"no_ear", "occluded"})


@contextmanager
def _attribute_errors_to(part: str) -> Iterator[None]:
    try:
        yield
    except UnusableSample as error:
        error.facts["part"] = part
        raise


def acquire_probe_ears(
    models: EarModels, photos: Sequence[bytes], *, optional: bool, checked: bool = True
) -> list[Ear]:
    """Return a burst's usable frames, the one to match first. Empty if `optional` and no ear is visible."""
    if optional and not photos:
        return []
    try:
        with _attribute_errors_to("ear"):
            return read_usable_ears(models, photos, checked=checked)
    except UnusableSample as error:
        if optional and error.code in HIDDEN_EAR_CODES:
            return []
        raise


def acquire_probe_gesture(document: bytes) -> Gesture:
    with _attribute_errors_to("gesture"):
        return read_gesture(document)
