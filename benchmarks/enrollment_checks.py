"""Measures how often enrollment refuses one subject's samples, refuses mixed subjects, and skips an outlier.

    python benchmarks/enrollment_checks.py EARS GESTURES

Subjects and sample counts follow the standard protocol. Gestures are drawn from all of a subject's capture sessions.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.engines import load_engines
from earkey.biometrics.enrollment import acquire_initial_samples
from earkey.errors import UnusableSample
from earkey.tools.evaluation.acquisition import read_uploads
from earkey.tools.evaluation.plan import Plan, build_tenants


def draw_cases(generator, subject, others):
    """Return each case's photos and gestures."""
    ears = list(subject.enrolled_ears)
    gestures = generator.sample([*subject.enrolled_gestures, *subject.probe_gestures], len(subject.enrolled_gestures))
    mixed = generator.sample(others, len(gestures))
    mixed_ears = [generator.choice(each.enrolled_ears) for each in mixed]
    mixed_gestures = [generator.choice(each.enrolled_gestures) for each in mixed]
    return {
        "One subject": (ears, gestures),
        "Five subjects, with five photos": (mixed_ears, mixed_gestures),
        "Five subjects, with the protocol's photo count": (mixed_ears[: len(ears)], mixed_gestures),
        "One more photo and gesture, from another subject": ([*ears, mixed_ears[0]], [*gestures, mixed_gestures[0]]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ears", type=Path)
    parser.add_argument("gestures", type=Path)
    arguments = parser.parse_args()
    models, generator = EarModels(), random.Random(0)
    engine = load_engines(models)["learned"]
    counts = {}
    for tenant in build_tenants(Plan(arguments.ears, arguments.gestures)):
        for subject in tenant.users:
            others = [other for other in tenant.users if other is not subject]
            for case, samples in draw_cases(generator, subject, others).items():
                outcomes = counts.setdefault(case, Counter())
                outcomes["enrollments"] += 1
                try:
                    skipped = acquire_initial_samples(models, engine, *map(read_uploads, samples)).skipped
                except UnusableSample as error:
                    outcomes[f"refused as {error.code}"] += 1
                else:
                    outcomes.update(f"{skip.part} skipped as {skip.code}" for skip in skipped)
    for case, outcomes in counts.items():
        print(f"{case}: {', '.join(f'{count} {outcome}' for outcome, count in sorted(outcomes.items()))}")


if __name__ == "__main__":
    main()
