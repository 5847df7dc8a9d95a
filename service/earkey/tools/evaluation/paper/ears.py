"""The ear experiments: LPQ and LBP, with and without strips, and each interpretation of the strip formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from earkey.biometrics.codec import Features
from earkey.biometrics.ear.geometry import GrayImage
from earkey.biometrics.ear.lpq import compute_lpq_codes, preprocess_crop
from earkey.tools.evaluation.det_curve import FloatArray
from earkey.tools.evaluation.paper.descriptors import (
    FORMULA_INTERPRETATIONS,
    Pooling,
    compute_lbp_codes,
    pool_concatenated_strips,
    pool_whole_ear,
)
from earkey.tools.evaluation.paper.scores import ScoreSet, make_eer_cell, make_published_cell, normalize_min_max
from earkey.tools.evaluation.paper.subjects import Group, Photo
from earkey.tools.evaluation.progress import track_progress
from earkey.tools.evaluation.reporting.tables import Cell, Table


@dataclass(frozen=True)
class Descriptor:
    compute_codes: Callable[[GrayImage], GrayImage]
    pool_codes: Pooling

    def extract_features(self, photos: Sequence[Photo]) -> Features:
        """(photos, alternatives, values)"""
        return np.array([self.pool_codes(self.compute_codes(preprocess_crop(photo.image))) for photo in photos])


LPQ_STRIPS = Descriptor(compute_lpq_codes, pool_concatenated_strips)
LBP_WHOLE_EAR = Descriptor(compute_lbp_codes, pool_whole_ear)

# With the published equal error rates on clear and on occluded ears.
_DESCRIPTORS = {
    "LPQ, whole ear": (Descriptor(compute_lpq_codes, pool_whole_ear), 0.288, 0.78),
    "LPQ, strips": (LPQ_STRIPS, 0.208, 0.712),
    "LBP, whole ear": (LBP_WHOLE_EAR, 0.305, 0.80),
    "LBP, strips": (Descriptor(compute_lbp_codes, pool_concatenated_strips), 0.253, 0.691),
}


def build_descriptor_table(groups: Sequence[Group]) -> Table:
    rows: list[list[str | Cell]] = []
    for name, (descriptor, *published) in track_progress(list(_DESCRIPTORS.items()), "Ear descriptors"):
        clear, occluded, overall = _make_occlusion_cells(compute_ear_scores(groups, descriptor))
        published_clear, published_occluded = map(make_published_cell, published)
        rows.append([name, clear, published_clear, occluded, published_occluded, overall])
    labels = [photo.occluded for group in groups for subject in group for photo in subject.probe_photos]
    note = f"Equal error rates of {len(labels)} probes: {labels.count(False)} clear, {labels.count(True)} occluded."
    return Table("Ear descriptors", ["", "Clear", "Published", "Occluded", "Published", "All"], rows, note)


def build_interpretation_table(groups: Sequence[Group]) -> Table:
    title = "Interpretations of the strip formula"
    rows: list[list[str | Cell]] = [
        [name, *_make_occlusion_cells(compute_ear_scores(groups, Descriptor(compute_lpq_codes, pooling)))]
        for name, pooling in track_progress(list(FORMULA_INTERPRETATIONS.items()), title)
    ]
    return Table(title, ["LPQ, equal error rate", "Clear", "Occluded", "All"], rows)


def compute_ear_scores(groups: Sequence[Group], descriptor: Descriptor) -> ScoreSet:
    """Normalized by the scores of each subject's first enrolled photo against the other enrolled photos."""
    scores, reference = {}, {}
    for group in groups:
        enrolled = {subject: descriptor.extract_features(subject.enrolled_photos) for subject in group}
        for subject in group:
            probes = descriptor.extract_features(subject.probe_photos)
            for claimed in group:
                scores[claimed, subject] = compute_similarity(enrolled[claimed], probes)
                reference[claimed, subject] = compute_similarity(enrolled[claimed][1:], enrolled[subject][:1])
    return normalize_min_max(scores, reference)


def compute_similarity(enrolled: Features, probes: Features) -> FloatArray:
    """The negated Euclidean distance of each probe to the nearest enrolled photo."""
    return -np.linalg.norm(probes[:, None] - enrolled, axis=3).min(axis=(1, 2)).astype(np.float64)


def _make_occlusion_cells(scores: ScoreSet) -> list[Cell]:
    """The equal error rates of clear probes, occluded probes and all probes."""
    subsets = [
        {pair: row[[photo.occluded is label for photo in pair[1].probe_photos]] for pair, row in scores.items()}
        for label in (False, True)
    ]
    return [make_eer_cell(subset) for subset in (*subsets, scores)]
