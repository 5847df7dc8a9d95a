"""From an enrollment's uploads to samples, and from samples to features. Shared by the service and `evaluate`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from earkey.biometrics.consistency import is_one_subject, measure_consistency
from earkey.biometrics.ear.acquisition import read_enrollment_ear
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.sample import Ear
from earkey.biometrics.engines import Engine
from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.gesture.sample import Gesture
from earkey.biometrics.matching import Enrollment
from earkey.biometrics.replay import find_duplicate_ears, find_duplicate_gestures
from earkey.biometrics.scoring.method import EAR
from earkey.errors import UnusableSample

MIN_EARS = 2
MIN_GESTURES = 3
MAX_SAMPLES = 10

_DUPLICATE_ERROR = UnusableSample("duplicate_samples", "A sample is a copy of another one. Capture each separately.")
_OUTLIER_ERROR = UnusableSample("outlier_sample", "A sample does not resemble the others.")


@dataclass(frozen=True)
class Skipped:
    """An upload that was left out. `index` counts from 0 among the parts of the same name."""

    part: str
    index: int
    code: str
    detail: str


@dataclass(frozen=True)
class Samples:
    ears: list[Ear]
    gestures: list[Gesture]
    has_gyroscope: bool
    skipped: list[Skipped]


class _PartSamples[Sample]:
    """The usable samples among the uploads with one part name, and the reasons why the others were skipped."""

    def __init__(self, part: str, uploads: Sequence[bytes], read: Callable[[bytes], Sample]) -> None:
        self.part = part
        self.skipped: list[Skipped] = []
        self._usable: dict[int, Sample] = {}  # by upload index
        for index, upload in enumerate(uploads):
            try:
                self._usable[index] = read(upload)
            except UnusableSample as error:
                self.skipped.append(Skipped(part, index, error.code, error.detail))

    @property
    def usable(self) -> list[Sample]:
        return list(self._usable.values())

    def skip(self, positions: Iterable[int], reason: UnusableSample) -> None:
        """`positions` are indices into `usable`."""
        upload_indices = list(self._usable)
        for position in positions:
            del self._usable[upload_indices[position]]
            self.skipped.append(Skipped(self.part, upload_indices[position], reason.code, reason.detail))

    def skip_duplicates(self, find: Callable[[Sequence[Sample]], list[int]], stored: Sequence[Sample]) -> None:
        if self._usable:
            positions = [index - len(stored) for index in find([*stored, *self.usable]) if index >= len(stored)]
            self.skip(positions, _DUPLICATE_ERROR)


def build_missing_gyroscope_error() -> UnusableSample:
    return UnusableSample(
        "gyroscope_required",
        "This profile is enrolled with a gyroscope. Send its readings too, or enroll this phone as another profile.",
        part="gesture",
    )


def acquire_initial_samples(
    models: EarModels, engine: Engine, photos: Sequence[bytes], documents: Sequence[bytes], *, checked: bool = True
) -> Samples:
    """Return the usable samples of a new profile, which uses the gyroscope if enough of its gestures have one.

    `engine` checks that they come from one subject. Pass the `learned` one, whichever the tenant matches with.
    """
    ears, gestures = _read_uploads(models, photos, documents, checked)
    has_gyroscope = sum(gesture.gyroscope is not None for gesture in gestures.usable) >= MIN_GESTURES
    _skip_unfit_samples(ears, gestures, Samples([], [], has_gyroscope, []))
    for samples, min_count in ((ears, MIN_EARS), (gestures, MIN_GESTURES)):
        if len(samples.usable) < min_count:
            shortfall = f"Enrollment needs {min_count} usable `{samples.part}` parts and has {len(samples.usable)}."
            raise _build_too_few_error(shortfall, samples.part, ears.skipped + gestures.skipped)

    features = extract_enrollment_features(engine, "", ears.usable, gestures.usable, has_gyroscope)
    ear_consistency = measure_consistency(engine.methods[EAR], features.ears)
    gesture_consistency = measure_consistency(engine.methods[features.gesture_modality], features.gestures)
    if not is_one_subject(ear_consistency, gesture_consistency):
        detail = "The samples do not appear to come from one person. Capture them all again, with one ear and phone."
        skipped = [asdict(skip) for skip in ears.skipped + gestures.skipped]
        raise UnusableSample("inconsistent_samples", detail, part="ear", skipped=skipped)
    for samples, consistency, min_count in (
        (ears, ear_consistency, MIN_EARS),
        (gestures, gesture_consistency, MIN_GESTURES),
    ):
        if len(samples.usable) > min_count and (outlier := consistency.find_outlier()) is not None:
            samples.skip([outlier], _OUTLIER_ERROR)
    return Samples(ears.usable, gestures.usable, has_gyroscope, ears.skipped + gestures.skipped)


def acquire_additional_samples(
    models: EarModels, stored: Samples, photos: Sequence[bytes], documents: Sequence[bytes], *, checked: bool
) -> Samples:
    """Return the usable samples to add to a profile that has `stored`. One of either modality is enough.

    They need not resemble the stored ones: adding is how a profile learns a sample that it would reject.
    """
    ears, gestures = _read_uploads(models, photos, documents, checked)
    _skip_unfit_samples(ears, gestures, stored)
    skipped = ears.skipped + gestures.skipped
    if not ears.usable and not gestures.usable:
        part = skipped[0].part if skipped else "ear"
        raise _build_too_few_error("Adding needs a usable `ear` or `gesture` part.", part, skipped)
    return Samples(ears.usable, gestures.usable, stored.has_gyroscope, skipped)


def extract_enrollment_features(
    engine: Engine,
    subject_id: str,
    ears: Sequence[Ear],
    gestures: Sequence[Gesture],
    has_gyroscope: bool,
    adapted_gestures: Sequence[Gesture] = (),
) -> Enrollment:
    reference_features, adapted_features = (
        [engine.extract_gesture_features(each if has_gyroscope else replace(each, gyroscope=None)) for each in group]
        for group in (gestures, adapted_gestures)
    )
    ear_features = [engine.extract_ear_features(ear) for ear in ears]
    return Enrollment(subject_id, ear_features, reference_features, has_gyroscope, adapted_features)


def _read_uploads(
    models: EarModels, photos: Sequence[bytes], documents: Sequence[bytes], checked: bool
) -> tuple[_PartSamples[Ear], _PartSamples[Gesture]]:
    ears = _PartSamples("ear", photos, partial(read_enrollment_ear, models, checked=checked))
    return ears, _PartSamples("gesture", documents, read_gesture)


def _skip_unfit_samples(ears: _PartSamples[Ear], gestures: _PartSamples[Gesture], stored: Samples) -> None:
    if stored.has_gyroscope:
        without_gyroscope = [position for position, each in enumerate(gestures.usable) if each.gyroscope is None]
        gestures.skip(without_gyroscope, build_missing_gyroscope_error())
    ears.skip_duplicates(find_duplicate_ears, stored.ears)
    gestures.skip_duplicates(find_duplicate_gestures, stored.gestures)


def _build_too_few_error(shortfall: str, part: str, skipped: list[Skipped]) -> UnusableSample:
    causes = {skip.code: skip.detail for skip in skipped if skip.part == part}
    # A single cause gives the error its code, so that an app can show the hint without reading `skipped`.
    code = next(iter(causes)) if len(causes) == 1 else "too_few_samples"
    detail = " ".join([shortfall, *causes.values()]) if causes else f"{shortfall} Send more."
    return UnusableSample(code, detail, part=part, skipped=[asdict(skip) for skip in skipped])
