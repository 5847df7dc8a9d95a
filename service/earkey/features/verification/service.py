"""One verification: parse, check the device, acquire samples, extract features, score, decide, commit."""

import time
from dataclasses import dataclass

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.ear.sample import Ear
from earkey.biometrics.enrollment import build_missing_gyroscope_error
from earkey.biometrics.fusion import Decision, Rule, Scores, make_decision
from earkey.biometrics.gesture.sample import Gesture
from earkey.biometrics.liveness import LivenessStatus
from earkey.biometrics.matching import Template
from earkey.biometrics.probe import MAX_BURST, acquire_probe_ears, acquire_probe_gesture
from earkey.biometrics.replay import ReplayProbe
from earkey.features.attempts.attempt import ATTEMPT_ERRORS, Attempt
from earkey.features.audit.repository import record_event
from earkey.features.calibration.cache import CalibrationCache
from earkey.features.calibration.version import CalibrationVersion
from earkey.features.challenges.options import ChallengeOptions
from earkey.features.templates.adaptation import is_adaptation_due, save_adaptation
from earkey.features.templates.repository import update_template
from earkey.features.templates.service import LoadedTemplate, TemplateService
from earkey.features.users import lockout
from earkey.features.users.device_binding import select_authorized_profiles
from earkey.features.users.replay_history import ReplayHistory
from earkey.features.users.repository import ProfileRecord, UserRecord, get_user, lock_user
from earkey.features.verification.decision import list_reject_reasons, resolve_attempt_rule
from earkey.features.verification.liveness import assess_liveness, resolve_liveness_mode
from earkey.features.verification.schemas import TraitScores, Verification, VerifyForm
from earkey.storage.database import Database
from earkey.storage.encryption import Key
from earkey.storage.ids import generate_ordered_id
from earkey.telemetry import DECISIONS, LIVENESS_RESULTS, STAGE_SECONDS

_EAR_STAGE, _GESTURE_STAGE, _MATCH_STAGE = map(STAGE_SECONDS.labels, ("ear", "gesture", "match_and_store"))
_DEFAULT_OPTIONS = ChallengeOptions()


@dataclass(frozen=True)
class Probe:
    ears: list[Ear]  # The usable frames of the burst; the first is matched.
    gesture: Gesture
    ear_features: Features | None
    gesture_features: Features
    liveness: LivenessStatus


@dataclass(frozen=True)
class Match:
    profile: ProfileRecord
    loaded: LoadedTemplate
    rule: Rule
    scores: Scores
    decision: Decision


