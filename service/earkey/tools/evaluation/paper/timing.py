"""CPU time per test: feature extraction from a decoded sample, and matching against one enrollment."""

import time
from collections.abc import Callable

from earkey.tools.evaluation.paper.dtw import compute_dtw_similarity
from earkey.tools.evaluation.paper.ears import LBP_WHOLE_EAR, LPQ_STRIPS, Descriptor, compute_similarity
from earkey.tools.evaluation.paper.gestures import ADOPTED_VARIANT, compute_vote_fractions, extract_windows, fit_forest
from earkey.tools.evaluation.paper.subjects import DecodedSubject, Group
from earkey.tools.evaluation.reporting.tables import Cell, Table


def build_timing_table(group: Group) -> Table:
    user, *impostors = group
    negatives = [gesture for subject in impostors for gesture in subject.training]
    forest = fit_forest(extract_windows(user.training, ADOPTED_VARIANT), extract_windows(negatives, ADOPTED_VARIANT))

    def measure_ear_ms(descriptor: Descriptor) -> float:
        enrolled = descriptor.extract_features(user.enrolled_photos)
        return _measure_mean_ms(
            lambda subject: compute_similarity(enrolled, descriptor.extract_features(subject.probe_photos[:1])), group
        )

    forest_ms = _measure_mean_ms(
        lambda subject: compute_vote_fractions(forest, extract_windows(subject.test[:1], ADOPTED_VARIANT)), group
    )
    dtw_ms = _measure_mean_ms(lambda subject: compute_dtw_similarity(user.training, subject.test[:1]), group)
    times = {
        "The paper": (measure_ear_ms(LPQ_STRIPS), forest_ms),
        "Abate et al.": (measure_ear_ms(LBP_WHOLE_EAR), dtw_ms),
    }
    rows: list[list[str | Cell]] = [
        [name, *(Cell(ms, f"{ms:.1f} ms") for ms in (*parts, sum(parts)))] for name, parts in times.items()
    ]
    note = (
        "Features and matching in ms, without decoding. The forest runs in scikit-learn here; the service's is faster."
    )
    return Table("Time per test", ["", "Ear", "Gesture", "Both"], rows, note)


def _measure_mean_ms(run_test: Callable[[DecodedSubject], object], group: Group) -> float:
    start = time.process_time()
    for subject in group:
        run_test(subject)
    return 1000 * (time.process_time() - start) / len(group)
