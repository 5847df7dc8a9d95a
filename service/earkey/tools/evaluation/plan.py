"""The options of an evaluation, and the tenants that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from earkey.biometrics.enrollment import MAX_SAMPLES, MIN_EARS, MIN_GESTURES
from earkey.errors import EarkeyError
from earkey.tools.evaluation import protocol
from earkey.tools.evaluation.datasets import SamplesBySubject, bu, find_ears, find_gestures, synthetic
from earkey.tools.evaluation.policy import Policy
from earkey.tools.evaluation.progress import print_notice
from earkey.tools.evaluation.protocol import Tenant
from earkey.tools.evaluation.trial import MODALITIES


@dataclass(frozen=True)
class Plan:
    """The defaults are the standard protocol under the default policy."""

    ear_directory: Path | None
    gesture_directory: Path | None
    kinds: Sequence[str] = ()
    enrolled_ear_count: int | None = None
    enrolled_gesture_count: int = protocol.DEFAULT_ENROLLED_GESTURES
    max_subject_count: int | None = None
    tenant_size: int | None = None
    hold_out: bool = True
    scenario_names: Sequence[str] = ()
    majority_ear_directory: Path | None = None  # The second device of the mixed-device scenarios.
    majority_gesture_directory: Path | None = None
    model_directory: Path | None = None
    policy: Policy = field(default_factory=Policy)

    @property
    def modalities(self) -> tuple[str, ...]:
        if self.ear_directory and self.gesture_directory:
            return MODALITIES
        return ("ear",) if self.ear_directory else ("gesture",)


def build_tenants(plan: Plan) -> list[Tenant]:
    """The tenants of the standard protocol."""
    ears = _find_test_ears(plan.ear_directory, plan.max_subject_count) if plan.ear_directory else None
    gestures = find_gestures(plan.gesture_directory, plan.kinds) if plan.gesture_directory else None
    ear_count = plan.enrolled_ear_count or (protocol.get_default_ear_count(ears, MIN_EARS) if ears else MIN_EARS)
    gesture_count = plan.enrolled_gesture_count
    if not (MIN_EARS <= ear_count <= MAX_SAMPLES and MIN_GESTURES <= gesture_count <= MAX_SAMPLES):
        raise EarkeyError(
            "bad_option",
            f"The service enrolls {MIN_EARS} to {MAX_SAMPLES} photos and {MIN_GESTURES} to {MAX_SAMPLES} gestures; "
            f"--enroll-ears is {ear_count} and --enroll-gestures is {gesture_count}.",
        )
    if ears and not gestures:
        gestures = {"ears": synthetic.generate_gestures(len(ears), gesture_count + 1)}
    if not gestures:
        raise EarkeyError("bad_option", "Give --ears, --gestures or both.")
    gesture_subject_count = sum(map(len, gestures.values()))
    ears = ears or synthetic.generate_ears(plan.max_subject_count or gesture_subject_count, ear_count + 1)
    if len(ears) != gesture_subject_count:
        print_notice(
            f"Pairing {len(ears)} ear subjects with {gesture_subject_count} gesture subjects; the surplus is unused."
        )
    tenants = protocol.pair_subjects(ears, gestures, ear_count, gesture_count)
    if names := [user.name for tenant in tenants for user in tenant.users if not user.attempts]:
        print_notice(f"{len(names)} of the subjects, such as {names[0]}, have no probe samples and are only enrolled.")
    return protocol.split_tenants(tenants, plan.tenant_size) if plan.tenant_size else tenants


def _find_test_ears(directory: Path, max_subject_count: int | None) -> SamplesBySubject:
    ears = find_ears(directory)
    if max_subject_count is None and len(ears) > bu.TEST_SUBJECT_COUNT and bu.is_bu_dataset(ears):
        max_subject_count = bu.TEST_SUBJECT_COUNT
        print_notice(f"Using the first {max_subject_count} BU subjects: the bundled ear model is trained on others.")
    return dict(islice(ears.items(), max_subject_count))