@dataclass(frozen=True)
class VerificationService:
    database: Database
    ear_models: EarModels
    calibrations: CalibrationCache
    templates: TemplateService

    def verify_user(self, attempt: Attempt) -> Verification:
        try:
            user, profiles = self._authorize_profiles(attempt)
            version = self.calibrations.get_active(attempt.principal.tenant)
            probe = self._acquire_probe(attempt, version)
            key = user.unwrap_key(self.database.keyring)
            with _MATCH_STAGE.time():
                matches = self._match_profiles(attempt, version, key, profiles, probe)
                verification = self._commit_decision(attempt, version, key, probe, matches)
        except ATTEMPT_ERRORS as error:
            return attempt.recover_result(self.database, error, Verification)
        DECISIONS.labels(verification.decision).inc()
        LIVENESS_RESULTS.labels(verification.liveness).inc()
        return verification

    def _authorize_profiles(self, attempt: Attempt) -> tuple[UserRecord, list[ProfileRecord]]:
        """The profiles that this request may be matched against."""
        form, tenant, challenge = attempt.parse_form(VerifyForm), attempt.principal.tenant, attempt.principal.challenge
        with self.database.read(tenant.id) as connection:
            owner = get_user(connection, form.user_id)
        profiles = owner.profiles if form.any_profile else [owner.get_profile(form.profile)]
        profiles = select_authorized_profiles(
            profiles, challenge.id if challenge else None, attempt.upload, form.signature
        )
        # Unlocked pre-check that skips feature extraction. Repeated under the row lock.
        lockout.check_lockout(owner.user, tenant.policy, time.time())
        return owner.user, profiles

    def _acquire_probe(self, attempt: Attempt, version: CalibrationVersion) -> Probe:
        policy, upload = attempt.principal.tenant.policy, attempt.upload
        photos = upload.get_parts("ear", 0 if policy.allow_single_trait else 1, MAX_BURST)
        (gesture_document,) = upload.get_parts("gesture", 1, 1)
        with _GESTURE_STAGE.time():
            gesture = acquire_probe_gesture(gesture_document)
            gesture_features = version.engine.extract_gesture_features(gesture)
        with _EAR_STAGE.time():
            ears = acquire_probe_ears(
                self.ear_models, photos, optional=policy.allow_single_trait, checked=policy.check_ear
            )
            ear_features = version.engine.extract_ear_features(ears[0]) if ears else None
        liveness = assess_liveness(upload, ears[:1], resolve_liveness_mode(attempt.principal))
        return Probe(ears, gesture, ear_features, gesture_features, liveness)

    def _match_profiles(
        self, attempt: Attempt, version: CalibrationVersion, key: Key, profiles: list[ProfileRecord], probe: Probe
    ) -> list[Match]:
        """Best first: the accepted matches by descending fused score, then the rejected ones."""
        tenant, challenge = attempt.principal.tenant, attempt.principal.challenge
        profiles = [profile for profile in profiles if probe.gesture.gyroscope is not None or not profile.has_gyroscope]
        if not profiles:
            raise build_missing_gyroscope_error()
        options = challenge.parsed_options if challenge else _DEFAULT_OPTIONS
        rule = resolve_attempt_rule(version, tenant, options, len(profiles))
        matches = []
        for profile in profiles:
            loaded = self.templates.load_template(tenant.id, version, key, profile)
            scores = version.matcher.score(loaded.template, probe.ear_features, probe.gesture_features)
            matches.append(Match(profile, loaded, rule, scores, make_decision(rule, scores)))
        return sorted(matches, key=lambda match: (match.decision.accepted, match.decision.fused), reverse=True)

    def _commit_decision(
        self, attempt: Attempt, version: CalibrationVersion, key: Key, probe: Probe, matches: list[Match]
    ) -> Verification:
        """The user's row lock serializes concurrent attempts, so each sees the failures and hashes of the last."""
        principal, tenant, policy = attempt.principal, attempt.principal.tenant, attempt.principal.tenant.policy
        match, replay_probe = matches[0], ReplayProbe(probe.ears, probe.gesture)
        adapted_template = _adapt_template(version, probe, match) if policy.adapt else None
        with self.database.write(tenant.id) as connection:
            user, now = lock_user(connection, match.profile.user_pk), time.time()
            lockout.check_lockout(user, policy, now)
            history = ReplayHistory(connection, key, user.id)
            is_replay = history.contains(replay_probe)
            reasons = list_reject_reasons(
                match.decision, is_replay and policy.reject_replays, resolve_liveness_mode(principal), probe.liveness
            )
            locked_user = False
            if reasons:
                locked_user = lockout.record_failure(connection, user, policy, now)
            else:
                lockout.record_success(connection, user, now)
            if not reasons and not is_replay:
                history.add("shown", replay_probe.compute_hashes())
                if adapted_template:
                    save_adaptation(connection, key, match.profile, version, probe.gesture, adapted_template)
                    matches = matches[1:]
            for each in matches:
                if each.loaded.is_renormalized:
                    update_template(connection, key, each.profile, version, each.loaded.template, each.profile.revision)
            verification = Verification(
                id=generate_ordered_id(),
                user_id=user.user_id,
                profile=match.profile.name,
                decision="reject" if reasons else "accept",
                reasons=reasons,
                scores=TraitScores(ear=match.scores.ear, gesture=match.scores.gesture, fused=match.decision.fused),
                threshold=match.decision.threshold,
                alpha=match.decision.alpha,
                beta=match.decision.beta,
                policy_version=tenant.policy_version,
                calibration=version.status,
                generation=version.id,
                liveness=probe.liveness,
                device_bound=match.profile.device_key is not None,
                locked_user=locked_user,
            )
            detail = verification.model_dump(exclude={"id", "decision"}) | principal.audit_detail
            record_event(
                connection,
                "verify",
                principal.key_id,
                outcome=verification.decision,
                entry_id=verification.id,
                **detail,
            )
            attempt.store_result(connection, user.id, verification)
        return verification


def _adapt_template(version: CalibrationVersion, probe: Probe, match: Match) -> Template | None:
    """Runs before the transaction, which stores the result only if it accepts the attempt."""
    if probe.liveness == "failed" or not is_adaptation_due(match.profile):
        return None
    return version.matcher.adapt(match.loaded.template, probe.gesture_features, match.rule, match.scores)
