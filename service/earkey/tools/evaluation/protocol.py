"""The trial design: which samples enroll, and who probes whom. Nothing here reads or matches a sample."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from earkey.errors import EarkeyError
from earkey.tools.evaluation.datasets import Sample, SamplesBySubject

DEFAULT_ENROLLED_GESTURES = 5
_MAX_DEFAULT_ENROLLED_EARS = 5
_HOLD_OUT_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Attempt:
    """The samples of one call of /verify."""

    ear: Sample
    gesture: Sample
    is_later_session: bool | None  # Whether no gesture of this capture session is enrolled. None if unknown.


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    enrolled_ears: Sequence[Sample]
    enrolled_gestures: Sequence[Sample]
    probe_ears: Sequence[Sample]
    probe_gestures: Sequence[Sample]
    attempts: Sequence[Attempt]
    is_virtual: bool  # Whether the ears and the gestures come from directories with different names.
    enrolls_gyroscope: bool = True  # False enrolls the accelerometer only.

    @classmethod
    def from_samples(
        cls,
        name: str,
        ears: tuple[Sequence[Sample], Sequence[Sample]],
        gestures: tuple[Sequence[Sample], Sequence[Sample]],
        is_virtual: bool,
    ) -> Self:
        """`ears` and `gestures` are (enrolled, probes). Attempts cycle the shorter probe list to use every probe."""
        (enrolled_ears, probe_ears), (enrolled_gestures, probe_gestures) = ears, gestures
        enrolled_sessions = {gesture.session for gesture in enrolled_gestures}
        attempts = []
        for index in range(max(len(probe_ears), len(probe_gestures)) if probe_ears and probe_gestures else 0):
            ear, gesture = probe_ears[index % len(probe_ears)], probe_gestures[index % len(probe_gestures)]
            is_later_session = None if gesture.session is None else gesture.session not in enrolled_sessions
            attempts.append(Attempt(ear, gesture, is_later_session))
        return cls(name, enrolled_ears, enrolled_gestures, probe_ears, probe_gestures, attempts, is_virtual)


@dataclass(frozen=True)
class Tenant:
    """Each of `users` is tried with their own attempts and with those of `impostors`.

    The calibration is fitted on `cohort`. It differs from `users` where a tenant has further users who are not
    measured, or where `users` enrolled after the calibration.
    """

    name: str
    users: Sequence[Subject]
    impostors: Sequence[Subject]
    cohort: Sequence[Subject]

    @classmethod
    def from_users(cls, name: str, users: Sequence[Subject]) -> Self:
        """The standard protocol: every user is in the cohort, and is an impostor to every other."""
        return cls(name, users, impostors=users, cohort=users)

    def get_probe_subjects(self, user: Subject) -> Sequence[Subject]:
        return self.impostors if user in self.impostors else [user, *self.impostors]


def get_default_ear_count(ears: SamplesBySubject, minimum: int) -> int:
    """Half of the median subject's photos, up to 5: 5 of AWE's 10, 3 of AMI's 6, and 2 of BU's 4."""
    median_count = statistics.median_high(len(photos) for photos in ears.values())
    return max(minimum, min(_MAX_DEFAULT_ENROLLED_EARS, (median_count + 1) // 2))


def pair_subjects(
    ears: SamplesBySubject, gestures_by_kind: dict[str, SamplesBySubject], ear_count: int, gesture_count: int
) -> list[Tenant]:
    """One tenant for each gesture kind. Its subjects are paired with the next ear subjects until none is left."""
    remaining_ears = iter(ears.items())
    tenants = []
    for kind, subjects in gestures_by_kind.items():
        users = [
            Subject.from_samples(
                f"{ear_name}+{gesture_name}",
                (photos[:ear_count], photos[ear_count:]),
                (gestures[:gesture_count], gestures[gesture_count:]),
                is_virtual=ear_name != gesture_name,
            )
            for (gesture_name, gestures), (ear_name, photos) in zip(subjects.items(), remaining_ears, strict=False)
        ]
        if users:
            tenants.append(Tenant.from_users(kind, users))
    if not any(user.attempts for tenant in tenants for user in tenant.users):
        raise EarkeyError(
            "bad_data_set",
            f"No probe remains after enrolling {ear_count} photos and {gesture_count} gestures for each subject. "
            "Add samples, or lower --enroll-ears or --enroll-gestures.",
        )
    return tenants


def split_tenants(tenants: Sequence[Tenant], max_size: int) -> list[Tenant]:
    return [
        Tenant.from_users(f"{tenant.name}/{number}", tenant.users[start : start + max_size])
        for tenant in tenants
        for number, start in enumerate(range(0, len(tenant.users), max_size), 1)
    ]


def make_hold_out_folds(tenant: Tenant) -> Iterator[Tenant]:
    """Three folds of `tenant`. In each, another third of the subjects never enrolls and supplies the impostors."""
    for fold in range(min(_HOLD_OUT_FOLDS, len(tenant.users))):
        held_out = tenant.users[fold::_HOLD_OUT_FOLDS]
        if users := [user for user in tenant.users if user not in held_out]:
            yield Tenant(f"{tenant.name}/fold {fold + 1}", users, impostors=held_out, cohort=users)
