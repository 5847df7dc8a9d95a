"""The gesture matcher of the paper's baseline (Abate, Nappi and Ricciardi): dynamic time warping (DTW)."""

from collections.abc import Sequence

import numpy as np
from dtaidistance import dtw_ndim

from earkey.biometrics.gesture.sample import Gesture
from earkey.tools.evaluation.det_curve import FloatArray
from earkey.tools.evaluation.paper.scores import ScoreSet, normalize_min_max
from earkey.tools.evaluation.paper.subjects import Group
from earkey.tools.evaluation.progress import track_progress


def compute_dtw_scores(groups: Sequence[Group]) -> ScoreSet:
    """Normalized by the scores of the validation gestures."""
    pairs = [(claimed, subject) for group in groups for claimed in group for subject in group]
    scores, reference = {}, {}
    for claimed, subject in track_progress(pairs, "Dynamic time warping"):
        scores[claimed, subject] = compute_dtw_similarity(claimed.training, subject.test)
        reference[claimed, subject] = compute_dtw_similarity(claimed.training, subject.validation[:1])
    return normalize_min_max(scores, reference)


def compute_dtw_similarity(enrolled: Sequence[Gesture], probes: Sequence[Gesture]) -> FloatArray:
    """The negated distance of each probe to the nearest enrolled gesture, on the three accelerometer axes."""
    return -np.array([min(_compute_distance(probe, gesture) for gesture in enrolled) for probe in probes])


def _compute_distance(first: Gesture, second: Gesture) -> float:
    """Normalized by length, so that short gestures do not get smaller distances."""
    a, b = (np.array(gesture.accelerometer, np.float64, order="C") for gesture in (first, second))
    return dtw_ndim.distance_fast(a, b) / np.sqrt(len(a) + len(b))
