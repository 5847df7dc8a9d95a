"""Tenants in the states that the standard protocol omits: small, with mixed devices, and after enrollment day."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import batched, chain, islice, zip_longest

from earkey.errors import EarkeyError
from earkey.tools.evaluation.datasets import Sample
from earkey.tools.evaluation.plan import Plan, build_tenants
from earkey.tools.evaluation.progress import print_notice
from earkey.tools.evaluation.protocol import Subject, Tenant

ALL_SCENARIOS = "all"
_SMALL_TENANT_SIZE = 8
_LATE_ENROLLMENT_COHORT_SIZE = 10

type _Group = Sequence[Subject]  # Subjects with the same devices and gesture kind, who are impostors to each other.


@dataclass(frozen=True)
class Scenario:
    name: str
    description: str
    tenants: list[Tenant]


class _InsufficientDataError(Exception):
    """The datasets cannot form a scenario. The message names what it requires."""


class _Population:
    """The subjects that scenarios draw from. The optional datasets are listed on first use."""

    def __init__(self, plan: Plan, tenants: Sequence[Tenant]) -> None:
        self._plan = plan
        self.groups = [tenant.users for tenant in tenants]

    @cached_property
    def majority(self) -> _Group:
        ear_directory, gesture_directory = self._plan.majority_ear_directory, self._plan.majority_gesture_directory
        if not (ear_directory and gesture_directory):
            raise _InsufficientDataError("--majority-ears and --majority-gestures")
        users = build_tenants(Plan(ear_directory, gesture_directory))[0].users
        # The matcher identifies subjects by name, and two datasets can use the same directory names.
        return [replace(user, name=f"majority/{user.name}") for user in users]

    @cached_property
    def multi_session_groups(self) -> list[_Group]:
        """`groups`, or their ears with the majority's gestures if only those have several capture sessions."""
        if not _has_multiple_sessions(self.groups) and (directory := self._plan.majority_gesture_directory):
            tenants = build_tenants(replace(self._plan, gesture_directory=directory, kinds=()))
            return [tenant.users for tenant in tenants]
        return self.groups


def build_scenarios(plan: Plan, tenants: Sequence[Tenant]) -> list[Scenario]:
    """The scenarios whose names start with one of `plan.scenario_names`, from the subjects of `tenants`.

    One that the datasets cannot form is an error if it was named, and is skipped under `all`.
    """
    if plan.scenario_names and not (plan.ear_directory and plan.gesture_directory):
        raise EarkeyError("bad_option", "--scenario requires both --ears and --gestures.")
    for prefix in plan.scenario_names:
        if prefix != ALL_SCENARIOS and not any(name.startswith(prefix) for name in _DEFINITIONS):
            names = ", ".join([ALL_SCENARIOS, *_DEFINITIONS])
            raise EarkeyError("bad_option", f"Unknown --scenario {prefix!r}. Expected one of: {names}.")
    population, scenarios = _Population(plan, tenants), []
    for name, (description, build) in _DEFINITIONS.items():
        is_named = name.startswith(tuple(plan.scenario_names))
        if not is_named and ALL_SCENARIOS not in plan.scenario_names:
            continue
        try:
            numbered = [replace(tenant, name=f"{name}/{number}") for number, tenant in enumerate(build(population), 1)]
        except _InsufficientDataError as error:
            if is_named:
                raise EarkeyError("bad_option", f"Scenario {name} requires {error}.") from None
            print_notice(f"Skipping scenario {name}: it requires {error}.")
        else:
            scenarios.append(Scenario(name, description, numbered))
    return scenarios


def _build_small_tenants(size: int, population: _Population) -> Iterator[Tenant]:
    return _partition_groups(population.groups, size)


def _build_accelerometer_tenants(population: _Population) -> Iterator[Tenant]:
    groups = [[replace(subject, enrolls_gyroscope=False) for subject in group] for group in population.groups]
    return _partition_groups(groups, _SMALL_TENANT_SIZE)


def _build_late_enrollment_tenants(population: _Population) -> Iterator[Tenant]:
    min_group_size = _LATE_ENROLLMENT_COHORT_SIZE + 2
    for tenant in _partition_groups(population.groups, _LATE_ENROLLMENT_COHORT_SIZE, min_group_size):
        late_users = [subject for subject in tenant.impostors if subject not in tenant.cohort]
        yield replace(tenant, users=late_users, impostors=late_users)


