"""Raw scores between subjects, their min-max normalization and their weighted-sum fusion."""

import numpy as np
from numpy.typing import NDArray

from earkey.tools.evaluation.det_curve import FloatArray, compute_eer
from earkey.tools.evaluation.paper.subjects import DecodedSubject
from earkey.tools.evaluation.reporting.tables import Cell, make_rate_cell

# By (claimed subject, probe subject): a score for each probe. Higher is a better match.
type ScoreSet = dict[tuple[DecodedSubject, DecodedSubject], FloatArray]


def flatten_scores(scores: ScoreSet) -> tuple[FloatArray, NDArray[np.bool_]]:
    """Every score, and whether it is genuine."""
    is_genuine = np.repeat([claimed is probe for claimed, probe in scores], [len(row) for row in scores.values()])
    return np.concatenate(list(scores.values())), is_genuine


def compute_score_set_eer(scores: ScoreSet) -> float | None:
    values, is_genuine = flatten_scores(scores)
    return compute_eer(values, is_genuine) if is_genuine.any() and not is_genuine.all() else None


def make_eer_cell(scores: ScoreSet) -> Cell:
    return make_rate_cell(compute_score_set_eer(scores))


def make_published_cell(rate: float | None) -> Cell:
    """With as many digits as the paper gives."""
    return Cell(rate, f"{100 * rate:g}%") if rate else make_rate_cell(None)


def normalize_min_max(scores: ScoreSet, reference: ScoreSet) -> ScoreSet:
    """Scales `scores` by the range of `reference`, which must hold no test probe."""
    values = flatten_scores(reference)[0]
    return {pair: (row - values.min()) / (np.ptp(values) or 1.0) for pair, row in scores.items()}


def fuse_scores(ear: ScoreSet, gesture: ScoreSet, alpha: float) -> ScoreSet:
    """Combines each ear probe of a subject with each of their gesture probes."""
    return {pair: np.add.outer(alpha * ear[pair], (1 - alpha) * gesture[pair]).ravel() for pair in gesture}
