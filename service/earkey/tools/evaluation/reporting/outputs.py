"""Output besides the metrics: acquisition failures on standard error, and the requested files."""

from pathlib import Path

from earkey.errors import EarkeyError
from earkey.tools.evaluation.metrics import Metrics
from earkey.tools.evaluation.progress import print_notice
from earkey.tools.evaluation.reporting.score_file import render_scores_csv
from earkey.tools.evaluation.run import Evaluation

_MAX_PRINTED_FAILURES = 10


def write_outputs(evaluation: Evaluation, metrics: Metrics, scores_path: Path | None, report_path: Path | None) -> None:
    for failure in evaluation.failures[:_MAX_PRINTED_FAILURES]:
        refused = failure.sample_name or "the enrollment"
        print_notice(f"Refused {refused} of {failure.subject_name} ({failure.code}): {failure.detail}")
    if len(evaluation.failures) > _MAX_PRINTED_FAILURES:
        print_notice(f"{len(evaluation.failures) - _MAX_PRINTED_FAILURES} more failures are not listed.")
    if scores_path:
        _write_text(scores_path, render_scores_csv(evaluation))
    if report_path:
        from earkey.tools.evaluation.reporting.html_report import render_report  # Needs the `evaluation` extra.

        _write_text(report_path, render_report(evaluation, metrics))


def _write_text(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise EarkeyError("unwritable_file", f"Cannot write {path}: {error.strerror}.") from None
    print_notice(f"Wrote {path}")
