"""Measures what `adapt` does to error rates across capture sessions, and whether an impostor can exploit it.

    python benchmarks/adaptation.py EARS GESTURES

GESTURES has a directory for each subject, with files named SESSION-N.json. Users enroll from their first session.

- Drift: each later gesture, with the user's next photo, is one day's attempt. It is scored, and then adapted if the
  service would adapt it. Impostors who never enrolled are scored against the final templates.
- Attack: each profile gets 20 attempts with a copy of an enrolled photo and an impostor's gesture.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.engines import load_engines
from earkey.biometrics.fusion import make_decision, resolve_rule
from earkey.biometrics.matching import Matcher, fit_calibration
from earkey.features.policy.rules import build_tuning
from earkey.features.policy.schemas import Policy
from earkey.tools.evaluation.acquisition import FeatureStore
from earkey.tools.evaluation.cache import FeatureCache
from earkey.tools.evaluation.plan import Plan, build_tenants
from earkey.tools.evaluation.protocol import make_hold_out_folds

MAX_ADDED_GESTURES = 10
ATTACK_ATTEMPTS = 20
MODES = {"None": (False, False), "`adapt`": (True, False), "`adapt`, and `mode=add` after a reject": (True, True)}


def list_later_probes(subject, store):
    attempts = [a for a in subject.attempts if a.is_later_session and {a.ear, a.gesture} <= store.probes.keys()]
    return [(store.probes[attempt.ear], store.probes[attempt.gesture]) for attempt in attempts]


def simulate_attempts(matcher, rule, enrollment, probes, adapts, adds):
    """Return each attempt's scores, and the template after the last."""
    template, added, all_scores = matcher.build_template(enrollment), [], []
    for ear, gesture in probes:
        all_scores.append(scores := matcher.score(template, ear, gesture))
        if adapts:
            template = matcher.adapt(template, gesture, rule, scores) or template
        if adds and not make_decision(rule, scores).accepted:
            added = [*added, gesture][-MAX_ADDED_GESTURES:]
            features = template.to_enrollment(enrollment.subject_id)
            template = matcher.build_template(replace(features, gestures=[*enrollment.gestures, *added]))
    return all_scores, template


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ears", type=Path)
    parser.add_argument("gestures", type=Path)
    arguments = parser.parse_args()
    models = EarModels()
    engine = load_engines(models)["learned"]
    store = FeatureStore(engine, models, FeatureCache(None, ""))
    (everyone,) = build_tenants(Plan(arguments.ears, arguments.gestures))
    for subject in everyone.users:
        store.add_subject(subject)

    genuine_rows, impostor_rows = ({mode: [] for mode in MODES} for _ in range(2))
    attack_results, generator = [], random.Random(0)
    for tenant in make_hold_out_folds(everyone):
        enrollments = {user: store.enrollments[user] for user in tenant.users if user in store.enrollments}
        cohort = list(enrollments.values())
        calibration = fit_calibration(engine, cohort)
        matcher, rule = Matcher(engine, calibration, cohort), resolve_rule(build_tuning(Policy()), calibration)
        impostor_probes = [probe for subject in tenant.impostors for probe in list_later_probes(subject, store)]
        for user, enrollment in enrollments.items():
            for mode, switches in MODES.items():
                genuine, template = simulate_attempts(
                    matcher, rule, enrollment, list_later_probes(user, store), *switches
                )
                impostors = [matcher.score(template, *probe) for probe in impostor_probes]
                for rows, scores in ((genuine_rows, genuine), (impostor_rows, impostors)):
                    rows[mode] += [
                        (make_decision(rule, s).accepted, s.gesture >= rule.min_gesture_score) for s in scores
                    ]
            attack = [
                (enrollment.ears[0], gesture) for _, gesture in generator.sample(impostor_probes, ATTACK_ATTEMPTS)
            ]
            _, template = simulate_attempts(matcher, rule, enrollment, attack, adapts=True, adds=False)
            attack_results.append(bool(template.features.adapted_gestures))

    print("| Learning | False rejects | False matches | Impostor gestures above the minimum |\n|---|--:|--:|--:|")
    for mode in MODES:
        (accept_rate, _), (fmr, above_minimum) = np.mean(genuine_rows[mode], 0), np.mean(impostor_rows[mode], 0)
        print(f"| {mode} | {1 - accept_rate:.1%} | {fmr:.3%} | {above_minimum:.1%} |")
    print(f"\n{len(genuine_rows['None']):,} genuine and {len(impostor_rows['None']):,} impostor attempts in each row.")
    print(f"Attack: {sum(attack_results)} of {len(attack_results)} profiles adapted an impostor's gesture.")


if __name__ == "__main__":
    main()
