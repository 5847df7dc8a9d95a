"""Runs every experiment, in the paper's order."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from earkey.biometrics.gesture.paper import VARIANTS
from earkey.tools.evaluation.metrics import compute_error_rates
from earkey.tools.evaluation.paper import ears, gestures
from earkey.tools.evaluation.paper.dtw import compute_dtw_scores
from earkey.tools.evaluation.paper.scores import ScoreSet, fuse_scores, make_eer_cell, make_published_cell
from earkey.tools.evaluation.paper.subjects import load_groups
from earkey.tools.evaluation.paper.timing import build_timing_table
from earkey.tools.evaluation.plan import Plan, build_tenants
from earkey.tools.evaluation.policy import parse_policy
from earkey.tools.evaluation.reporting.tables import Cell, Table, make_rate_cell
from earkey.tools.evaluation.run import run_evaluation
from earkey.tools.evaluation.trial import MODALITIES

_ALPHAS = [tenths / 10 for tenths in range(1, 10)]
_PUBLISHED_ALPHA = 0.1
_PUBLISHED_EER = 0.0515
_PUBLISHED_BASELINE_EER = 0.1004


class _MethodScores(NamedTuple):
    ear: ScoreSet
    gesture: ScoreSet


def run_experiments(plan: Plan) -> Iterator[Table]:
    """None of these tables depends on the ear models or on calibration."""
    groups = load_groups(build_tenants(plan))
    yield ears.build_descriptor_table(groups)
    yield ears.build_interpretation_table(groups)
    forest_scores = {variant: gestures.compute_forest_scores(groups, variant) for variant in VARIANTS}
    yield gestures.build_variant_table(forest_scores)
    paper = _MethodScores(
        ears.compute_ear_scores(groups, ears.LPQ_STRIPS), forest_scores[gestures.ADOPTED_VARIANT].test
    )
    baseline = _MethodScores(ears.compute_ear_scores(groups, ears.LBP_WHOLE_EAR), compute_dtw_scores(groups))
    yield _build_weight_table(paper, baseline)
    yield _build_baseline_table(paper, baseline)
    yield build_timing_table(groups[0])


def build_engine_table(plan: Plan, cache_directory: Path | None) -> Table:
    rows: list[list[str | Cell]] = []
    for engine in ("paper", "learned"):
        trials = run_evaluation(
            replace(plan, policy=parse_policy(engine=engine), hold_out=False), cache_directory
        ).trials
        rows.append([f"`{engine}`", *(make_rate_cell(compute_error_rates(trials, one).eer) for one in MODALITIES)])
    note = "Equal error rates with 95% intervals, on the standard protocol under the default policy."
    return Table("The service's engines", ["", *map(str.title, MODALITIES)], rows, note)


def _build_weight_table(paper: _MethodScores, baseline: _MethodScores) -> Table:
    rows: list[list[str | Cell]] = [
        [
            Cell(alpha, f"{alpha:g}"),
            make_eer_cell(fuse_scores(*paper, alpha)),
            make_published_cell(_PUBLISHED_EER if alpha == _PUBLISHED_ALPHA else None),
            make_eer_cell(fuse_scores(*baseline, alpha)),
        ]
        for alpha in _ALPHAS
    ]
    note = "Equal error rates. Alpha is the ear's weight, and the gesture's is 1 - alpha."
    return Table("Fusion weights", ["Alpha", "The paper", "Published", "Abate et al."], rows, note)


def _build_baseline_table(paper: _MethodScores, baseline: _MethodScores) -> Table:
    methods = {
        "The paper: LPQ strips, V3 forest": (paper, _PUBLISHED_EER),
        "Abate et al.: LBP, DTW": (baseline, _PUBLISHED_BASELINE_EER),
    }
    rows: list[list[str | Cell]] = [
        [name, *map(make_eer_cell, (*scores, fuse_scores(*scores, _PUBLISHED_ALPHA))), make_published_cell(published)]
        for name, (scores, published) in methods.items()
    ]
    header = ["Equal error rate", "Ear", "Gesture", f"Fused at alpha {_PUBLISHED_ALPHA}", "Published"]
    return Table("Against the baseline", header, rows)