def _build_minority_tenants(size: int, population: _Population) -> Iterator[Tenant]:
    majority = population.majority
    for tenant in _partition_groups(population.groups, size):
        yield replace(tenant, cohort=[*majority, *tenant.users])


def _build_uncalibrated_minority_tenants(population: _Population) -> Iterator[Tenant]:
    for group in population.groups:
        yield Tenant("", users=group, impostors=group, cohort=population.majority)


def _build_later_session_tenants(max_enrolled_sessions: int, population: _Population) -> Iterator[Tenant]:
    min_session_count = 2 if max_enrolled_sessions == 1 else 3
    groups = [
        [
            _split_by_session(one, max_enrolled_sessions)
            for one in group
            if len(_group_by_session(one)) >= min_session_count
        ]
        for group in population.multi_session_groups
    ]
    if not any(groups):
        raise _InsufficientDataError(f"gestures from {min_session_count} capture sessions, named SESSION-N.json")
    return _partition_groups([group for group in groups if group], _SMALL_TENANT_SIZE, min_group_size=2)


def _partition_groups(groups: Sequence[_Group], size: int, min_group_size: int | None = None) -> Iterator[Tenant]:
    """Disjoint tenants of `size` users, each with its whole group as impostors. A remainder forms no tenant.

    A group smaller than `size` forms one tenant if `min_group_size` allows it.
    """
    min_group_size = min_group_size or max(size, 2)
    if not (groups := [group for group in groups if len(group) >= min_group_size]):
        raise _InsufficientDataError(f"{min_group_size} subjects with the same gesture kind")
    for group in groups:
        for users in islice(batched(group, size, strict=False), max(len(group) // size, 1)):
            yield Tenant("", users, impostors=group, cohort=users)


def _split_by_session(subject: Subject, max_enrolled_sessions: int) -> Subject:
    """Enrolls as many gestures as before, spread over the first sessions. Only the other sessions are probes."""
    sessions = _group_by_session(subject)
    session_count = min(max_enrolled_sessions, len(sessions) - 1)
    interleaved = filter(None, chain.from_iterable(zip_longest(*sessions[:session_count])))
    enrolled = list(islice(interleaved, len(subject.enrolled_gestures)))
    probes = list(chain.from_iterable(sessions[session_count:]))
    ears = subject.enrolled_ears, subject.probe_ears
    return Subject.from_samples(subject.name, ears, (enrolled, probes), subject.is_virtual)


def _group_by_session(subject: Subject) -> list[list[Sample]]:
    sessions: dict[str, list[Sample]] = {}
    for gesture in (*subject.enrolled_gestures, *subject.probe_gestures):
        if gesture.session is not None:
            sessions.setdefault(gesture.session, []).append(gesture)
    return list(sessions.values())


def _has_multiple_sessions(groups: Sequence[_Group]) -> bool:
    return any(len(_group_by_session(subject)) > 1 for group in groups for subject in group)


_DEFINITIONS: dict[str, tuple[str, Callable[[_Population], Iterator[Tenant]]]] = {
    "first-user": ("A tenant's first user", partial(_build_small_tenants, 1)),
    "small-tenant-3": ("3 users", partial(_build_small_tenants, 3)),
    "small-tenant-8": ("8 users", partial(_build_small_tenants, 8)),
    "no-gyroscope": ("8 users without a gyroscope", _build_accelerometer_tenants),
    "late-enrollment": ("Users who enroll after a calibration on 10", _build_late_enrollment_tenants),
    "mixed-device-3": ("A minority of 3 with other devices", partial(_build_minority_tenants, 3)),
    "mixed-device-5": ("A minority of 5 with other devices", partial(_build_minority_tenants, 5)),
    "mixed-device-8": ("A minority of 8 with other devices", partial(_build_minority_tenants, 8)),
    "mixed-device-outside-cohort": ("A minority outside the cohort", _build_uncalibrated_minority_tenants),
    "later-session-single": ("Later sessions, enrolled in one session", partial(_build_later_session_tenants, 1)),
    "later-session-multiple": ("Later sessions, enrolled over several", partial(_build_later_session_tenants, 4)),
}
