"""One attempt against one user, and its outcomes."""

from dataclasses import dataclass
from typing import NamedTuple

from earkey.tools.evaluation.protocol import Attempt, Subject

MODALITIES = ("ear", "gesture", "fused")


class Outcome(NamedTuple):
    score: float
    accepted: bool


@dataclass(frozen=True, slots=True)
class Trial:
    tenant_name: str
    claimed_subject: Subject
    probe_subject: Subject
    attempt: Attempt
    is_probe_subject_in_cohort: bool
    # Keys: "ear" and "gesture" (each deciding alone), "fused", and in impostor trials "stolen_ear" and
    # "stolen_gesture" (that modality replaced by the claimed subject's). A key is absent after a failure to acquire
    # or to enroll.
    outcomes: dict[str, Outcome]

    @property
    def is_genuine(self) -> bool:
        return self.claimed_subject is self.probe_subject
