"""Builds templates and computes calibrated scores. The service and `earkey evaluate` both use this interface."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from earkey.biometrics.codec import Features
from earkey.biometrics.engines import Engine
from earkey.biometrics.fusion import Rule, Scores, make_decision
from earkey.biometrics.scoring import fitting
from earkey.biometrics.scoring.calibration import Calibration, Evidence
from earkey.biometrics.scoring.cohort import Cohort
from earkey.biometrics.scoring.impostor_distribution import cap_scores
from earkey.biometrics.scoring.method import EAR, MODALITIES
from earkey.biometrics.scoring.profile import Enrollment
from earkey.biometrics.scoring.score_normalization import NormalizedModel, normalize_model, score_probes
from earkey.biometrics.scoring.template import Template
from earkey.biometrics.scoring.user_model import ModelTrainer

__all__ = [
    "MAX_ADAPTED_GESTURES",
    "MAX_COHORT_SIZE",
    "Calibration",
    "Enrollment",
    "Evidence",
    "Matcher",
    "Template",
    "fit_calibration",
]

MAX_COHORT_SIZE = 64  # Gives about 20,000 impostor comparisons.
MAX_ADAPTED_GESTURES = 5
# The score that a gesture needs against the enrolled and added gestures to be adapted. An impostor who has the user's
# ear reaches it in under 4% of series of 20 attempts, the default lockout limit.
MIN_ADAPTATION_SCORE = 2.75
# An adapted gesture is ignored if it scores below this when its template is built: the gestures that authorized it may
# have been deleted, or release 0.1.0 may have kept it on the ear's evidence. The margin allows for a new calibration.
_MIN_RETENTION_SCORE = 2.0


def fit_calibration(engine: Engine, cohort: Sequence[Enrollment]) -> Calibration:
    """`cohort` has 0 to MAX_COHORT_SIZE profiles. The result depends on neither their order nor their ids."""
    return fitting.fit_calibration(engine.methods, cohort)


class Matcher:
    """Matches under one calibration. It is safe to share between threads.

    `cohort` is what the calibration was fitted on, less any members who were erased since. Scoring does not read it.
    """

    def __init__(self, engine: Engine, calibration: Calibration, cohort: Sequence[Enrollment]) -> None:
        self._methods = engine.methods
        self._calibration = calibration
        self._enrollments = tuple(cohort)
        self._trainers: dict[str, ModelTrainer] = {}

    def prepare(self) -> None:
        """Do the work that the first call to build, renormalize or adapt a template would otherwise do."""
        used = {member.gesture_modality for member in self._cohort.members.values()}
        for modality in MODALITIES:
            if modality == EAR or modality in used:
                self._get_trainer(modality)

    def build_template(self, enrollment: Enrollment) -> Template:
        enrollment = enrollment.canonicalize()
        modality, own_subjects = enrollment.gesture_modality, self._cohort.find_own_subjects(enrollment)
        ear_model = self._train(EAR, enrollment.ears, own_subjects, None)
        reference_model = self._train(modality, enrollment.gestures, own_subjects, None)
        if not enrollment.adapted_gestures:
            return Template(replace(enrollment, subject_id=""), own_subjects, ear_model, reference_model)
        retained_gestures = [
            gesture
            if len(gesture)
            and self._score(modality, reference_model, enrollment.gestures, gesture) >= _MIN_RETENTION_SCORE
            else gesture[:0]  # It keeps its position, so that gestures are evicted in step with the stored samples.
            for gesture in enrollment.adapted_gestures
        ]
        features = replace(enrollment, subject_id="", adapted_gestures=retained_gestures)
        gesture_model = self._train(modality, features.all_gestures, own_subjects, reference_model)
        return Template(features, own_subjects, ear_model, gesture_model, reference_model)

    def renormalize(self, template: Template, subject_id: str) -> Template:
        """Carry over a template from an earlier calibration with the same model hash. Its forest is reused."""
        features, own_subjects = template.features, self._cohort.find_own_subjects(template.to_enrollment(subject_id))
        gesture_model = self._train(
            features.gesture_modality, features.all_gestures, own_subjects, template.gesture_model
        )
        return Template(features, own_subjects, self._train(EAR, features.ears, own_subjects, None), gesture_model)

    def score(self, template: Template, ear: Features | None, gesture: Features) -> Scores:
        features = template.features
        return Scores(
            ear=None if ear is None else self._score(EAR, template.ear_model, features.ears, ear),
            gesture=self._score(features.gesture_modality, template.gesture_model, features.all_gestures, gesture),
        )

    def adapt(self, template: Template, gesture: Features, rule: Rule, scores: Scores) -> Template | None:
        """Return the template with `gesture` in place of its oldest adapted one, or None if it must not be kept.

        The ear is public, so the gesture itself must be strong evidence. It is judged without the adapted gestures,
        so that one wrongly adapted gesture cannot authorize more.
        """
        if scores.ear is None or not make_decision(rule, scores).accepted:
            return None
        enrollment, own_subjects = template.features, template.own_subjects
        modality = enrollment.gesture_modality
        reference_model, reference_score = template.gesture_model, scores.gesture
        if enrollment.adapted_gestures:
            reference_model = template.reference_model or self._train(
                modality, enrollment.gestures, own_subjects, template.gesture_model
            )
            reference_score = self._score(modality, reference_model, enrollment.gestures, gesture)
        if not reference_score >= MIN_ADAPTATION_SCORE:
            return None
        adapted_gestures = [*enrollment.adapted_gestures, gesture][-MAX_ADAPTED_GESTURES:]
        features = replace(template.features, adapted_gestures=adapted_gestures).canonicalize()
        gesture_model = self._train(modality, features.all_gestures, own_subjects, template.gesture_model)
        return Template(features, own_subjects, template.ear_model, gesture_model, reference_model)

    def _train(
        self, modality: str, samples: Sequence[Features], own_subjects: list[int], previous: NormalizedModel | None
    ) -> NormalizedModel:
        model = self._get_trainer(modality).train(samples, own_subjects, previous.arrays if previous else None)
        return normalize_model(self._methods[modality], self._calibration.statistics.get(modality), model)

    def _score(self, modality: str, model: NormalizedModel, samples: Sequence[Features], probe: Features) -> float:
        evidence, statistics = self._calibration.evidence, self._calibration.statistics.get(modality)
        (score,) = score_probes(self._methods[modality], statistics, model, samples, [probe])
        return float(cap_scores(score, evidence.max_ear_score if modality == EAR else evidence.max_gesture_score))

    def _get_trainer(self, modality: str) -> ModelTrainer:
        if modality not in self._trainers:
            statistics = self._calibration.statistics.get(modality)
            self._trainers[modality] = ModelTrainer(
                self._methods[modality], self._cohort.get_matrix(modality), statistics.shared if statistics else None
            )
        return self._trainers[modality]

    @cached_property
    def _cohort(self) -> Cohort:
        profiles = (enrollment.canonicalize() for enrollment in self._enrollments)
        by_digest = {profile.compute_digest(): profile for profile in profiles}
        return Cohort(self._methods, [by_digest.get(digest) for digest in self._calibration.member_digests.tolist()])
