"""The trials of the standard protocol as CSV."""

import csv
import io

from earkey.tools.evaluation.run import Evaluation

_NAME_COLUMNS = ("tenant", "claimed", "prober", "ear_sample", "gesture_sample")
_FLAG_COLUMNS = ("genuine", "prober_in_cohort", "later_sitting")


def render_scores_csv(evaluation: Evaluation) -> str:
    """A score is empty after a failure to acquire or to enroll."""
    modalities = evaluation.plan.modalities
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow([*_NAME_COLUMNS, *_FLAG_COLUMNS, *modalities, "accepted"])
    for trial in evaluation.trials:
        attempt, outcomes = trial.attempt, [trial.outcomes.get(modality) for modality in modalities]
        names = [one.name for one in (trial.claimed_subject, trial.probe_subject, attempt.ear, attempt.gesture)]
        flags = [trial.is_genuine, trial.is_probe_subject_in_cohort, attempt.is_later_session]
        writer.writerow(
            [
                *map(_escape_formula, [trial.tenant_name, *names]),
                *(None if flag is None else int(flag) for flag in flags),
                *(outcome and outcome.score for outcome in outcomes),
                int(outcomes[-1].accepted if outcomes[-1] else False),
            ]
        )
    return buffer.getvalue()


def _escape_formula(name: str) -> str:
    """Keeps a spreadsheet from evaluating a directory name as a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name
